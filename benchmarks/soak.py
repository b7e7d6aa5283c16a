"""Many turns from several callers, with random interruptions and reconnections. Does anything grow or drift?

The callers' speech is synthesised. Flags that this does not know go to `backchat talk`.
"""

import argparse
import random
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from backchat.audio.files import write_wav
from backchat.meter.caller import Caller, Clip, SocketLine, Surroundings, load_clip
from backchat.models.store import Store
from backchat.settings import Settings
from backchat.voice.open import open_voice
from backchat.voice.shaping import Leveller, render
from benchmarks.server import TalkServer, talk_server

QUESTIONS = (
    "What is an owl?", "Who wrote Hamlet?", "Name a fruit.", "Where is Peru?", "How big is Mars?",
    "Why is grass green?", "Tell me a joke.", "What do cows eat?", "Is snow cold?", "How do bees fly?",
)  # fmt: skip
SETTLED_TURN = 50
MOST_DRIFT = 1.25  # a shared host alone moves a median by a fifth


def synthesised_clips(folder: Path) -> list[Clip]:
    voice = open_voice(Settings(), Store(), 2)
    for number, text in enumerate(QUESTIONS):
        write_wav(folder / f"{number}.wav", 16_000, render(voice, text, Leveller(0.05), 18_000))
    return [load_clip(path) for path in sorted(folder.iterdir())]


class Soak:
    def __init__(self, server: TalkServer, url: str, clips: list[Clip], args: argparse.Namespace) -> None:
        self.latencies_ms: list[float] = []
        self.resident_mb: list[float] = []
        self.counts = Counter[str]()
        self._server = server
        self._url = url
        self._clips = clips
        self._args = args
        self._lock = threading.Lock()

    def keep_calling(self, seed: int) -> None:
        rng, args = random.Random(seed), self._args
        time.sleep(seed * 0.7)
        while len(self.resident_mb) < args.turns:
            with SocketLine(self._url, Surroundings()) as line:
                caller = Caller(line, rest_s=args.rest)
                self.counts["connections"] += 1
                while len(self.resident_mb) < args.turns:
                    self._turn(caller, rng)
                    if rng.random() < args.disorder / 3:
                        break

    def _turn(self, caller: Caller, rng: random.Random) -> None:
        first, second = rng.sample(self._clips, 2)
        over = rng.random() < self._args.disorder
        row = caller.interrupt(first, second, rng.uniform(0.1, 1)) if over else caller.ask(first)
        with self._lock:
            self.resident_mb += [self._server.resident_mb] * (2 if over else 1)
            if not over and row.latency_ms is not None:
                self.latencies_ms.append(row.latency_ms)
            found = {
                "unanswered": row.unanswered,
                "unfinished": row.unfinished,
                "stalled": row.stalls > 0,
                "interrupted": over,
            }
            self.counts.update(name for name, happened in found.items() if happened)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--turns", type=int, default=1000)
    parser.add_argument("--callers", type=int, default=4)
    parser.add_argument("--rest", type=float, default=0.5, metavar="S", help="quiet between a caller's turns")
    parser.add_argument("--disorder", type=float, default=0.3, help="the share of turns that are talked over")
    parser.add_argument("--realtime", action="store_true", help="call /v1/realtime, not /api/live")
    args, flags = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as folder:
        clips = synthesised_clips(Path(folder))
    with talk_server(["--profile", "tiny", "--web-sessions", str(args.callers), *flags]) as server:
        url = server.realtime_url if args.realtime else server.url
        with SocketLine(url, Surroundings()) as line:
            Caller(line).ask(clips[0])  # pools start their threads at first use
        before = server.handles_when_idle()
        soak = Soak(server, url, clips, args)
        with ThreadPoolExecutor(args.callers) as callers:
            list(callers.map(soak.keep_calling, range(args.callers)))
        after = server.handles_when_idle()
    settled = min(SETTLED_TURN, args.turns // 2)
    early_mb, late_mb = np.median(soak.resident_mb[settled:][:20]), np.median(soak.resident_mb[-20:])
    fifths = np.round([np.median(part) for part in np.array_split(soak.latencies_ms, 5)])
    print(f"{len(soak.resident_mb)} turns: {dict(soak.counts)}\nidle before {before}, after {after}")
    print(f"resident {early_mb:.0f} MB after turn {settled}, {late_mb:.0f} MB at the end")
    print(f"p50 {np.median(soak.latencies_ms):.0f} ms; in each fifth of the run: {fifths}")
    leaked = any(after[name] > before[name] for name in before) or late_mb > 1.1 * early_mb
    drifted = fifths[-1] > MOST_DRIFT * fifths[0]
    sys.exit(bool(leaked or drifted or soak.counts["unfinished"] or soak.counts["unanswered"]))


if __name__ == "__main__":
    main()
