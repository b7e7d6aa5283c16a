"""Serves `/api/live`."""
