"""Shares the sound card between programs."""
