"""A brain behind the little-gemma runner's Unix socket.

A connection is one conversation, which the runner keeps and from which nothing can be taken back. So of
the messages that a chat is given, it sends only what the open turn has gained.
"""

import codecs
import re
import select
import socket
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import groupby
from pathlib import Path

import numpy as np

from backchat.audio.samples import silence, to_pcm16
from backchat.brain.brain import BrainTraits, Message, Part, Picture, ReplyStats, Speech
from backchat.brain.parts import safe_audio, safe_parts
from backchat.errors import BackchatError
from backchat.wire.frame import Frame

_END = "<turn|>"
_BARGE = b"\x02"
_MOST_FRAMES = 256  # in one turn
_MOST_PREFILL_FRAMES = 200  # the rest are kept for closing the turn
_AUDIO_TOKEN_SAMPLES = 640
_POLL_S = 0.005
_LONGEST_SILENCE_S = 120  # a long video takes a while to prefill
_WORD = re.compile(r" *[^ ]+| +")


class RunnerBrain:
    def __init__(self, path: Path, context_tokens: int) -> None:
        if not path.is_socket():
            raise BackchatError(f"--llm-url: there is no socket at {path}; start the runner first")
        self._path = path
        self.traits = BrainTraits(
            f"the runner at {path}", context_tokens, hears=True, sees=True, prefills=True, append_only=True
        )

    def chat(self) -> "RunnerChat":
        return RunnerChat(self._path)

    def close(self) -> None:
        """Each chat holds its own connection."""


class RunnerChat:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._link: _Link | None = None

    def prefill(self, messages: Sequence[Message], cancelled: Callable[[], bool]) -> None:
        with self._linked(messages, cancelled) as link:
            turn = link.turn_of(messages)
            if turn and isinstance(turn[-1], str):
                turn.pop()  # text is split only at spaces, and the last word may yet grow
            frames = _frames(link.unsent(turn))
            if frames and not cancelled() and link.frames_sent + len(frames) <= _MOST_PREFILL_FRAMES:
                link.add(turn, frames)
            link.pump(cancelled)

    def reply(
        self, messages: Sequence[Message], on_text: Callable[[str], None], cancelled: Callable[[], bool]
    ) -> ReplyStats:
        with self._linked(messages, cancelled) as link:
            if cancelled():
                return ReplyStats()
            turn = link.turn_of(messages)
            rest = link.unsent(turn)
            line = str(rest.pop()) if rest and isinstance(rest[-1], str) else ""
            frames = _frames(rest)
            if link.frames_sent + len(frames) > _MOST_FRAMES:
                raise BackchatError(f"the runner takes at most {_MOST_FRAMES} pictures and sounds in a turn")
            link.add(turn, frames)
            link.close_turn(line)
            try:
                link.pump(cancelled, on_text)
            finally:
                link.barge()
        return ReplyStats()

    def close(self) -> None:
        if self._link:
            self._link.socket.close()
        self._link = None

    @contextmanager
    def _linked(self, messages: Sequence[Message], cancelled: Callable[[], bool]) -> Iterator["_Link"]:
        forgotten = not any(message.role == "assistant" for message in messages)
        try:
            if self._link and ((forgotten and self._link.turns_closed) or self._link.has_hung_up()):
                self.close()
            self._link = self._link or _Link(self._path)
            self._link.pump(cancelled)  # the end of a reply that was cut
            yield self._link
        except OSError as error:
            self.close()
            raise BackchatError(f"the runner at {self._path} failed: {error.strerror or error}") from None


