"""The runtime that joins a device, the turn machine and the engines."""
