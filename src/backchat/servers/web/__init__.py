"""Serves the browser client."""
