"""Backchat: a hands-free voice assistant that runs on your own machine."""
