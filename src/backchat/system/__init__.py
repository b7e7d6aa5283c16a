"""The machine that Backchat runs on: its hardware, heap, threads, inference sessions and child processes."""
