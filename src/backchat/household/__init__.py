"""What outlives a conversation, and the one way in which it is stored."""
