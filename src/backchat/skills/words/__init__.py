"""Spelling, and a coin, dice and random numbers."""
