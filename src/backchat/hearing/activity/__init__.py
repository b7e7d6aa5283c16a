"""Says when the user is making a sound, and whether it is speech."""
