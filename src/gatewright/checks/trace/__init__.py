"""Explain a wrong output: record a run, replay the statements behind the value, and rank their lines."""
