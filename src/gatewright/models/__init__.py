"""Ask a model within a budget."""
