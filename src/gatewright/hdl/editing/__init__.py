"""Small edits to a design: the catalogue, building many into one program, and repairs that go back to an author."""
