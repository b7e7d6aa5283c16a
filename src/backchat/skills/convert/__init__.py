"""Kitchen and everyday units."""
