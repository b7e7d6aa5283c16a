"""A brain behind the little-gemma runner's Unix socket.

A connection is one conversation. The runner keeps the history itself, and nothing that it has been sent can
be taken back. So a chat sends only the new part of the open turn, and while the user is still talking, only
the part that is unlikely to change.
"""

import codecs
import math
import re
import select
import socket
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from backchat.audio.samples import HEARING_RATE, silence, to_pcm16
from backchat.brain.brain import BrainTraits, Chat, Message, Part, Picture, Piece, ReplyStats, Speech
from backchat.brain.parts import safe_audio, safe_parts
from backchat.brain.repeats import guarded
from backchat.errors import BackchatError
from backchat.wire.frame import Frame

# The markers that the runner writes into a reply: two that end it, a note when it reaches 1,024 tokens, and
# an escape for a byte that has no token.
_ENDS = (b"<turn|>", b"<eos>")
_CAP_NOTE = b" [SERVE_GEN cap]"
_BYTE_TOKEN = re.compile(rb"<0x([0-9A-F]{2})>")
_MARKERS = [*_ENDS, _CAP_NOTE, *(b"<0x%02X>" % byte for byte in range(256))]
_MARKER_STARTS = {marker[:size] for marker in _MARKERS for size in range(1, len(marker))}
_END = re.compile(b"|".join(map(re.escape, _ENDS)))

_BARGE = b"\x02"
# The runner starts on a turn's text only once it has this much, so sending less early would gain nothing.
_LEAST_PREFILL_BYTES = 256
# To keep memory within 400 MB, since sending them takes four times their size.
_MOST_PICTURE_BYTES = 62_000_000
# The runner hangs up at a longer text or sound.
_MOST_TEXT_BYTES = 4096
_MOST_SOUND_SAMPLES = 30 * HEARING_RATE
_AUDIO_TOKEN_SAMPLES = 640
_HANDOVER_S = 2  # for a conversation that has just ended to hang up
_POLL_S = 0.005
_LONGEST_SILENCE_S = 120  # a long video takes a while to prefill
# A word with the spaces before it. Text with no spaces is cut so that it fits in a frame even at four bytes a
# letter.
_WORD = re.compile(r" {0,24}[^ ]{1,1000}| {1,24}")


class RunnerBrain:
    def __init__(self, path: Path, context_tokens: int) -> None:
        if not path.is_socket():
            raise BackchatError(f"--llm-url: there is no socket at {path}; start the runner first")
        self._path = path
        # The runner serves one connection, and leaves any other waiting with no answer.
        self._in_use = threading.Lock()
        self.traits = BrainTraits(
            f"the runner at {path}",
            context_tokens,
            hears=True,
            sees=True,
            prefills=True,
            has_own_prompt=True,
            places=1,
            least_picture_tokens=0,
            most_picture_bytes=_MOST_PICTURE_BYTES,
        )

    def chat(self) -> Chat:
        return guarded(RunnerChat(self._path, self._in_use), self.traits)

    def close(self) -> None:
        """Each chat holds its own connection."""


