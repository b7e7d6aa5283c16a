"""Feeds the device, and so is the authority on what was said."""

from typing import Literal

import numpy as np

from backchat.audio.samples import Audio, SampleQueue, from_db, window_rms
from backchat.audio.tape import Tape
from backchat.devices.device import Device

_GAINS = {"full": 1.0, "ducked": from_db(-12), "silent": 0.0}
_RAMP_S = 0.01  # the shortest change of level that does not click
_REWIND_S = 0.35  # far enough to find the start of the word that was talked over


class Playback:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._rate = device.traits.out_rate
        self._clips = SampleQueue()
        self._track: Tape | None = None
        self._gain = self._target_gain = 1.0
        self._ducked_at: int | None = None
        self._furthest = 0
        self._dry = False
        self.cursor = 0  # the next sample of the track
        self.sent = Tape()  # of this track, as it went out
        self.underruns = 0

    @property
    def played(self) -> int:
        """How much of the track has been heard."""
        self._furthest = max(self._furthest, self.cursor - self._device.unplayed())
        return self._furthest

    @property
    def quiet(self) -> bool:
        return not len(self._clips) and not self._device.unplayed()

    def clip(self, audio: Audio) -> None:
        """A nod or a cue. A reply cuts it short."""
        self._clips.push(audio)

    def start(self, track: Tape) -> None:
        """Play a reply, which may still be growing."""
        fade = self._clips.pop(len(self._clips))[: round(_RAMP_S * self._rate)]
        self._clips.push(fade * np.linspace(1, 0, len(fade), dtype=np.float32))
        self._track, self.sent = track, Tape()
        self._gain = self._target_gain  # it may have been silenced before it began
        self._ducked_at, self._dry = None if self._gain == 1 else 0, False
        self.cursor = self._furthest = self.underruns = 0

    def stop(self) -> None:
        self._target_gain = 0.0
        if self._track and self.cursor and len(fade := self._take(self._track, round(_RAMP_S * self._rate))):
            self._device.play(fade)
        self._track = None

    def set_level(self, level: Literal["full", "ducked", "silent"]) -> None:
        if level != "full":
            self._ducked_at = self.cursor if self._ducked_at is None else self._ducked_at
        elif self._track is not None and self._ducked_at is not None:
            if self._gain == 0:
                self._furthest = self.played
                self.cursor = self._quietest_before(self._track.audio[: self._ducked_at])
            self._ducked_at = None
        self._target_gain = _GAINS[level]

    def feed(self, more_coming: bool) -> None:
        if not len(self._clips) and self._track is None:
            return
        room = self._device.room()
        if len(clip := self._clips.pop(room)):
            self._device.play(clip)
        if self._track is None:
            return
        if len(audio := self._take(self._track, room - len(clip))):
            self.underruns += self._dry
            self._dry = False
            self._device.play(audio)
        elif more_coming and self.cursor and self._gain and not self._device.unplayed():
            self._dry = True

    def _take(self, track: Tape, samples: int) -> Audio:
        step = 1 / (_RAMP_S * self._rate)
        if self._target_gain == 0:
            self._gain *= self.cursor > 0  # nothing has sounded, so there is nothing to fade
            samples = min(samples, int(np.ceil(self._gain / step)))
        audio = track.audio[self.cursor : self.cursor + samples]
        if len(audio):
            reach = np.arange(1, len(audio) + 1, dtype=np.float32) * step
            gains = self._gain + np.clip(self._target_gain - self._gain, -reach, reach)
            audio = audio * gains.astype(np.float32)
            self._gain = (
                self._target_gain if reach[-1] >= abs(self._target_gain - self._gain) else float(gains[-1])
            )
            self.cursor += len(audio)
            self.sent.append(audio)
        return audio

    def _quietest_before(self, audio: Audio) -> int:
        start, window = max(0, len(audio) - round(_REWIND_S * self._rate)), self._rate // 50
        levels = window_rms(audio[start:], window)
        return start + int(levels.argmin()) * window if start else 0
