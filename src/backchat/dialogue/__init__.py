"""What the conversation is about, and so what each sentence means. Start at `dialogue.py`."""
