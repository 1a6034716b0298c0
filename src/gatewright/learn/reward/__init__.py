"""Measure completions for the composer, and hand its rewards to trainers."""
