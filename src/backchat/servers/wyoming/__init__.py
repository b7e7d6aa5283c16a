"""Home Assistant's voice pipeline, over the Wyoming protocol."""
