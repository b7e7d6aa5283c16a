"""Events that a voice framework reports about itself, in the two shapes that the meter's bridge takes.

{"v": 1, "type": "event", "name": "user_stopped_speaking", "source": "pipecat", "meta": {}}
{"type": "user-stopped-speaking", "data": {}}
"""

import json
from dataclasses import dataclass, field
from typing import Any

PORT = 8123
MAX_NAME_CHARS = 200
MAX_META_BYTES = 4096  # a session keeps every event, so a larger payload is left out

USER_STARTED = "user_started_speaking"
USER_STOPPED = "user_stopped_speaking"
BOT_STARTED = "bot_started_speaking"
BOT_STOPPED = "bot_stopped_speaking"

CATEGORIES = ("user", "bot", "tts", "llm", "stt", "metrics", "other")
# The first match wins, so that "bot_tts_started" is TTS and "user_transcription" is STT.
_CATEGORY_WORDS = {
    "metrics": {"metrics", "ttfb"},
    "tts": {"tts"},
    "llm": {"llm"},
    "user": {"vad"},
    "stt": {"stt", "transcription", "transcript"},
}


@dataclass(frozen=True)
class RtviMessage:
    name: str
    source: str = ""
    meta: dict[str, Any] = field(default_factory=dict)


def encode(message: RtviMessage) -> str:
    fields = {"v": 1, "type": "event", "name": message.name, "source": message.source, "meta": message.meta}
    return json.dumps(fields, default=str)


def decode(data: str | bytes) -> RtviMessage | None:
    """None if the message is malformed. An unknown name does not count as malformed."""
    try:
        fields = json.loads(data, parse_constant=lambda _: None)
        if not isinstance(fields, dict):
            return None
        if fields.get("type") == "event":
            name, source, meta = fields.get("name"), fields.get("source"), fields.get("meta")
        else:
            name, source, meta = fields.get("type"), fields.get("label"), fields.get("data")
        if not isinstance(name, str) or not 0 < len(name.strip()) <= MAX_NAME_CHARS:
            return None
        if not isinstance(meta, dict):
            meta = {} if meta is None else {"value": meta}
        if len(json.dumps(meta, ensure_ascii=False, allow_nan=False).encode()) > MAX_META_BYTES:
            meta = {"too_large": True}
        source = source[:MAX_NAME_CHARS] if isinstance(source, str) else ""
        (name + source).encode()  # raises for half of a surrogate pair, which could not be saved
    except (ValueError, RecursionError):
        return None
    return RtviMessage(name if fields["type"] == "event" else canonical(name), source, meta)


def canonical(name: str) -> str:
    """RTVI spells with hyphens what the bridge spells with underscores."""
    return name.replace("-", "_")


def category(name: str) -> str:
    words = canonical(name).lower().split("_")
    if words[:2] == ["bot", "transcription"]:
        return "bot"
    for found, telling in _CATEGORY_WORDS.items():
        if telling.intersection(words):
            return found
    return words[0] if words[0] in ("user", "bot") else "other"
