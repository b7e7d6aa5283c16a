"""Several rooms on one server, in real time, each beside the same requests in a lone room.

`crowd`: six rooms, with talk in two of them and one asking. `earshot`: three rooms hear one request.
A request is a recorded "computer" and then a recorded command. SPEECH is a folder of `wake/computer-*`,
`command/`, `spontaneous/` and `rir/`. Flags that this does not know go to `backchat talk`.
"""

import argparse
import itertools
import json
import os
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np
from websockets.sync.client import connect

from backchat.audio.files import read_mono
from backchat.audio.room import Room
from backchat.audio.samples import Audio, SampleQueue, from_db, rms, silence, to_pcm16
from backchat.meter.caller import load_clip
from backchat.meter.caller.clips import SPEECH_RMS
from backchat.wire.live import RATE
from benchmarks.server import talk_server

BLOCK = RATE // 50
HISS_RMS = from_db(-66)
UNANSWERED_MS = 4000
FAR_DB = (-18, -6)  # the other rooms' level, against the nearest
MOST_DELAY_S = 0.15  # of each room's link, the nearest's too
REST_S = 0.6


class Client:
    """One room's microphone, and what the server has sent it."""

    def __init__(self, stack: ExitStack, url: str, name: str) -> None:
        self.name, self.sound, self.events = name, SampleQueue(), []
        self.sounded_at: float | None = None
        self.is_awake = False
        self._socket = stack.enter_context(connect(f"{url}?room={name}&wake=1", proxy=None, max_queue=None))
        self._socket.recv()
        self._hiss = np.random.default_rng(list(name.encode()))

    def has(self, kind: str) -> bool:
        return any(event["t"] == kind for event in self.events)

    def text(self, kind: str) -> str:
        return "".join(event["s"] for event in self.events if event["t"] == kind)

    def step(self) -> None:
        mic = self.sound.pop_padded(BLOCK) + HISS_RMS * self._hiss.standard_normal(BLOCK, np.float32)
        self._socket.send(to_pcm16(np.stack([mic, 0 * mic], axis=1)))
        with suppress(TimeoutError):
            while frame := self._socket.recv(0):
                if isinstance(frame, str):
                    self.events.append(json.loads(frame))
                    self.is_awake = {"wake": True, "sleep": False}.get(self.events[-1]["t"], self.is_awake)
                    if self.events[-1].get("withdrawn"):
                        self.events, self.sounded_at = [], None
                elif self.has("start") and self.sounded_at is None:
                    self.sounded_at = time.monotonic()

    def cancel(self) -> None:
        self._socket.send('{"t":"cancel"}')


class House:
    def __init__(self, stack: ExitStack, url: str, names: Sequence[str]) -> None:
        self.rooms = [Client(stack, url, name) for name in names]
        self._next_at = time.monotonic()
        self.run_for(1.0)

    def step(self) -> None:
        self._next_at += BLOCK / RATE
        time.sleep(max(0, self._next_at - time.monotonic()))
        for room in self.rooms:
            room.step()

    def run_for(self, seconds: float) -> None:
        for _ in range(round(seconds * RATE / BLOCK)):
            self.step()

    def ask(self, sounds: dict[Client, Audio], speech_end_s: float) -> tuple[float, list[str]]:
        """The milliseconds to the first sound of a reply, and the rooms that answered. Replies are cut."""
        for room, sound in sounds.items():
            room.events, room.sounded_at = [], None
            room.sound.push(sound)
        ended_at = self._next_at + speech_end_s
        self.run_for(speech_end_s)
        while (
            not any(room.sounded_at for room in sounds) and time.monotonic() < ended_at + UNANSWERED_MS / 1000
        ):
            self.step()
        # A second answer may come late, and everyone must be asleep again.
        for rests in itertools.count():
            if rests >= 2 and not any(room.is_awake for room in sounds):
                break
            for room in sounds:
                room.cancel()
            self.run_for(REST_S)
        answered = [room for room in sounds if room.has("start")]
        ms = min(
            ((room.sounded_at - ended_at) * 1000 for room in answered if room.sounded_at),
            default=UNANSWERED_MS,
        )
        shown = {room.name: [room.text("heard"), room.text("txt")] for room in answered}
        woken = [room.name for room in sounds if room.has("wake")]
        print(json.dumps({"ms": round(ms), "woken": woken} | shown), file=sys.stderr, flush=True)
        return ms, list(shown)


def whole(path: Path) -> Audio:
    return np.concatenate(list(read_mono(path, RATE)))


def speech_of(path: Path) -> Audio:
    clip = load_clip(path)
    return clip.audio[max(0, round((clip.speech.start_s - 0.03) * RATE)) : round(clip.speech.end_s * RATE)]