class _Link:
    """One connection, and what the runner has been told on it."""

    def __init__(self, path: Path) -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        try:
            self.socket.settimeout(1)
            self.socket.connect(str(path))
        except OSError:
            self.socket.close()
            raise
        self.socket.setblocking(False)
        self.turns_closed = self.frames_sent = 0
        self._told: list[Part] = []  # of the open turn
        self._outbox = bytearray()
        self._replying = False
        self._held = ""  # received, but perhaps the start of the end marker
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")

    def turn_of(self, messages: Sequence[Message]) -> list[Part]:
        """The open turn in words and media. The wire has no system role, so that opens the first turn."""
        parts = [*messages[-1].parts] if messages and messages[-1].role == "user" else []
        if not self.turns_closed and messages and messages[0].role == "system":
            parts = [*messages[0].parts, "\n\n ", *parts]
        pieces = (_WORD.findall(part) if isinstance(part, str) else [part] for part in safe_parts(parts))
        return [piece for group in pieces for piece in group]

    def unsent(self, turn: list[Part]) -> list[Part]:
        """From the first word that really differs: a changed comma is not worth saying it all again."""
        for index, (told, new) in enumerate(zip(self._told, turn, strict=False)):
            if _gist(told) != _gist(new):
                return [" " + new.lstrip(" ") if isinstance(new, str) else new, *turn[index + 1 :]]
        return turn[len(self._told) :]

    def add(self, turn: list[Part], frames: list[Frame]) -> None:
        self._outbox += b"".join(frame.encode() for frame in frames)
        self._told = turn
        self.frames_sent += len(frames)

    def close_turn(self, line: str) -> None:
        self._outbox += line.replace("\n", " ").encode() + b"\n"
        self._told, self.frames_sent, self._replying = [], 0, True
        self.turns_closed += 1

    def barge(self) -> None:
        """Stop a reply that is still coming. Its remainder is discarded by the next `pump`."""
        if self._replying:
            self._outbox += _BARGE
            with suppress(OSError):  # its buffer is full or it has gone, which the next call finds
                del self._outbox[: self.socket.send(self._outbox)]

    def has_hung_up(self) -> bool:
        try:
            return not self.socket.recv(1, socket.MSG_PEEK)
        except OSError as error:
            return not isinstance(error, BlockingIOError)

    def pump(self, cancelled: Callable[[], bool], on_text: Callable[[str], None] | None = None) -> None:
        """Until everything is sent and any reply has ended."""
        deadline = time.monotonic() + _LONGEST_SILENCE_S
        while (self._outbox or self._replying) and not cancelled():
            readers, writers = [self.socket] * self._replying, [self.socket] * bool(self._outbox)
            readable, writable, _ = select.select(readers, writers, [], _POLL_S)
            if writable:
                del self._outbox[: self.socket.send(self._outbox)]
            if readable and (text := self._receive()) and on_text:
                on_text(text)
            if readable or writable:
                deadline = time.monotonic() + _LONGEST_SILENCE_S
            elif time.monotonic() > deadline:
                raise TimeoutError("it has stopped answering")

    def _receive(self) -> str:
        if not (data := self.socket.recv(65536)):
            raise ConnectionError("it hung up in the middle of a reply")
        text, end, _ = (self._held + self._decoder.decode(data)).partition(_END)
        self._replying = not end
        held = 0 if end else max(size for size in range(len(_END)) if text.endswith(_END[:size]))
        self._held = text[len(text) - held :]
        return text[: len(text) - held]


def _gist(piece: Part) -> Part:
    return re.sub(r"\W", "", piece).casefold() if isinstance(piece, str) else piece


def _frames(pieces: Sequence[Part]) -> list[Frame]:
    frames = []
    for is_text, run in groupby(pieces, lambda piece: isinstance(piece, str)):
        if is_text:
            frames.append(Frame("T", "".join(map(str, run)).encode()))
        else:
            frames += [_media_frame(piece) for piece in run if not isinstance(piece, str)]
    return frames


def _media_frame(part: Speech | Picture) -> Frame:
    if isinstance(part, Picture):
        return Frame("I", part.rgb.tobytes(), w=part.rgb.shape[1], h=part.rgb.shape[0])
    audio = safe_audio(part)
    return Frame("A", to_pcm16(np.concatenate([audio, silence(-len(audio) % _AUDIO_TOKEN_SAMPLES)])))
