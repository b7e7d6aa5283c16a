"""Spoken arithmetic and percentages."""
