"""The live meter: always listening, and between `start` and `stop` also recording."""

from collections import deque
from pathlib import Path

import numpy as np

from backchat.audio.samples import Audio
from backchat.meter.band import WINDOW_S
from backchat.meter.bridge import Bridge
from backchat.meter.detector import why_silent
from backchat.meter.detectors import Detectors
from backchat.meter.exports import save
from backchat.meter.journal import Journal
from backchat.meter.live.devices import RATE
from backchat.meter.live.rig import LaneReading, Rig
from backchat.meter.options import Options
from backchat.meter.result import Result, build_result
from backchat.meter.timeline import Envelope, Lane, Timeline

_RECENT_READS = 100
_DETAIL_STEPS = 1 << 21  # six hours at full detail, for zooming in the window


class Meter:
    """One thread calls everything here, `poll` several times a second."""

    def __init__(self, rig: Rig, options: Options, bridge: Bridge | None = None) -> None:
        self.rig, self.options, self.bridge = rig, options, bridge
        self.folder: Path | None = None
        self.recording = False
        self.origin_s = 0.0  # the timeline's zero, on the monotonic clock
        self._journal: Journal | None = None
        opening = rig.read()
        self._recent: deque[LaneReading] = deque([opening], maxlen=_RECENT_READS)
        self.detectors = self._listen(Timeline("idle"))

    @property
    def timeline(self) -> Timeline:
        return self.detectors.timeline

    def adjust(self, options: Options) -> None:
        self.options = options
        self.detectors.adjust(options)

    def start(self, folder: Path | None, wav: bool = False) -> Timeline:
        """With no folder nothing is saved."""
        if self.bridge:  # what came before the recording is not part of it
            self.bridge.drain(Timeline("idle"), self.origin_s)
        timeline = Timeline("live", Lane(Envelope(_DETAIL_STEPS)), Lane(Envelope(_DETAIL_STEPS)))
        self._journal = Journal(folder, timeline, self.options, RATE if wav else None) if folder else None
        self.detectors, self.folder, self.recording = self._listen(timeline), folder, True
        return timeline

    def poll(self) -> tuple[Audio, Audio]:
        """Take in what the devices have delivered; returns it."""
        reading, timeline = self.rig.read(), self.timeline
        if len(reading.mic):
            self._recent.append(reading)
        for detector, samples in zip((self.detectors.user, self.detectors.bot), reading.filled, strict=True):
            if samples:
                detector.automatic.overlook(round(samples / RATE / WINDOW_S))
        self.detectors.process(reading.mic, reading.bot)
        for gap in reading.discontinuities:
            timeline.note_discontinuity(gap, self.origin_s)
        timeline.devices = self.rig.devices
        if self.bridge:
            self.bridge.drain(timeline if self.recording else Timeline("idle"), self.origin_s)
        if self._journal:
            self._journal.add(reading.mic, reading.bot)
        return reading.mic, reading.bot

    def stop(self) -> Result:
        """Finish and save the recording, and go on listening."""
        timeline, journal = self.timeline, self._journal
        self.detectors.finish()
        for detector, who in ((self.detectors.user, "mic"), (self.detectors.bot, "bot")):
            if not detector.lane.all_blocks:
                timeline.warn(f"The {who} lane {why_silent(detector, who)}.")
        self.detectors, self.recording, self._journal = self._listen(Timeline("idle")), False, None
        result = build_result(timeline, self.options)
        if journal and self.folder:
            journal.close()
            save(self.folder, result, timeline)
        return result

    def _listen(self, timeline: Timeline) -> Detectors:
        self.origin_s = self.rig.read_until_s
        detectors = Detectors(timeline, self.options, RATE, RATE)
        detectors.user.prime(np.concatenate([reading.mic for reading in self._recent]))
        detectors.bot.prime(np.concatenate([reading.bot for reading in self._recent]))
        return detectors
