"""Sends a reply's audio to the device, and so knows how much of it the user has heard."""

import numpy as np

from backchat.audio.samples import Audio, SampleQueue, from_db, window_rms
from backchat.audio.tape import Tape
from backchat.devices.device import Device
from backchat.session.voice_controls import VoiceControls
from backchat.turns.commands import Level

_GAINS = {Level.FULL: 1.0, Level.DUCKED: from_db(-12), Level.SILENT: 0.0}
_RAMP_S = 0.01  # the shortest change of level that does not click
_REWIND_S = 0.35  # far enough to find the start of the word that was talked over


class Playback:
    def __init__(self, device: Device, voice_controls: VoiceControls) -> None:
        self._device = device
        self._voice_controls = voice_controls
        self.rate = device.traits.out_rate
        self._clips = SampleQueue()
        self._track: Tape | None = None
        self._gain = self._target_gain = 1.0
        self._ducked_at: int | None = None
        self._furthest = 0
        self._dry = False
        self.cursor = 0  # the next sample of the track
        self.sent = Tape()  # this track's audio, as it was sent to the device
        self.underruns = 0

    @property
    def played(self) -> int:
        """How much of the track has been heard."""
        self._furthest = max(self._furthest, self.cursor - self._device.unplayed())
        return self._furthest

    @property
    def replayed(self) -> int:
        """How many samples were sent a second time, because the reply rewound after a false interruption."""
        return len(self.sent) - self.cursor

    @property
    def quiet(self) -> bool:
        return not len(self._clips) and not self._device.unplayed()

    def clip(self, audio: Audio) -> None:
        """Queue a nod or a cue. If a reply starts, it is cut short."""
        self._clips.push(audio)

    def start(self, track: Tape) -> None:
        """Play a reply, which may still be growing."""
        fade = self._clips.pop(len(self._clips))[: round(_RAMP_S * self.rate)]
        self._clips.push(fade * np.linspace(1, 0, len(fade), dtype=np.float32))
        self._track, self.sent = track, Tape()
        self._gain = self._target_gain  # it may have been silenced before it began
        self._ducked_at = None if self._gain == 1 else 0
        self._dry = False
        self.cursor = self._furthest = self.underruns = 0

    def stop(self) -> None:
        self._target_gain = 0.0
        if self._track and self.cursor and len(fade := self._take(self._track, round(_RAMP_S * self.rate))):
            self._device.play(fade)
        self._track = None

    def set_level(self, level: Level) -> None:
        if level is not Level.FULL:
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
            if self._dry:
                self.underruns += 1
            self._dry = False
            self._device.play(audio)
        elif more_coming and self.cursor and self._gain and not self._device.unplayed():
            self._dry = True

    def _take(self, track: Tape, samples: int) -> Audio:
        step = 1 / (_RAMP_S * self.rate)
        if self._target_gain == 0:
            if not self.cursor:  # nothing has sounded, so there is nothing to fade
                self._gain = 0.0
            samples = min(samples, int(np.ceil(self._gain / step)))
        audio = track.audio[self.cursor : self.cursor + samples]
        if len(audio):
            reach = np.arange(1, len(audio) + 1, dtype=np.float32) * step
            gains = self._gain + np.clip(self._target_gain - self._gain, -reach, reach)
            audio = np.clip(audio * gains * from_db(self._voice_controls.volume_db), -1, 1).astype(np.float32)
            self._gain = (
                self._target_gain if reach[-1] >= abs(self._target_gain - self._gain) else float(gains[-1])
            )
            self.cursor += len(audio)
            self.sent.append(audio)
        return audio

    def _quietest_before(self, audio: Audio) -> int:
        start, window = max(0, len(audio) - round(_REWIND_S * self.rate)), self.rate // 50
        levels = window_rms(audio[start:], window)
        return start + int(levels.argmin()) * window if start else 0
