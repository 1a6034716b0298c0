"""One file and one prompt template per role. Agents only propose."""
