"""Source text to facts and edits."""
