"""A conversation as programs hold it: the handle, its observers, and recordings or text as the caller."""
