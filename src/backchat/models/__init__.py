"""The catalogue of weights, profiles, download and conversion."""
