"""Readers of spoken English that the skills share: numbers, durations, times and dates."""
