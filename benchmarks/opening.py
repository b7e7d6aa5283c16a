"""How soon the voice sounds after a reply's first token, whether it then runs dry, and what is heard.

Run: python -m benchmarks.opening TOKENIZER_JSON

The clock is simulated: tokens come at a set pace, each up to a third early or late, and a step of the
voice lasts as long as its CPU time on one thread. So a busy machine changes the figures little.
"""

import argparse
import random
import statistics
import time
from collections import deque
from contextlib import ExitStack
from difflib import SequenceMatcher
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
from tokenizers import Tokenizer

from backchat.audio.samples import HEARING_RATE
from backchat.hearing.open import open_transcriber
from backchat.language import language_for
from backchat.language.words import words_of
from backchat.models.store import Store
from backchat.settings import Settings
from backchat.voice.opening import Pace
from backchat.voice.spoken import for_the_ear
from backchat.voice.synthesiser import Synthesiser
from backchat.voice.voices import Voices

ANSWERS = """\
The capital of Australia is Canberra.
A spider has eight legs.
Water boils at 100 degrees Celsius.
There are 52 weeks in a year.
The largest planet is Jupiter.
Shakespeare wrote Romeo and Juliet.
Paris.
It is about 384,400 kilometers away.
Bees make honey from the nectar of flowers.
The sky looks blue because air scatters blue light.
I would suggest a short walk.
Yes, whales are mammals.
You can freeze bread for three months.
Photosynthesis turns light into sugar.
The war ended in 1945.
An octopus has three hearts.
Mount Everest is the tallest mountain.
Green is made from blue and yellow.
Plants need water and sunlight.
The Pacific is the deepest ocean.
Penguins cannot fly.
Gold is heavier than silver.
Leonardo da Vinci painted the Mona Lisa.
The sun rises in the east.
Butter is made from cream.
They speak Portuguese in Brazil.
A dozen means twelve.
Thunder is the sound of lightning.
We breathe oxygen from the air.
Tomatoes are a kind of fruit.""".splitlines()
WHOLE_REPLIES = """\
It's 7:30 AM.
Pasta timer set for 10 minutes.
Your alarm is set for 6:45 AM tomorrow.
The living room is at 21 °C and the kitchen is at 19 °C.
I turned off the light in the bedroom.
There are 4 minutes and 40 seconds left on the egg timer.
The front door is locked.
Three cups is about 710 milliliters.""".splitlines()
STEP_S = 0.001


class Simulation:
    """One worker and one loudspeaker, on a clock of their own."""

    def __init__(self) -> None:
        self._now = 0.0
        self._work_began: float | None = None
        self._due: deque = deque()

    def monotonic(self) -> float:
        return self._now + (time.thread_time() - self._work_began if self._work_began else 0)

    def submit(self, work, on_done, *_):
        self._work_began = time.thread_time()
        result = work(None)
        self._due.append((self.monotonic(), on_done, result))
        self._work_began = None
        return self

    def play(self, synthesiser: Synthesiser, tokens: list[str], gaps_s: list[float]) -> tuple[float, float]:
        """When the first sound came after the first token, and for how long the track then ran dry."""
        began = next_at = self._now
        waiting = deque(zip(tokens, gaps_s, strict=True))
        first_s, dry_s, cursor = None, 0.0, 0
        while not synthesiser.finished:
            while self._due and self._due[0][0] <= self._now:
                _, on_done, result = self._due.popleft()
                on_done(result)
            if self._now >= next_at and waiting:
                token, gap_s = waiting.popleft()
                synthesiser.feed(token)
                next_at += gap_s
            if self._now >= next_at and not (waiting or synthesiser.text_ended):
                synthesiser.end_text()
            synthesiser.advance(cursor)
            if cursor < len(synthesiser.track):
                first_s = first_s or self._now - began
                cursor = min(len(synthesiser.track), cursor + round(STEP_S * HEARING_RATE))
            elif first_s:
                dry_s += STEP_S
            self._now += STEP_S
        return first_s, dry_s


def measure(name, texts, split, token_s, new_synthesiser, hear) -> None:
    simulation, pace, rng = Simulation(), Pace(), random.Random(0)
    clock = SimpleNamespace(monotonic=simulation.monotonic)
    firsts_ms, gaps_ms, wrong, total = [], [], 0, 0
    with ExitStack() as patches:
        for module in ("opening", "piper"):
            patches.enter_context(patch(f"backchat.voice.{module}.time", clock))
        for text in texts:
            synthesiser, tokens = new_synthesiser(simulation.submit, pace), split(text)
            delays_s = [token_s * rng.uniform(2 / 3, 4 / 3) for _ in tokens]
            first_s, dry_s = simulation.play(synthesiser, tokens, delays_s)
            firsts_ms.append(first_s * 1000)
            gaps_ms += [round(dry_s * 1000)] if dry_s else []
            heard = hear(synthesiser.track.audio)
            said, got = (words_of(for_the_ear(each)) for each in (text, heard))
            missed = len(said) - sum(
                match.size for match in SequenceMatcher(None, said, got).get_matching_blocks()
            )
            wrong, total = wrong + missed, total + len(said)
            if missed or dry_s:
                print(f"    {text} -> {heard} (dry for {dry_s * 1000:.0f} ms)")
    print(
        f"{name}: first sound p50 {statistics.median(firsts_ms):.0f} ms, most {max(firsts_ms):.0f} ms; "
        f"{len(gaps_ms)} of {len(texts)} ran dry; {wrong} of {total} words misheard"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tokenizer", type=Path, help="a brain's tokenizer.json")
    tokenizer = Tokenizer.from_file(str(parser.parse_args().tokenizer)).compile()
    prepared = Voices(Settings(), Store(), 1).default
    transcriber = open_transcriber(Settings(), Store(), 1)

    def new_synthesiser(submit, pace):
        english = language_for("en")
        return Synthesiser(
            prepared.voice, english, prepared.leveller(), submit, HEARING_RATE, opens_early=True, pace=pace
        )

    def planned_whole(submit, pace):
        synthesiser = new_synthesiser(submit, pace)
        synthesiser.opens_early = False
        return synthesiser

    def hear(audio):
        return transcriber.begin().update(np.pad(audio, HEARING_RATE // 4), lambda: False).text

    def tokens_of(text):
        return [tokenizer.decode([token]) for token in tokenizer.encode(text, add_special_tokens=False).ids]

    for rate in (20, 12):
        measure(f"{rate} tokens/s", ANSWERS, tokens_of, 1 / rate, new_synthesiser, hear)
    measure("for comparison, the answers whole", ANSWERS, lambda text: [text], 0, planned_whole, hear)
    measure("a whole reply", WHOLE_REPLIES, lambda text: [text], 0, new_synthesiser, hear)


if __name__ == "__main__":
    main()
