"""Tool runs that turn a design into evidence. Nothing here asks a model."""
