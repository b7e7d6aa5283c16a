"""Calls put together from recordings of single turns, so that every turn's true times are known.

The recordings of each kind are split in two by a hash. Work on the meter looks only at the half "tuning",
and published figures come from the half "held-out".
"""

import hashlib
import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from backchat.audio.files import read_mono
from backchat.audio.room import Room
from backchat.audio.samples import from_db, rms, silence, window_rms

RATE = 16000
HALVES = "tuning", "held-out"
TURNS_A_CALL = 6
_PADDING_S = 0.4  # a recorded turn has this much on each side of its labelled speech
_CALLER_DB = -26
_LONGEST_WORD_S = 0.7
_LONGEST_EVENT_S = 2.5  # a longer noise is a background


@dataclass(frozen=True)
class Condition:
    one_word_share: float = 0.0
    echo: str | None = None  # "line", "room", or "bursts" as an echo canceller leaves them
    background: bool = False
    noises_in_gaps: bool = False


CONDITIONS = {
    "clean": Condition(),
    "one-word turns": Condition(one_word_share=0.7),
    "line echo": Condition(echo="line"),
    "room echo": Condition(echo="room"),
    "bursts of echo": Condition(echo="bursts"),
    "background noise": Condition(background=True),
    "noises in the gaps": Condition(noises_in_gaps=True),
    "all at once": Condition(0.3, "line", background=True, noises_in_gaps=True),
}


def recordings(folder, half):
    """The paths in one half, by kind. The turns of one call stay together, and so do its speakers."""
    rows = [json.loads(line) for line in (folder / "manifest.jsonl").read_text().splitlines()]
    found = {}
    for kind in ("turn", "word", "noise", "rir"):
        paths = [folder / row["file"] for row in rows if row["kind"] == kind]
        sources = {path: path.stem.split("-")[0] if kind == "turn" else path.stem for path in paths}
        ordered = sorted(set(sources.values()), key=lambda name: hashlib.sha256(name.encode()).digest())
        chosen = ordered[HALVES.index(half) :: 2]
        found[kind] = [path for path in paths if sources[path] in chosen]
    return found


def assemble(paths, condition, random):
    """The caller's lane, the agent's, and each turn's true (caller's end, agent's start) in seconds."""
    lanes, truth, gaps_s = _take_turns(paths, condition, random)
    if condition.echo:
        echoes = [_echo(lane, condition.echo, paths, random) for lane in lanes]
        lanes[0] += echoes[1]
        if condition.echo != "room":  # a room is at the caller's end only
            lanes[1] += echoes[0]
    noises = [_read(path) for path in paths["noise"]]
    if condition.background:
        noise = _pick([each for each in noises if len(each) > _LONGEST_EVENT_S * RATE], random)
        lanes[0] += (
            np.resize(noise, lanes.shape[1]) * from_db(_CALLER_DB - random.uniform(15, 30)) / rms(noise)
        )
    for start_s, end_s in gaps_s if condition.noises_in_gaps else ():
        noise = _pick(noises, random)
        first = random.integers(max(1, len(noise) - _LONGEST_EVENT_S * RATE))
        noise = noise[first:][: round(min(1.0, end_s - start_s - 0.2) * RATE)]
        at_s = random.uniform(start_s + 0.1, end_s - 0.1 - len(noise) / RATE + 1e-3)
        _add(_pick(lanes, random), _levelled(noise, _CALLER_DB - random.uniform(0, 30)), at_s)
    lanes += random.normal(0, from_db(-75), lanes.shape)
    return lanes[0], lanes[1], truth


def _take_turns(paths, condition, random):
    placed, truth, gaps_s, now_s = [], [], [], 1.0
    levels_db = _CALLER_DB, _CALLER_DB + random.uniform(-10, 10)
    for _ in range(TURNS_A_CALL):
        gap_s, rest_s = random.uniform(0.3, 3), random.uniform(0.8, 2.5)
        for lane, (speaker, pause_s) in enumerate((("caller", gap_s), ("agent", rest_s))):
            audio, start_s, end_s = _turn(paths, speaker, condition, random)
            placed.append((lane, _levelled(audio, levels_db[lane] + random.uniform(-4, 4)), now_s - start_s))
            now_s += end_s - start_s
            if speaker == "caller":
                truth.append((now_s, now_s + pause_s))
            gaps_s.append((now_s, now_s + pause_s))
            now_s += pause_s
    lanes = np.zeros((2, round((now_s + 1) * RATE)), np.float32)
    for lane, audio, at_s in placed:
        _add(lanes[lane], audio, at_s)
    return lanes, truth, gaps_s


def _turn(paths, speaker, condition, random):
    """A recording, and where its speech begins and ends."""
    if random.random() >= condition.one_word_share:
        audio = _read(_pick([path for path in paths["turn"] if path.stem.endswith(speaker)], random))
        return audio, _PADDING_S, len(audio) / RATE - _PADDING_S
    words = [word for path in paths["word"] if (word := _word(path))]
    return _pick(words, random)


@cache
def _word(path):
    """Words have no labelled times. None if the recording is too noisy for its level to show them."""
    audio = _read(path)
    levels = window_rms(audio, RATE // 100)
    loud = np.flatnonzero(levels > levels.max() * from_db(-20))
    start_s, end_s = loud[0] / 100, (loud[-1] + 1) / 100
    return (audio, start_s, end_s) if end_s - start_s < _LONGEST_WORD_S else None


def _echo(lane, kind, paths, random):
    gain_db = random.uniform(-35, -15)
    if kind == "room":
        return Room(RATE, gain_db, _read(_pick(paths["rir"], random))).process(lane)
    echo = from_db(gain_db) * np.concatenate([silence(round(random.uniform(0.02, 0.4) * RATE)), lane])
    if kind == "bursts":
        passed = random.random(len(echo) // RATE + 1) < 0.3
        echo *= np.repeat(passed, RATE)[: len(echo)]
    return echo[: len(lane)]


def _levelled(audio, level_db):
    """The level is that of the parts that sound."""
    levels = window_rms(audio, RATE // 100)
    return audio * from_db(level_db) / max(rms(levels[levels >= levels.max() * from_db(-20)]), 1e-9)


def _add(lane, audio, at_s):
    first = round(at_s * RATE)
    lane[first : first + len(audio)] += audio[: len(lane) - first]


def _pick(choices, random):
    return choices[random.integers(len(choices))]


@cache
def _read(path: Path):
    return np.concatenate(list(read_mono(path, RATE)))
