"""The audio service, from a client's side."""
