"""The commands and the steps that they share: the only place where agents meet checks."""
