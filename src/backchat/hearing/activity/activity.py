"""Is the user making a sound in these 10 ms, and is it speech?

The voice detector says what kind of sound it is, but late. The level says when it starts and stops, once the
room's noise, the talk behind the user and what is left of the echo are known.
"""

from collections import deque
from dataclasses import dataclass
from itertools import islice
from typing import Protocol

import numpy as np

from backchat.audio.percentile import Percentile
from backchat.audio.samples import Audio, rms, to_db
from backchat.settings.turns import Brg

_VOICE_ON, _VOICE_OFF = 0.5, 0.2
_VOICE_HOLD_HOPS = 12  # a consonant's release comes after the voice detector has let go
_ABOVE_ROOM = 2.0
_STIRRING, _AWAKE_HOPS = 1.4, 100  # steady noise stays below this, and speech at its level does not
_BELOW_PEAK = 1 / 35  # fainter than this is a word's reverberation or a breath
_PEAK_DECAY = 0.997  # 2.6 dB a second
_QUIETEST_RMS = 2e-4
_ROOM_HOPS = 200

_PLAYING_RMS = 1e-3
_ECHO_HOPS = 30  # a speaker's delay and the first of the room's reverberation
_FIRST_LEAK = 0.02  # what AEC3 lets through of the reference before it has learned the room
_MOST_LEAK = 0.1  # more than this is the user, not the echo
_LEAK_HOPS = 500
_SURVIVING = 0.3  # even while it learns, a canceller takes more than 10 dB off echo, and less off a talker

_NEW_TALKER = 3.5  # 11 dB louder than all the talk so far is someone nearer
_BEHIND_HOPS = 100  # how long fainter talk may still be the user trailing off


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
    def __init__(self, detector: VoiceDetector, settings: Brg) -> None:
        self._detector = detector
        self._settings = settings
        self._echo = _EchoFloor()
        self._behind = _TalkBehind()
        self._room = Percentile(_ROOM_HOPS, 0.85, _QUIETEST_RMS)
        self._unheard: deque[Audio] = deque(maxlen=20)
        self._awake_hops = 0
        self._peak = 0.0
        self._voice_hops = 0  # how much longer the voice detector's last yes holds

    def process(self, raw: Audio, clean: Audio, reference: Audio) -> Reading:
        """One hop of each."""
        level = rms(clean)
        voice = self._voice(clean, level)
        echo = self._echo.expected(rms(reference), level)
        if voice > (_VOICE_OFF if self._voice_hops else _VOICE_ON):
            self._voice_hops = _VOICE_HOLD_HOPS
        elif self._voice_hops:
            self._voice_hops -= 1
        elif echo is None:  # while the canceller works it also takes the room's noise away
            self._room.add(level)
        self._peak = max(level, self._peak * _PEAK_DECAY) if self._voice_hops else self._peak * 0.98
        # However loud the room, the voice detector is believed about the loud parts of speech.
        room = min(self._room.value * _ABOVE_ROOM, self._peak / 4 if self._voice_hops else 1)
        sound = level > max(room, self._peak * _BELOW_PEAK, _QUIETEST_RMS)
        if echo is not None:
            sound &= level > max(echo * self._settings.ratio, rms(raw) * _SURVIVING, self._settings.floor)
        sound &= not self._behind.covers(level, self._voice_hops > 0)
        return Reading(sound, sound and self._voice_hops > 0, level, voice, self._room.value, echo or 0)

    def _voice(self, clean: Audio, level: float) -> float:
        """The detector rests in a quiet room, and is given the moments before a sound along with it."""
        stirring = self._voice_hops or level > self._room.value * _STIRRING
        self._awake_hops = _AWAKE_HOPS if stirring else self._awake_hops - 1
        self._unheard.append(clean)
        if self._awake_hops < 0:
            return 0.0
        audio = np.concatenate(self._unheard)
        self._unheard.clear()
        return self._detector.process(audio)


class _EchoFloor:
    """Learns how much of what is played survives the canceller."""

    def __init__(self) -> None:
        self._reference: deque[float] = deque(maxlen=_ECHO_HOPS)
        self._leak = Percentile(_LEAK_HOPS, 0.85, _FIRST_LEAK)
        self._first_leak = _FIRST_LEAK

    def expected(self, reference_level: float, level: float) -> float | None:
        """The level of the remaining echo, or None when nothing has been played lately."""
        self._reference.append(reference_level)
        played = max(self._reference)
        if played < _PLAYING_RMS:
            return None
        expected = played * max(self._first_leak, min(self._leak.value, _MOST_LEAK))
        if reference_level > played / 4:
            self._leak.add(level / played, suspect=level > 3 * expected)
            self._first_leak *= 0.997
        return expected


class _TalkBehind:
    """Notices the user starting over a television or other people, so they cannot hold the turn open."""

    def __init__(self) -> None:
        self._voiced_levels: deque[float] = deque([0.0] * 300, maxlen=300)
        self._ceiling = 0.0
        self._loudest = 0.0
        self._hops = self._hops_since_user = 0

    def covers(self, level: float, voiced: bool) -> bool:
        self._voiced_levels.append(level * voiced)
        self._hops += 1
        if self._hops % 10 == 0:
            before = [level for level in islice(self._voiced_levels, 280) if level]
            self._loudest = sorted(before)[len(before) * 19 // 20] if len(before) >= 80 else 0
            if not before:
                self._ceiling = 0
        if voiced and self._loudest and level > self._loudest * _NEW_TALKER and not self._ceiling:
            self._ceiling = self._loudest * _NEW_TALKER * 0.7
        self._hops_since_user = 0 if level > self._ceiling else self._hops_since_user + 1
        return self._hops_since_user > _BEHIND_HOPS
