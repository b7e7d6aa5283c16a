"""Backchat: a hands-free voice assistant that runs on your own machine."""

import os

__version__ = "0.1.0"

# Or onnxruntime would report to its makers. It reads this as it loads.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
