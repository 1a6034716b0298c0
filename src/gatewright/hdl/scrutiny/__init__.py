"""What is doubtful in a design's source: likely mistakes, and code that simulates unlike its circuit."""
