"""Reading and rewriting testbenches."""
