"""The person whom each client's script talks for: SCRIPT HOST:PORT TOKEN FOLDER

They ask for a story, and some way into it ask for the weather. What they met is printed as JSON.
"""

import asyncio
import json
import sys
import time
from pathlib import Path

ADDRESS, TOKEN, FOLDER = sys.argv[1:]
INSTRUCTIONS = "You tell stories and the weather."
RATE = 24_000
_FRAME_S = 0.02
_FRAME_BYTES = round(2 * RATE * _FRAME_S)
_INTERRUPT_AFTER_BYTES = 2 * RATE * 3


class User:
    def __init__(self):
        self.met = {"transcripts": [], "replies": "", "cities": [], "interruptions": 0, "errors": []}
        self.answered = asyncio.Event()
        self._to_say = bytearray(Path(FOLDER, "story.pcm").read_bytes())
        self._heard_bytes = 0

    async def microphone(self):
        due = time.monotonic()
        while not self.answered.is_set():
            due += _FRAME_S
            await asyncio.sleep(due - time.monotonic())
            frame = bytes(self._to_say[:_FRAME_BYTES]).ljust(_FRAME_BYTES, b"\0")
            del self._to_say[:_FRAME_BYTES]
            yield frame

    def hear(self, audio):
        if self._heard_bytes < _INTERRUPT_AFTER_BYTES <= self._heard_bytes + len(audio):
            self._to_say += Path(FOLDER, "weather.pcm").read_bytes()
        self._heard_bytes += len(audio)

    def read(self, text):
        self.met["replies"] += text
        if "sunny" in self.met["replies"]:
            self.answered.set()

    def weather_in(self, city):
        self.met["cities"].append(city)
        return "sunny"

    def report(self):
        sys.stdout.write(json.dumps(self.met) + "\n")
