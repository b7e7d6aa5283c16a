"""Requests that are computed and not guessed, and the router that recognises them."""
