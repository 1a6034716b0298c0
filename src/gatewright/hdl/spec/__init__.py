"""The examples that a specification gives."""
