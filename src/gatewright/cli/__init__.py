"""The command line: parse a request, call one function, show its result."""
