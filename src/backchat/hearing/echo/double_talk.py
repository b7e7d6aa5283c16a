"""Gives back the speech that AEC3 takes away while both sides talk.

AEC3 mutes whatever it is unsure of, which is most of the first word of an interruption. A plain linear
filter leaves that word whole, with a little echo. So its output is used while, and only while, it holds a
talker. A small network judges that, even before the filter has learned the room.
`scripts/fit_double_talk.py` fits it.
"""

from enum import Enum, auto
from pathlib import Path

import numpy as np

from backchat.audio.samples import Audio
from backchat.hearing.echo.delay import PLAYING_PEAK
from backchat.hearing.echo.evidence import TalkEvidence
from backchat.hearing.echo.linear import PARTITIONS, LinearEcho
from backchat.system.network import Floats, load_weights, outputs_of

WEIGHTS_PATH = Path(__file__).with_suffix(".npz")

# Subtracting the echo should not raise the power by over 6 dB; a talker and an echo seldom cancel that much.
_MOST_ADDED = 4
# Thresholds on the log odds that someone is talking. Starting the verdict TALK takes more than keeping it, so
# that it does not flicker.
_OPENING_ODDS, _STAYING_ODDS, _ECHO_ODDS = 2.0, 0.0, -3.0
_OPENING_HOPS = 2
_HOLD_HOPS = 12  # bridges the gap between syllables
_LEARNING_HOPS = 500


class Verdict(Enum):
    TALK = auto()
    ECHO = auto()  # given only in the first seconds, when AEC3 lets syllables of the reply through
    UNSURE = auto()


class EchoWatch:
    """Runs the linear filter and gathers the network's features, for as long as there may be an echo."""

    def __init__(self) -> None:
        self._filter = LinearEcho()
        self._evidence = TalkEvidence()
        self._ringing_hops = 0

    def process(self, mic: Audio, reference: Audio) -> tuple[Audio, Floats | None]:
        """One hop with the linear echo removed, and its features if there can be an echo."""
        is_playing = np.abs(reference).max() > PLAYING_PEAK
        if is_playing and not self._ringing_hops:
            self._evidence.resume()
        self._ringing_hops = PARTITIONS if is_playing else max(0, self._ringing_hops - 1)
        if not self._ringing_hops:
            self._evidence.listen(mic)
            return mic, None
        echo = self._filter.echo(mic, reference)
        left = mic - echo
        # If the echo has gone or moved, as when headphones are plugged in, subtracting the predicted echo
        # would add a voice.
        is_worse = left @ left > _MOST_ADDED * (mic @ mic)
        return mic if is_worse else left, self._evidence.features(mic, echo, reference)


class DoubleTalk:
    """Follows one pair of 16 kHz streams, a hop at a time."""

    def __init__(self) -> None:
        self._watch = EchoWatch()
        self._weights = load_weights(WEIGHTS_PATH)
        self._played_hops = 0
        self._likely_hops = 0  # in a row
        self._open_hops = 0  # how much longer the verdict stays TALK

    def process(self, mic: Audio, reference: Audio) -> tuple[Audio, Verdict]:
        """The microphone with the linear echo removed, and the verdict on what is left."""
        left, features = self._watch.process(mic, reference)
        if features is None:
            self._open_hops = 0
            return left, Verdict.UNSURE
        self._played_hops += 1
        odds = outputs_of(features, self._weights)[0]
        self._likely_hops = self._likely_hops + 1 if odds > _OPENING_ODDS else 0
        if self._likely_hops >= _OPENING_HOPS or (self._open_hops and odds > _STAYING_ODDS):
            self._open_hops = _HOLD_HOPS
        elif self._open_hops:
            self._open_hops -= 1
        if self._open_hops:
            return left, Verdict.TALK
        is_learning = self._played_hops < _LEARNING_HOPS
        return left, Verdict.ECHO if is_learning and odds < _ECHO_ODDS else Verdict.UNSURE
