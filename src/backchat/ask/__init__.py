"""Files as the parts of a question."""
