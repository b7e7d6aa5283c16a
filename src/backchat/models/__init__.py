"""The catalogue of weights, profiles, download and conversion."""

import os

# Or onnxruntime would report to its makers. It reads this as it loads.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
