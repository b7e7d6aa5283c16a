"""`backchat room`: a small computer's microphone and speaker, as a room of a Backchat that runs elsewhere."""
