"""When a conversation's transcription passes run, and whether a wake phrase that they find is its own.

Passes over talk that is not known to be for us come last. They wait for a louder room that hears the same
sound (`earshot.py`), and for any conversation whose user is waiting for a reply.
"""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

from backchat.audio.samples import HEARING_RATE
from backchat.hearing.request import Attention
from backchat.session.ears import Ears
from backchat.session.earshot import Earshot, Sound, Standing
from backchat.session.utterance import Utterance
from backchat.turns.commands import Transcribe
from backchat.turns.events import Transcribed

_AWAKE = (Attention.AWAKE, Attention.OVER_REPLY)
_MOST_BEHIND_S = 2.5  # a room that is asleep makes a pass each second, so the louder one must be stuck
_MOST_GIVING_WAY_S = 1.0  # longer than a reply takes to begin; this may be a wake phrase too


class _Claim(Enum):
    OPEN = auto()
    WON = auto()
    LOST = auto()


@dataclass
class _Pass:
    command: Transcribe
    on_result: Callable[[Transcribed], None]
    wanted_at: float  # when the first of the passes that it replaces was asked for
    is_running: bool = False
    woken: Transcribed | None = None  # its result, while a louder room is awaited


class Passes:
    """One conversation's, on its thread."""

    def __init__(self, ears: Ears, earshot: Earshot | None) -> None:
        """Only the household's rooms are within `earshot` of each other."""
        self.must_give_way = False  # another conversation's user is waiting for a reply
        self._ears = ears
        self._earshot = earshot
        self._key = object()  # the earshot remembers it, and must not keep the conversation alive
        self._pass: _Pass | None = None
        self.begin_turn()

    @property
    def is_deferring(self) -> bool:
        """Another room answers this turn, or may yet."""
        return self._claim is _Claim.LOST or bool(self._pass and self._pass.woken)

    def begin_turn(self) -> None:
        self._claim = _Claim.OPEN
        self._pass = None
        self._judged_ms = 0
        self._epoch = math.inf  # of the conversation's clock

    def transcribe(self, command: Transcribe, on_result: Callable[[Transcribed], None]) -> None:
        utterance, earlier = self._ears.utterance, self._pass
        assert utterance
        self._ears.cancel_pass()
        self._pass = _Pass(command, on_result, earlier.wanted_at if earlier else time.monotonic())
        if self._claim is _Claim.WON or (self._claim is _Claim.OPEN and utterance.attention in _AWAKE):
            self._run(self._pass)

    def advance(self) -> None:
        """Call it whenever the ears have taken all the audio that has come."""
        utterance, waiting = self._ears.utterance, self._pass
        self._post(utterance)
        if not (utterance and waiting):
            return
        waited_s = time.monotonic() - waiting.wanted_at
        gives_way = self.must_give_way and utterance.attention is Attention.ASLEEP
        gives_way = gives_way and waited_s < _MOST_GIVING_WAY_S
        if waiting.is_running:
            if gives_way:
                self._ears.cancel_pass()
                waiting.is_running = False
            return
        standing = self._standing(utterance, waiting, is_patient=waited_s < _MOST_BEHIND_S)
        if standing is Standing.BEATEN:
            self._claim = _Claim.LOST
            self._finish(waiting, Transcribed(waiting.command.revision, ""))
        elif standing is Standing.FIRST and waiting.woken:
            self._claim = _Claim.WON
            self._finish(waiting, waiting.woken)
        elif standing is Standing.FIRST and not gives_way:
            self._run(waiting)

    def close(self) -> None:
        self._post(None)

    def _run(self, running: _Pass) -> None:
        def done(heard: Transcribed) -> None:
            utterance = self._ears.utterance
            if utterance and utterance.has_phrase and self._claim is _Claim.OPEN:
                running.is_running, running.woken = False, heard
                self.advance()
            else:
                self._judged_ms = running.command.until_ms
                self._finish(running, heard)

        running.is_running = True
        self._ears.transcribe(running.command, done)

    def _finish(self, finished: _Pass, heard: Transcribed) -> None:
        self._pass = None
        finished.on_result(heard)

    def _standing(self, utterance: Utterance, waiting: _Pass, is_patient: bool) -> Standing:
        if self._claim is _Claim.LOST:
            return Standing.BEATEN
        if not self._earshot:
            return Standing.FIRST
        heard_s = _seconds_into(utterance, waiting.command.until_ms) if is_patient else -math.inf
        return self._earshot.standing(self._key, heard_s, has_woken=waiting.woken is not None)

    def _post(self, utterance: Utterance | None) -> None:
        if not self._earshot:
            return
        if not utterance or self._claim is _Claim.LOST:
            self._earshot.post(self._key, None)
            return
        # Audio can only be late, so the earliest reading of the clock is the truest.
        self._epoch = min(self._epoch, time.monotonic() - utterance.end / HEARING_RATE)
        began_at = self._epoch + utterance.start / HEARING_RATE
        judged_s = _seconds_into(utterance, self._judged_ms)
        self._earshot.post(self._key, Sound(began_at, utterance.level.peak, judged_s))


def _seconds_into(utterance: Utterance, moment_ms: int) -> float:
    return moment_ms / 1000 - utterance.start / HEARING_RATE
