"""Keeps the last few seconds of the microphone, because a turn is noticed only after it has begun."""

from collections import deque
from dataclasses import dataclass
from itertools import islice

from backchat.audio.samples import HOP_SAMPLES, Audio
from backchat.hearing.activity.activity import Reading
from backchat.hearing.echo.cleaner import Lanes

_KEPT_HOPS = 600  # covers the pause between the halves of a joined turn, and the longest echo delay
_LONGEST_LEAD_HOPS = 100  # the voice detector can be most of a second late for a soft or distant voice
_WORD_GAP_HOPS = 20  # a sound that is followed by a longer quiet is not part of the next speech
_MARGIN_HOPS = 15  # a first or last consonant can be too faint to count as sound


@dataclass
class MicrophoneHop:
    raw: Audio
    clean: Audio
    gentle: Audio
    played: Audio
    echo_delays: tuple[int, ...]
    sound: bool
    # Nothing is playing, or the user is loud enough to mask the echo that is left in `gentle`.
    is_gentle_safe: bool

    @property
    def for_words(self) -> Audio:
        return self.gentle if self.is_gentle_safe else self.clean


class RecentHops:
    """Moments are samples on the conversation's clock."""

    def __init__(self) -> None:
        self.now = 0
        self._hops: deque[MicrophoneHop] = deque(maxlen=_KEPT_HOPS)
        self._hops_since_sound = _KEPT_HOPS

    def add(self, lanes: Lanes, reading: Reading) -> MicrophoneHop:
        """`lanes` is one hop long."""
        if reading.sound and self._hops_since_sound:
            for earlier in islice(reversed(self._hops), _MARGIN_HOPS):
                earlier.is_gentle_safe = True
        self._hops_since_sound = 0 if reading.sound else self._hops_since_sound + 1
        is_gentle_safe = not reading.echo or self._hops_since_sound <= _WORD_GAP_HOPS
        audio = lanes.raw, lanes.clean, lanes.gentle, lanes.reference
        self._hops.append(MicrophoneHop(*audio, lanes.echo_delays[0], reading.sound, is_gentle_safe))
        self.now += HOP_SAMPLES
        return self._hops[-1]

    def since(self, moment: int) -> list[MicrophoneHop]:
        """The hops from that moment on, or as many of them as are still kept."""
        count = min(len(self._hops), (self.now - moment) // HOP_SAMPLES)
        return list(self._hops)[len(self._hops) - count :]

    def sound_start(self) -> int:
        """A little before the present run of sound began."""
        lead_hops = 0
        for age, hop in enumerate(reversed(self._hops), 1):
            if age > _LONGEST_LEAD_HOPS or age - lead_hops > _WORD_GAP_HOPS:
                break
            if hop.sound:
                lead_hops = age
        return self.now - (lead_hops + _MARGIN_HOPS) * HOP_SAMPLES
