"""What Backchat can do in the world, and the record of having done it."""
