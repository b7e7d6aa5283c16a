"""Turns a model's published files into the ones that Backchat runs."""