class RunnerChat:
    def __init__(self, path: Path, in_use: threading.Lock) -> None:
        self._path = path
        self._in_use = in_use
        self._link: _Link | None = None

    def prefill(self, messages: Sequence[Message], cancelled: Callable[[], bool]) -> None:
        with self._linked(messages, cancelled) as link:
            turn = link.settled_turn_of(messages)
            frames = _frames(link.unsent(turn))
            if frames and not cancelled():
                link.add(turn, frames)
            link.pump(cancelled)

    def reply(
        self, messages: Sequence[Message], on_text: Callable[[Piece], None], cancelled: Callable[[], bool]
    ) -> ReplyStats:
        with self._linked(messages, cancelled) as link:
            if cancelled():
                return ReplyStats()
            turn = link.turn_of(messages)
            rest = link.unsent(turn)
            line = str(rest.pop()) if rest and isinstance(rest[-1], str) else ""
            link.add(turn, _frames(rest))
            link.close_turn(line)
            try:
                link.pump(cancelled, on_text)
            finally:
                link.barge()
        return ReplyStats(hit_limit=link.hit_limit)

    def close(self) -> None:
        if self._link:
            self._link.socket.close()
            self._in_use.release()
        self._link = None

    @contextmanager
    def _linked(self, messages: Sequence[Message], cancelled: Callable[[], bool]) -> Iterator["_Link"]:
        forgotten = not any(message.role == "assistant" for message in messages)
        try:
            if self._link and forgotten and self._link.turns_closed:
                self.close()
            if self._link and self._link.has_hung_up():
                self.close()
            self._link = self._link or self._connect()
            self._link.pump(cancelled)  # the end of a reply that was cut
            yield self._link
        except OSError as error:
            cause = error.strerror or str(error)
            if self._link and isinstance(error, ConnectionError):
                cause = self._link.why_it_hung_up()
            self.close()
            raise BackchatError(f"the runner at {self._path} failed: {cause}") from None

    def _connect(self) -> "_Link":
        if not self._in_use.acquire(timeout=_HANDOVER_S):
            raise BackchatError(
                f"the runner at {self._path} holds one conversation at a time, and has another"
            )
        try:
            return _Link(self._path)
        except OSError:
            self._in_use.release()
            raise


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
        self.turns_closed = 0
        self.hit_limit = False  # in the latest reply
        self._told: list[Part] = []  # the part of the open turn that has been sent
        self._guessed: list[Part] = []  # the open turn as the latest prefill had it
        self._outbox = bytearray()
        self._replying = False
        self._turn_has_media = False
        self._reply_has_begun = False
        self._held = b""  # received, but perhaps the start of a marker
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")

    def turn_of(self, messages: Sequence[Message]) -> list[Part]:
        """The open turn as words and media.

        The protocol has no system role, so the prompt opens the first turn.
        """
        parts = [*messages[-1].parts] if messages and messages[-1].role == "user" else []
        if not self.turns_closed and messages and messages[0].role == "system":
            parts = [*messages[0].parts, "\n\n ", *parts]
        pieces = (_WORD.findall(part) if isinstance(part, str) else [part] for part in safe_parts(parts))
        return [piece for group in pieces for piece in group]

    def settled_turn_of(self, messages: Sequence[Message]) -> list[Part]:
        """The start of the open turn that is safe to send, and worth sending, while the user still talks.

        The system prompt, sounds and pictures never change. Words count once two prefills agree on them.
        """
        turn = self.turn_of(messages)
        earlier, self._guessed = self._guessed, turn
        prompt = self.turn_of([message for message in messages[:1] if message.role == "system"])
        media_ends = [index + 1 for index, piece in enumerate(turn) if not isinstance(piece, str)]
        certain = max(0, len(prompt) - 1, *media_ends)
        agreed = _agreement(earlier, turn[:-1])  # text is split only at spaces, and the last word may grow
        new_words = turn[max(certain, len(self._told)) : agreed]
        is_worth_sending = len("".join(map(str, new_words)).encode()) >= _LEAST_PREFILL_BYTES
        return turn[:agreed] if is_worth_sending else turn[:certain]

    def unsent(self, turn: list[Part]) -> list[Part]:
        """The turn from its first word that has not been sent. A change of punctuation or case is ignored."""
        same = _agreement(self._told, turn)
        rest = turn[same:]
        if rest and same < len(self._told) and isinstance(rest[0], str):
            rest[0] = " " + rest[0].lstrip(" ")
        return rest

    def add(self, turn: list[Part], frames: list[Frame]) -> None:
        self._outbox += b"".join(frame.encode() for frame in frames)
        self._told = turn
        self._turn_has_media = not all(isinstance(piece, str) for piece in turn)
        self._reply_has_begun = False

    def close_turn(self, line: str) -> None:
        self._outbox += line.replace("\n", " ").encode() + b"\n"
        self._told = []
        self._guessed = []
        self.hit_limit = False
        self._replying = True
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

    def why_it_hung_up(self) -> str:
        """A likely reason for the hang-up. The runner gives none, so this guesses from its known causes."""
        if self._reply_has_begun:
            return "it hung up in the middle of a reply"
        if self._turn_has_media:
            return "it hung up; pictures and sounds need its -mm, and on E2B and E4B sounds need LG_GEMMA4A=1"
        return "it hung up, as it does when its context is full"

    def pump(self, cancelled: Callable[[], bool], on_text: Callable[[str], None] | None = None) -> None:
        """Send and receive, until everything has been sent and any reply has ended."""
        deadline = time.monotonic() + _LONGEST_SILENCE_S
        while (self._outbox or self._replying) and not cancelled():
            readers = [self.socket] if self._replying else []
            writers = [self.socket] if self._outbox else []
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
            raise ConnectionError
        self._reply_has_begun = True
        raw, *after_end = _END.split(self._held + data, maxsplit=1)
        self._replying = not after_end
        self._held = _unfinished_marker(raw) if self._replying else b""
        if _CAP_NOTE in raw:
            self.hit_limit = True
        raw = raw.removesuffix(self._held).replace(_CAP_NOTE, b"")
        raw = _BYTE_TOKEN.sub(lambda token: bytes([int(token[1], 16)]), raw)
        return self._decoder.decode(raw, final=not self._replying)


def _unfinished_marker(raw: bytes) -> bytes:
    endings = (raw[-size:] for size in range(len(_CAP_NOTE), 0, -1))
    return next((ending for ending in endings if ending in _MARKER_STARTS), b"")


def _agreement(first: Sequence[Part], second: Sequence[Part]) -> int:
    """How many pieces they begin with in common."""
    for index, (one, other) in enumerate(zip(first, second, strict=False)):
        if _gist(one) != _gist(other):
            return index
    return min(len(first), len(second))


def _gist(piece: Part) -> Part:
    return re.sub(r"\W", "", piece).casefold() if isinstance(piece, str) else piece


def _frames(pieces: Sequence[Part]) -> list[Frame]:
    """Neighbouring words share a frame for as long as they fit."""
    frames: list[Frame] = []
    for piece in pieces:
        if isinstance(piece, str):
            text = piece.encode()
            if frames and frames[-1].kind == "T" and len(frames[-1].payload) + len(text) <= _MOST_TEXT_BYTES:
                text = frames.pop().payload + text
            frames.append(Frame("T", text))
        elif isinstance(piece, Picture):
            frames.append(Frame("I", piece.rgb.tobytes(), w=piece.rgb.shape[1], h=piece.rgb.shape[0]))
        elif isinstance(piece, Speech):
            frames += _sound_frames(piece)
    return frames


def _sound_frames(speech: Speech) -> Iterator[Frame]:
    audio = safe_audio(speech)
    for clip in np.array_split(audio, math.ceil(len(audio) / _MOST_SOUND_SAMPLES)):
        padding = silence(-len(clip) % _AUDIO_TOKEN_SAMPLES)
        yield Frame("A", to_pcm16(np.concatenate([clip, padding])))
