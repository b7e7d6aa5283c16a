"""Shopping, to-do and any other named lists."""
