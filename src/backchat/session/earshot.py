"""Decides which room answers when several hear one wake phrase: the one that hears it loudest.

Each room posts when the sound that it is following began, and how loud it is. A room waits only for a louder
one whose sound began with its own, and only until that one has listened as far. So the nearest room never
waits, and a farther one still answers if the nearest makes nothing of the phrase.
"""

import threading
from collections import deque
from dataclasses import dataclass, field
from enum import Enum, auto

# Two rooms' clocks differ by their networks' delay, and a faint voice is noticed half a second later.
_SAME_SOUND_S = 1.2
_MOST_WAKES = 32  # more than can happen while one phrase is being judged


@dataclass(frozen=True)
class Sound:
    """One room's open turn. It holds no audio and no words."""

    began_at: float  # on the monotonic clock
    level: float
    judged_s: float  # how much of it has been searched for the phrase


class Standing(Enum):
    FIRST = auto()
    BEHIND = auto()  # a louder room has yet to say whether it heard the phrase
    BEATEN = auto()  # another room is answering


@dataclass
class _Wake:
    room: object
    began_at: float
    is_open: bool = True  # that room's turn is still going on
    beaten: set[object] = field(default_factory=set)


class Earshot:
    """The household's. Any thread may use it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._sounds: dict[object, Sound] = {}
        self._wakes: deque[_Wake] = deque(maxlen=_MOST_WAKES)

    def post(self, room: object, sound: Sound | None) -> None:
        """None once its turn is over."""
        with self._lock:
            if sound:
                self._sounds[room] = sound
            elif self._sounds.pop(room, None):
                for wake in self._wakes:
                    wake.is_open = wake.is_open and wake.room is not room

    def standing(self, room: object, heard_s: float, *, has_woken: bool) -> Standing:
        """Of a room that has posted a sound. If it `has_woken` and is first, the phrase is now its own."""
        with self._lock:
            own = self._sounds[room]

            def is_the_same(other: object, began_at: float) -> bool:
                return other is not room and abs(began_at - own.began_at) < _SAME_SOUND_S

            for wake in self._wakes:
                # People repeat the phrase within one request, and a farther room takes that for a new sound.
                if is_the_same(wake.room, wake.began_at) or (wake.is_open and room in wake.beaten):
                    wake.beaten.add(room)
                    return Standing.BEATEN
            rivals = [sound for other, sound in self._sounds.items() if is_the_same(other, sound.began_at)]
            if any(sound.level > own.level and sound.judged_s < heard_s for sound in rivals):
                return Standing.BEHIND
            if has_woken:
                self._wakes.append(_Wake(room, own.began_at))
            return Standing.FIRST
