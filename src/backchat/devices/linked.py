"""What the sound card and the audio service have in common: the sound is in another process.

Frames come from it over a link, which is made again whenever it breaks.
"""

import threading
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Generic, Protocol, TypeVar

from backchat.audio.samples import Audio
from backchat.devices.device import IDLE_REST_S, UNREAD_WHILE_IDLE, Block, Input, Stalled
from backchat.errors import BackchatError
from backchat.wire.frame import Frame

_RETRY_S = 0.25
_SLOW_RETRY_S = 2.0
_QUICK_RETRIES = 40  # a device that is only being plugged in again is back within ten seconds
_MAX_UNREAD = 6000  # a minute; past it the link is dropped until the caller reads again
_LEAD_STEP_S = 0.02
_MAX_EXTRA_LEAD_S = 0.08  # beyond this an interruption would feel ignored, which is worse than a gap
_LEAD_DECAY = 0.001  # of what is played: one step wears off in 20 s of sound


class Playout:
    """The account of one link's playback, in samples. It queues further ahead after running dry."""

    def __init__(self, rate: int, lead_s: float) -> None:
        self.dropouts = 0
        self._rate, self._lead_s, self._extra_s = rate, lead_s, 0.0
        self._given = self._taken = self._sounded = 0
        self._dry = True
        self._was_supplied = self._starved = False

    def queued(self) -> int:
        return self._given - self._taken

    def room(self) -> int:
        return max(0, round((self._lead_s + self._extra_s) * self._rate) - self.queued())

    def unplayed(self) -> int:
        return self._given - self._sounded

    def looking(self) -> None:
        """The caller is about to see the reports that came while it was away."""
        self._was_supplied = self.queued() >= self._lead_s * self._rate / 2
        self._starved = False

    def report(self, taken: int, sounded: int, dry: bool) -> None:
        """How much the speaker has taken and sounded so far, and whether it has just gone short."""
        took = taken > self._taken
        self._starved |= dry and (took or not self._dry) and self._was_supplied
        self._taken, self._sounded, self._dry = taken, sounded, dry

    def give(self, samples: int) -> None:
        # A queue that was left full, emptied unseen and is now refilled was a gap, not a sound's end.
        if self._starved:
            self._starved = False
            self.dropouts += 1
            self._extra_s = min(self._extra_s + _LEAD_STEP_S, _MAX_EXTRA_LEAD_S)
        self._extra_s = max(0.0, self._extra_s - _LEAD_DECAY * samples / self._rate)
        self._given += samples


class Link(Protocol):
    playout: Playout

    def receive(self) -> Iterator[list[Frame]]:
        """Frames as they come, until it raises `BackchatError` with why they stopped."""

    def digest(self, frames: list[Frame]) -> Block | None:
        """Report to `playout`, and return the sound in these frames."""

    def send(self, audio: Audio) -> None: ...

    def dropouts(self) -> int: ...

    def interrupt(self) -> None:
        """From any thread, make `receive` end."""

    def close(self) -> None: ...


L = TypeVar("L", bound=Link)


class LinkedDevice(ABC, Generic[L]):
    """A `Device`, given a way to connect. One thread listens; the caller's thread does all the rest."""

    def __init__(self) -> None:
        self._link: L | None = None  # the one that `read` has got up to
        self._newest: L | None = None
        self._inbox: deque[tuple[L, list[Frame] | Stalled]] = deque()
        self._past_dropouts = 0
        self._stalled = False
        self._closing = threading.Event()
        self._listener: threading.Thread | None = None

    @abstractmethod
    def _connect(self, away_s: float | None) -> L:
        """Raises `BackchatError`. `away_s` is how long the last link has been broken, if there was one."""

    def open(self, wake: Callable[[], None]) -> None:
        self._link = self._newest = self._connect(None)
        self._listener = threading.Thread(target=self._listen, args=(self._link, wake), daemon=True)
        self._listener.start()

    def read(self) -> list[Input]:
        if self._link:
            self._link.playout.looking()
        inputs: list[Input] = []
        frames: list[Frame] = []
        for remaining in reversed(range(len(self._inbox))):
            self._link, news = self._inbox.popleft()
            frames += news if isinstance(news, list) else []
            if isinstance(news, Stalled) or not remaining:
                if block := self._link.digest(frames):
                    inputs.append(block)
                    self._stalled = False
                frames = []
            if isinstance(news, Stalled):
                self._past_dropouts, self._link = self.dropouts(), None
                inputs += [] if self._stalled else [news]
                self._stalled = True
        return inputs

    def room(self) -> int:
        return self._link.playout.room() if self._link else 0

    def play(self, audio: Audio) -> None:
        if self._link and len(audio):
            self._link.playout.give(len(audio))
            with suppress(OSError, ValueError):  # the link is broken or closed, and `read` will say so
                self._link.send(audio)

    def queued(self) -> int:
        """How many of the unplayed samples the speaker has yet to take."""
        return self._link.playout.queued() if self._link else 0

    def unplayed(self) -> int:
        return self._link.playout.unplayed() if self._link else 0

    def dropouts(self) -> int:
        return self._past_dropouts + (
            self._link.dropouts() + self._link.playout.dropouts if self._link else 0
        )

    def close(self) -> None:
        self._closing.set()
        if self._newest and self._listener:
            self._newest.interrupt()
            self._listener.join()

    def _listen(self, link: L | None, wake: Callable[[], None]) -> None:
        while link:
            try:
                for frames in link.receive():
                    if self._closing.is_set():
                        break
                    if len(self._inbox) >= _MAX_UNREAD:
                        raise BackchatError("the microphone was left unread for too long")
                    self._inbox.append((link, frames))
                    wake()
                    if len(self._inbox) >= UNREAD_WHILE_IDLE and not link.playout.unplayed():
                        self._closing.wait(IDLE_REST_S)
            except BackchatError as error:
                if not self._closing.is_set():
                    self._inbox.append((link, Stalled(str(error))))
                    wake()
            finally:
                link.close()
            link = self._newest = self._reconnect()

    def _reconnect(self) -> L | None:
        attempts, broken_at = 0, time.monotonic()
        while not self._closing.wait(_RETRY_S if attempts < _QUICK_RETRIES else _SLOW_RETRY_S):
            attempts += 1
            with suppress(BackchatError, OSError):
                if len(self._inbox) < _MAX_UNREAD:
                    return self._connect(time.monotonic() - broken_at)
        return None
