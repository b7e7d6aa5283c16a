"""Is the user making a sound in these 10 ms, and is it speech?

The voice detector says whether a sound is speech, but it reacts late. So the level decides when a sound
starts and stops. It is compared with the room's noise, any background talk, and what is left of the echo.
"""

from collections import deque
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from backchat.audio.samples import Audio, rms, to_db
from backchat.hearing.activity.floors import QUIETEST_RMS, EchoFloor, RoomFloor
from backchat.hearing.activity.talk import RecentTalk
from backchat.settings.turns import Brg

_VOICE_ON, _VOICE_OFF = 0.5, 0.2  # two thresholds, so that the verdict does not flicker
_VOICE_HOLD_HOPS = 12  # the end of a consonant can come after the voice detector has stopped reporting speech
_ABOVE_ROOM = 2.0  # the room's own noise seldom rises 6 dB over its usual level
_LOUD_SHARE = 1 / 4  # a voiced hop within 12 dB of the voice's peak counts, however loud the room is
# The share of the raw level that a talker keeps through the canceller; an echo loses over 10 dB even while it
# learns.
_SURVIVING = 0.3
# This many times the room's level starts the voice detector; steady noise stays below it, and even soft
# speech does not.
_ROUSING = 1.4
_ROUSED_HOPS = 100  # the voice detector runs this long after such a sound
_LEAD_IN_HOPS = 20  # it is also given this much audio from before the sound


class VoiceDetector(Protocol):
    """Follows one 16 kHz stream."""

    def process(self, audio: Audio) -> float:
        """The probability that its latest audio is speech."""


@dataclass(frozen=True)
class Reading:
    sound: bool
    speech: bool
    level: float
    voice: float
    room: float
    echo: float

    def __str__(self) -> str:
        levels = {"level": self.level, "room": self.room, "echo": self.echo}
        verdict = "speech" if self.speech else "sound" if self.sound else "quiet"
        return (
            " ".join(f"{k} {to_db(v):.0f}" for k, v in levels.items()) + f" voice {self.voice:.2f} {verdict}"
        )


class Activity:
    """Follows one stream."""

    def __init__(self, detector: VoiceDetector, settings: Brg) -> None:
        self._detector = detector
        self._settings = settings
        self._echo = EchoFloor()
        self._room = RoomFloor()
        self._talk = RecentTalk()
        self._unjudged: deque[Audio] = deque(maxlen=_LEAD_IN_HOPS)
        self._roused_hops = 0
        self._voice_hops = 0  # how much longer the voice detector's last yes holds

    def process(self, raw: Audio, clean: Audio, reference: Audio) -> Reading:
        """One hop of each."""
        level = rms(clean)
        voice = self._voice(clean, level)
        if voice > (_VOICE_OFF if self._voice_hops else _VOICE_ON):
            self._voice_hops = _VOICE_HOLD_HOPS
        elif self._voice_hops:
            self._voice_hops -= 1
        voiced = self._voice_hops > 0

        echo = self._echo.expected(rms(reference), level)
        # The room's noise is not measured during a reply, because the canceller removes it too.
        if echo is None:
            self._room.add(level, voiced)
        self._talk.add(level, voiced)

        room_bar = self._room.level * _ABOVE_ROOM
        if voiced:
            room_bar = min(room_bar, self._talk.peak * _LOUD_SHARE)
        bar = max(room_bar, self._talk.faintest, QUIETEST_RMS)
        if echo is not None:
            bar = max(bar, echo * self._settings.ratio, rms(raw) * _SURVIVING, self._settings.floor)
        sound = level > bar and not self._talk.is_behind_user
        return Reading(sound, sound and voiced, level, voice, self._room.level, echo or 0)

    def _voice(self, clean: Audio, level: float) -> float:
        """The probability of speech. In a quiet room the detector is not run, which saves work.

        When a sound starts it again, it is also given the audio from just before that sound.
        """
        self._unjudged.append(clean)
        if self._voice_hops or level > self._room.level * _ROUSING:
            self._roused_hops = _ROUSED_HOPS
        elif self._roused_hops:
            self._roused_hops -= 1
        else:
            return 0.0
        audio = np.concatenate(self._unjudged)
        self._unjudged.clear()
        return self._detector.process(audio)
