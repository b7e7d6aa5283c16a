"""Checks a machine's devices, echo and speed."""
