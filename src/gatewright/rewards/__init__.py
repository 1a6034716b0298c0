"""Evidence to numbers. Nothing here runs a tool or asks a model."""
