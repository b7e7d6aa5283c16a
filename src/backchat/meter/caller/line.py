"""The way to an agent, and the simulated room at the caller's end of it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np

from backchat.audio.resample import resample
from backchat.audio.room import Room
from backchat.audio.samples import Audio, SampleQueue, from_db, rms, silence
from backchat.errors import BackchatError
from backchat.meter.caller import clips
from backchat.meter.timeline import Span, Timeline

_HISS_RMS = from_db(-66)  # no microphone gives digital silence, and cancellers behave oddly on it
_NOISE_S = 300


@dataclass(frozen=True)
class Surroundings:
    echo_db: float | None = None  # from the loudspeaker to the microphone
    noise: Path | None = None  # a recording, looped
    snr_db: float = 15.0  # how far the speech is over that noise


@dataclass
class AgentReply:
    """What the agent's events say of one reply. They tell replies apart; they time nothing."""

    start_s: float  # where its audio begins
    ended: bool = False
    cancelled_s: float | None = None
    text: str = ""
    stalls: list[Span] = field(default_factory=list)


class Microphone:
    """What the agent hears: the caller's voice, the background, and its own echo."""

    def __init__(self, rate: int, surroundings: Surroundings) -> None:
        self.voice = SampleQueue()
        self._room = None if surroundings.echo_db is None else Room(rate, surroundings.echo_db)
        self._background = silence(7 * rate)
        if surroundings.noise:
            noise = resample(clips.read_opening(surroundings.noise, _NOISE_S)[0], clips.RATE, rate)
            if not rms(noise):
                raise BackchatError(f"{surroundings.noise} is silent, so it cannot be the noise")
            self._background = noise * np.float32(
                clips.SPEECH_RMS / from_db(surroundings.snr_db) / rms(noise)
            )
        hiss = np.random.default_rng(0).standard_normal(len(self._background), np.float32)
        self._background += hiss * np.float32(_HISS_RMS)
        self._position = 0

    def hear(self, played: Audio) -> Audio:
        """The next samples, as many as were played meanwhile."""
        places = np.arange(self._position, self._position + len(played))
        self._position = (self._position + len(played)) % len(self._background)
        heard = self.voice.pop_padded(len(played)) + self._background.take(places, mode="wrap")
        return heard + self._room.process(played) if self._room else heard


class Line(ABC):
    """It runs only inside `advance`, so keep calling that."""

    name: str
    rate: int
    replies: list[AgentReply]  # empty if the agent sends no events
    heard: list[tuple[float, str]]
    origin_s: float  # its zero on the monotonic clock
    late_s = 0.0  # the worst that this process has been held up since this was last reset

    @abstractmethod
    def advance(self, timeline: Timeline) -> tuple[Audio, Audio]:
        """Let about 100 ms pass. Returns what the agent's microphone heard, and what it played."""

    @abstractmethod
    def say(self, clip: clips.Clip) -> None:
        """Begin a clip, in place of whatever is left of the last."""

    @abstractmethod
    def said_at_s(self) -> float | None:
        """When that clip began, as soon as this is known."""

    @property
    @abstractmethod
    def replying(self) -> bool:
        """Whether more of a reply is known to be coming."""

    @abstractmethod
    def opening(self) -> Audio:
        """A sample of the agent's lane from before the call, to learn its noise floor from."""

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