def requests(speech: Path, commands: str, first: int, count: int) -> list[Audio]:
    wakes = itertools.cycle(sorted(speech.glob("wake/computer-*")))
    # "Never mind", "pause" and the like get no reply by themselves.
    asked = itertools.cycle(path for path in sorted(speech.glob(f"{commands}/*")) if path.stem.count("-") > 1)
    pairs = itertools.islice(zip(wakes, asked, strict=False), first, first + count)
    return [
        np.concatenate([speech_of(wake), silence(RATE // 8), speech_of(command)]) for wake, command in pairs
    ]


def alone(url: str, asked: Sequence[Audio]) -> tuple[list[Audio], list[float]]:
    """The requests that a lone room answers, and how soon. The rest say nothing about rooms."""
    with ExitStack() as stack:
        house = House(stack, url, ["one"])
        times_ms = [house.ask({house.rooms[0]: request}, len(request) / RATE)[0] for request in asked]
    answered = [index for index, ms in enumerate(times_ms) if ms < UNANSWERED_MS]
    print(f"A lone room answered {len(answered)} of {len(asked)} requests, and only those are compared.")
    return [asked[index] for index in answered], [times_ms[index] for index in answered]


def crowd(url: str, speech: Path, asked: Sequence[Audio]) -> None:
    asked, lone_ms = alone(url, asked)
    talk = np.concatenate([whole(path) for path in sorted(speech.glob("spontaneous/*"))])
    talk *= SPEECH_RMS / rms(talk)
    with ExitStack() as stack:
        house = House(stack, url, ["one", "two", "three", "four", "five", "six"])
        for room, start in zip(house.rooms[1:3], (0, len(talk) // 2), strict=True):
            room.sound.push(np.tile(np.roll(talk, start), 2))
        crowded_ms = [house.ask({house.rooms[0]: request}, len(request) / RATE)[0] for request in asked]
        false_wakes = sum(room.has("wake") for room in house.rooms[1:])
    for name, times_ms in (("A lone room", lone_ms), ("One of six", crowded_ms)):
        p50, p95 = np.percentile(times_ms, [50, 95])
        print(f"{name}: p50 {p50:.0f} ms, p95 {p95:.0f} ms, {times_ms.count(UNANSWERED_MS)} unanswered")
    ratio = np.median(crowded_ms) / np.median(lone_ms)
    print(f"Ratio of the p50s over {len(asked)} requests: {ratio:.2f}; rooms woken by talk: {false_wakes}")


def earshot(url: str, speech: Path, asked: Sequence[Audio], seed: int) -> None:
    asked, lone_ms = alone(url, asked)
    rng = np.random.default_rng(seed)
    responses = [whole(path) for path in sorted(speech.glob("rir/*"))]
    responses = [each[np.abs(each).argmax() :][: RATE // 2] for each in responses]
    rows = []
    with ExitStack() as stack:
        house = House(stack, url, ["one", "two", "three"])
        for request in asked:
            nearest = house.rooms[rng.integers(3)]
            sounds = {}
            for room in house.rooms:
                sound = request
                if room is not nearest:
                    way = Room(RATE, 0, responses[rng.integers(len(responses))], saturate=False)
                    sound = way.process(np.concatenate([request, silence(RATE // 4)]))
                    sound *= from_db(rng.uniform(*FAR_DB)) * rms(request) / rms(sound)
                sounds[room] = np.concatenate([silence(round(rng.uniform(0, MOST_DELAY_S) * RATE)), sound])
            ms, answered = house.ask(sounds, len(sounds[nearest]) / RATE)
            rows.append((ms, len(answered), answered == [nearest.name]))
    times_ms, answers, were_nearest = map(np.array, zip(*rows, strict=True))
    print(f"Three rooms: one answer {sum(answers == 1)}, none {sum(answers == 0)}, more {sum(answers > 1)}")
    print(f"From the nearest alone: {sum(were_nearest)}")
    print(f"p50: {np.median(lone_ms):.0f} ms alone, {np.median(times_ms):.0f} ms among three")
    later_ms = np.percentile(times_ms - lone_ms, [50, 90])
    print(f"Later than the same request alone: p50 {later_ms[0]:.0f} ms, p90 {later_ms[1]:.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("case", choices=("crowd", "earshot"))
    parser.add_argument("speech", type=Path)
    parser.add_argument("--commands", default="command", help="the folder in SPEECH of what is asked")
    parser.add_argument("--requests", type=int, default=15)
    parser.add_argument("--first", type=int, default=0, help="skip this many, to go on from another run")
    args, flags = parser.parse_known_args()
    asked = requests(args.speech, args.commands, args.first, args.requests)
    with tempfile.TemporaryDirectory() as state:
        os.environ["XDG_STATE_HOME"] = state
        # With no follow-up window, every request needs the phrase.
        with talk_server([*flags, "--kwd-phrase", "computer", "--fup-timeout", "0", "--nod-off"]) as server:
            if args.case == "crowd":
                crowd(server.url, args.speech, asked)
            else:
                earshot(server.url, args.speech, asked, seed=args.first)


if __name__ == "__main__":
    main()
