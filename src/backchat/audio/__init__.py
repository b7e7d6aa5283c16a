"""Samples, levels, filters, resampling and file decoding. No models, no devices."""
