"""Reads server events, one a line, and fails at any that the `openai` package does not declare."""

import json
import sys
from typing import get_args

from openai.types.realtime import RealtimeServerEvent

union = get_args(RealtimeServerEvent)[0]
by_type = {get_args(event.model_fields["type"].annotation)[0]: event for event in get_args(union)}
lines = sys.stdin.readlines()
for line in lines:
    by_type[json.loads(line)["type"]].model_validate_json(line, strict=True)
sys.stdout.write(f"{len(lines)} valid\n")
