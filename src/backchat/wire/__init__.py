"""Message formats, with no I/O."""
