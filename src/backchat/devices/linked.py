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
from backchat.devices.device import Block, Input, Stalled
from backchat.devices.playout import Playout
from backchat.errors import BackchatError
from backchat.wire.frame import Frame

_RETRY_S = 0.25
_SLOW_RETRY_S = 2.0
_QUICK_RETRIES = 40  # a device that is only being plugged in again is back within ten seconds
_MAX_UNREAD = 6000  # about a minute of frames; beyond it the link is dropped until the caller reads again


class Link(Protocol):
    playout: Playout

    def receive(self) -> Iterator[list[Frame]]:
        """Yield frames as they come. When they stop, raise `BackchatError` with the reason."""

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
        self._link: L | None = None  # the link whose frames `read` is working through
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
