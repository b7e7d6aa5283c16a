"""Prints what the integrations that the tests use require. Run by Home Assistant's own Python."""

import importlib.util
import json
import sys
from pathlib import Path

COMPONENTS = Path(importlib.util.find_spec("homeassistant").origin).parent / "components"
USED = "frontend hassio demo camera stream infrared radio_frequency assist_pipeline wyoming mcp_server"

integrations = USED.split()
for name in integrations:
    manifest = json.loads((COMPONENTS / name / "manifest.json").read_text())
    integrations += [other for other in manifest.get("dependencies", []) if other not in integrations]
    for requirement in manifest.get("requirements", []):
        # No page is opened, so any version of the front end will do.
        is_frontend = requirement.startswith("home-assistant-frontend")
        sys.stdout.write(("home-assistant-frontend" if is_frontend else requirement) + "\n")
