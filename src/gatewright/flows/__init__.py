"""One file per command: the only place where agents meet checks."""
