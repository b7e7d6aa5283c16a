"""Measuring from devices: the microphone and a tap of the system's output, put on one clock."""
