"""Shares a brain's few places between any number of conversations.

A chat is given the whole conversation each time, so a place holds only a cache. A conversation keeps one
until another needs it, and then loses nothing but the time to read its history again.
"""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from backchat.brain.brain import Brain, Chat, Message, Piece, ReplyStats

_STILL_TALKING_S = 2.0  # keeps two people who talk at once from taking one place back and forth at every word
_POLL_S = 0.05


class Places:
    """Any thread may use it."""

    def __init__(self) -> None:
        self.changed = threading.Condition()
        self.holders: list[BorrowedChat] = []


class BorrowedChat:
    """A `Chat` that takes a place only when it needs one."""

    def __init__(self, brain: Brain, places: Places) -> None:
        self._brain = brain
        self._places = places
        self._chat: Chat | None = None
        self._idle_since: float | None = None  # None while it is in a call

    def get_ready(self, messages: Sequence[Message], cancelled: Callable[[], bool]) -> None:
        """Prefill while nobody talks, but only if that takes no place from another conversation."""
        self._prefill(messages, cancelled, float("inf"))

    def prefill(self, messages: Sequence[Message], cancelled: Callable[[], bool]) -> None:
        self._prefill(messages, cancelled, _STILL_TALKING_S)

    def reply(
        self, messages: Sequence[Message], on_text: Callable[[Piece], None], cancelled: Callable[[], bool]
    ) -> ReplyStats:
        """If every place is busy writing a reply, wait for one."""
        while not cancelled():
            with self._place(least_idle_s=0) as chat:
                if chat:
                    return chat.reply(messages, on_text, cancelled)
            on_text("")  # a sign of life
            with self._places.changed:
                self._places.changed.wait(_POLL_S)
        return ReplyStats()

    def close(self) -> None:
        with self._places.changed:
            chat, self._chat, self._idle_since = self._chat, None, None
        try:
            if chat:
                chat.close()
        finally:
            self._rest()

    def _prefill(
        self, messages: Sequence[Message], cancelled: Callable[[], bool], least_idle_s: float
    ) -> None:
        with self._place(least_idle_s) as chat:
            if chat:
                chat.prefill(messages, cancelled)

    @contextmanager
    def _place(self, least_idle_s: float) -> Iterator[Chat | None]:
        """The chat in its own place, a free one, or one idle for `least_idle_s`. None if there is none."""
        with self._places.changed:
            has_place, taken = self._claim(least_idle_s)
        try:
            if taken:
                taken.close()  # so that nothing of the other conversation is left
            if has_place and not self._chat:
                self._chat = self._brain.chat()
            yield self._chat
        finally:
            self._rest()

    def _claim(self, least_idle_s: float) -> tuple[bool, Chat | None]:
        """Whether it has a place now, and the chat that it has taken the place from."""
        holders, most = self._places.holders, self._brain.traits.places
        self._idle_since, taken = None, None
        if self in holders:
            return True, None
        if most and len(holders) >= most:
            longest_idle = max(holders, key=BorrowedChat._idle_s)
            if longest_idle._idle_s() < least_idle_s:
                return False, None
            holders.remove(longest_idle)
            taken, longest_idle._chat = longest_idle._chat, None
        holders.append(self)
        return True, taken

    def _idle_s(self) -> float:
        """Negative while it is in a call."""
        return -1 if self._idle_since is None else time.monotonic() - self._idle_since

    def _rest(self) -> None:
        with self._places.changed:
            self._idle_since = time.monotonic()
            if not self._chat and self in self._places.holders:
                self._places.holders.remove(self)
            self._places.changed.notify_all()
