"""Guidance for agents: read from small files, and retrieved by relevance."""
