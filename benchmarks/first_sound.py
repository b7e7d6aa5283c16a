"""End of speech to the reply's first sound for lists, notes, words and a kept forecast, beside a timer's.

    python -m benchmarks.first_sound

Backchat's own voice speaks the requests, in real time and in one conversation, and the kinds take turns.
The lists and notes are really saved, in a temporary folder. A turn that its skill did not answer is missed.
"""

import os
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from statistics import median

from backchat import api
from backchat.audio.samples import HEARING_RATE, Audio, silence
from backchat.devices.simulated import SimulatedDevice, in_blocks
from backchat.session.options import ConversationOptions
from backchat.settings import Settings
from backchat.settings.acting import Weather
from backchat.voice.shaping import Leveller, render
from benchmarks.hearing import FixedBrain, at_level
from tests.weather.open_meteo import OpenMeteo

REQUESTS = {
    "timer": [
        "Set a timer for ten minutes.",
        "Set a timer for half an hour.",
        "How long is left on my timers?",
    ],
    "lists": [
        "Add milk to the shopping list.",
        "Put eggs on the shopping list.",
        "What's on the shopping list?",
    ],
    "notes": ["Remember that the key is in the shed.", "Remember that the car is blue.", "Where is the key?"],
    "words": ["Flip a coin.", "Pick a number from one to ten.", "How do you spell friend?"],
    "weather": ["Do I need an umbrella?", "Will it rain tomorrow?", "What's the temperature outside?"],
}


def timed_turns(engines: api.Engines) -> list[tuple[str, api.TurnReport | None]]:
    voice = engines.voices.default.voice
    order = [(skill, texts[at]) for at in range(3) for skill, texts in REQUESTS.items()]
    clips = [at_level(render(voice, text, Leveller(0.05), HEARING_RATE), 0) for _, text in order]
    reports: list[api.TurnReport] = []
    turns: list[tuple[str, api.TurnReport | None]] = []

    def script() -> Iterator[Audio]:
        yield from in_blocks(silence(HEARING_RATE))
        for (skill, _), clip in zip(order, clips, strict=True):
            reports.clear()
            yield from in_blocks(clip)
            for block in in_blocks(silence(12 * HEARING_RATE)):
                if reports:
                    break
                yield block
            yield from in_blocks(silence(HEARING_RATE // 2))
            turns.append((skill, reports[-1] if reports else None))

    def observe(event: object) -> None:
        if isinstance(event, api.TurnReport):
            reports.append(event)

    device = SimulatedDevice("room", script(), realtime=True, always_awake=True)
    api.Conversation(engines, device, [observe], ConversationOptions(skills=True)).run()
    return turns


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, closing(OpenMeteo(time.time)) as server:
        os.environ["XDG_STATE_HOME"] = folder
        settings = Settings(place="Bristol", weather=Weather(None, server.url))
        with api.Engines(settings, brain=FixedBrain()) as engines:
            engines.household.weather.wait_s = 60
            engines.household.weather.fetch("", time.time())
            turns = timed_turns(engines)
    gaps_ms = defaultdict(list)
    for skill, report in turns:
        if report and report.by == skill and report.trace and report.trace.gap_ms:
            gaps_ms[skill].append(report.trace.gap_ms)
        print(
            f"{report.trace and report.trace.gap_ms} ms: {report.heard} -> {report.said}"
            if report
            else "no reply"
        )
    print("| skill | p50 ms | slowest ms | missed |\n|---|---|---|---|")
    for skill, texts in REQUESTS.items():
        gaps = gaps_ms[skill] or [0]
        print(f"| {skill} | {median(gaps):.0f} | {max(gaps)} | {len(texts) - len(gaps_ms[skill])} |")


if __name__ == "__main__":
    main()
