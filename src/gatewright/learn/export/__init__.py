"""`learn dataset`: evidence as training examples."""
