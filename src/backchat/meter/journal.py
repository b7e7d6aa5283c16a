"""A live session as it is written to disk, twice a second, so that a crash loses next to nothing."""

import base64
import json
import wave
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta, Struct

from backchat.audio.samples import Audio, to_pcm16
from backchat.errors import BackchatError
from backchat.meter.clip_result import ClipResult
from backchat.meter.options import Options
from backchat.meter.stored import Count, Seconds, parsed
from backchat.meter.timeline import DeviceInfo, Discontinuity, Event, Leak, Span, Timeline

JOURNAL = "journal.jsonl"
_EVERY_S = 0.4
_WAV_SAMPLES = 2**31 - 2**20  # the format ends at 4 GB


def _lists(timeline: Timeline) -> dict[str, list[Any]]:
    """The parts of a timeline that only grow."""
    return {
        "user": timeline.user.blocks,
        "bot": timeline.bot.blocks,
        "user_tones": timeline.user.tones,
        "bot_tones": timeline.bot.tones,
        "user_noises": timeline.user.noises,
        "bot_noises": timeline.bot.noises,
        "leaks": timeline.leaks,
        "events": timeline.events,
        "discontinuities": timeline.discontinuities,
        "warnings": timeline.warnings,
        "clips": [] if timeline.clips is None else timeline.clips,
    }


class Journal:
    """Each line holds what the timeline has gained. The WAVs, if any, are whole after every write."""

    def __init__(self, folder: Path, timeline: Timeline, options: Options, wav_rate: int | None) -> None:
        self._timeline = timeline
        self._files = ExitStack()
        self._log = self._files.enter_context((folder / JOURNAL).open("xb", buffering=0))
        self._written = dict.fromkeys(_lists(timeline), 0)
        self._until_s = 0.0
        self._wavs = []
        for name in ("mic.wav", "bot.wav") if wav_rate else ():
            file = self._files.enter_context((folder / name).open("xb", buffering=0))
            self._wavs.append(self._files.enter_context(wave.open(file, "wb")))  # noqa: SIM115
            self._wavs[-1].setparams((1, 2, wav_rate or 0, 0, "NONE", ""))
        head = {"v": 1, "source": timeline.source, "started": timeline.started}
        self._append(head | {"options": asdict(options), "call": timeline.clips is not None})

    def add(self, mic: Audio, bot: Audio) -> None:
        """Call after the timeline has taken in this audio."""
        for wav, audio in zip(self._wavs, (mic, bot), strict=False):
            if wav.getnframes() < _WAV_SAMPLES:
                wav.writeframes(to_pcm16(audio))
            else:
                self._timeline.warn("The WAVs end early, at the format's limit of 4 GB.")
        if self._timeline.duration_s >= self._until_s + _EVERY_S:
            self._write()

    def close(self) -> None:
        with self._files:
            self._write()

    def _write(self) -> None:
        timeline = self._timeline
        line: dict[str, Any] = {"until_s": round(timeline.duration_s, 4)}
        for name, items in _lists(timeline).items():
            if len(items) > self._written[name]:
                line[name], self._written[name] = items[self._written[name] :], len(items)
        lanes = timeline.user, timeline.bot
        line["sounding"] = [lane.sounding for lane in lanes]
        line["has_speech"] = [lane.has_speech for lane in lanes]
        step_s = lanes[0].envelope.step_s
        first = max(0, int(self._until_s / step_s) - 1)
        outlines = [base64.b64encode(lane.envelope.heights[first:].tobytes()).decode() for lane in lanes]
        line["outline"] = [round(first * step_s, 4), step_s, *outlines]
        line |= {"devices": timeline.devices, "malformed": timeline.malformed_events}
        self._until_s = timeline.duration_s
        self._append(line)

    def _append(self, line: dict[str, Any]) -> None:
        self._log.write(json.dumps(line, separators=(",", ":")).encode() + b"\n")


class _Head(Struct):
    v: Literal[1]
    source: str
    started: str
    options: Options
    call: bool


class _Line(Struct):
    until_s: Seconds
    sounding: tuple[Span | None, Span | None]
    outline: tuple[Seconds, Annotated[float, Meta(gt=0, le=1e4)], bytes, bytes]  # start, step, each lane
    devices: dict[str, DeviceInfo]
    malformed: Count
    user: list[Span] = []
    bot: list[Span] = []
    user_tones: list[Span] = []
    bot_tones: list[Span] = []
    user_noises: list[Span] = []
    bot_noises: list[Span] = []
    has_speech: tuple[bool, bool] = (False, False)
    leaks: list[Leak] = []
    events: list[Event] = []
    discontinuities: list[Discontinuity] = []
    warnings: list[str] = []
    clips: list[ClipResult] = []


def from_journal(folder: Path) -> tuple[Timeline, Options]:
    """A last line that a crash cut short is left out."""
    try:
        with (folder / JOURNAL).open("rb") as file:
            head = parsed(file.readline(), _Head)
            timeline = Timeline(head.source, started=head.started, clips=[] if head.call else None)
            for line in file:
                if line.endswith(b"\n") and line.strip():
                    _replay(timeline, parsed(line, _Line))
    except ValueError as error:
        raise BackchatError(f"{folder / JOURNAL} is damaged, or not a version 1 journal ({error})") from None
    return timeline, head.options


def _replay(timeline: Timeline, line: _Line) -> None:
    for name, items in _lists(timeline).items():
        items += map(asdict, line.clips) if name == "clips" else getattr(line, name)
    start_s, step_s, *outlines = line.outline
    for lane, sounding, outline in zip((timeline.user, timeline.bot), line.sounding, outlines, strict=True):
        lane.sounding = sounding
        lane.envelope.add_heights(start_s, step_s, np.frombuffer(outline, np.uint8))
    timeline.user.has_speech, timeline.bot.has_speech = line.has_speech
    timeline.devices = line.devices
    timeline.duration_s, timeline.malformed_events = line.until_s, line.malformed
