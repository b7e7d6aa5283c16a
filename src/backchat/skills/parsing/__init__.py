"""Readers of spoken English: numbers, durations, times, places, sums and units. All take `tidy` text."""
