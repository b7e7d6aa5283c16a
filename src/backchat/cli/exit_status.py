"""Exit statuses beyond the usual ones, which are 1 for an error and 2 for a wrong command line."""

GATE_BROKEN = 3  # a measurement was made, and is over a limit that the user set
