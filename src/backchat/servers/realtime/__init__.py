"""OpenAI's Realtime API, as a translation of a conversation's events."""
