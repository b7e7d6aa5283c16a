"""Facts that the user asks to have remembered."""
