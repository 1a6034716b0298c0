"""A run, written out for people and for CI: one HTML page, or JUnit XML."""
