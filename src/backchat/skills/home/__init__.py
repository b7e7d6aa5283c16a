"""Lights, covers, locks, climate, media, lists and the weather, through Home Assistant."""
