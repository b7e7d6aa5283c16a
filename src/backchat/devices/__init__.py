"""Where a conversation's sound comes from and goes to."""
