"""A line to an `/api/live` server. Audio sounds the moment it arrives, with no jitter buffer."""

import json
import time
from contextlib import ExitStack
from urllib.parse import urlsplit

import numpy as np
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.sync.client import ClientConnection, connect

from backchat.audio.resample import Resampler, resample
from backchat.audio.samples import Audio, SampleQueue, from_pcm16, silence, to_pcm16
from backchat.errors import BackchatError
from backchat.meter.caller import clips
from backchat.meter.caller.line import Line, Microphone, Reply, Surroundings
from backchat.meter.timeline import Span, Timeline
from backchat.wire.hosts import QUIET

_BLOCKS_PER_S = 50
_BLOCKS_PER_ADVANCE = 5
_READY_S = 60  # a server may load its models on the first call
_MOST_QUEUED_S = 600
_MOST_MESSAGES = 500  # in one block, so that a flood cannot stop the microphone
_STALL_S = 0.005  # a shorter hole is the network's jitter, which any real player would absorb


class SocketLine(Line):
    def __init__(self, url: str, surroundings: Surroundings | None = None) -> None:
        self._open = ExitStack()
        self.name, self._socket = _dial(url, self._open)
        try:
            self.rate, out_rate, self._channels = self._await_ready()
            self._microphone = Microphone(self.rate, surroundings or Surroundings())
        except BaseException:
            self.close()
            raise
        self._resampler = None if out_rate == self.rate else Resampler(out_rate, self.rate)
        self.replies, self.heard = [], []
        self._block = self.rate // _BLOCKS_PER_S
        self._speaker = bytearray()  # 16-bit samples still to be played, from `_sent` on
        self._sent = self._played_until = 0
        self._said_at_s: float | None = None
        self._reply_has_audio = False
        self.origin_s = time.monotonic()

    @property
    def replying(self) -> bool:
        return bool(self._speaker) or (bool(self.replies) and not self.replies[-1].ended)

    def opening(self) -> Audio:
        return silence(self.rate)

    def say(self, clip: clips.Clip) -> None:
        self._microphone.voice = SampleQueue()
        self._microphone.voice.push(resample(clip.audio, clips.RATE, self.rate))
        self._said_at_s = self._sent / self.rate

    def said_at_s(self) -> float | None:
        return self._said_at_s

    def advance(self, timeline: Timeline) -> tuple[Audio, Audio]:
        try:
            blocks = [self._run_block() for _ in range(_BLOCKS_PER_ADVANCE)]
        except ConnectionClosed as closed:
            reason = closed.rcvd and closed.rcvd.reason
            raise BackchatError(f"{self.name} hung up" + (f": {reason!r}" if reason else "")) from None
        mic, played = np.concatenate(blocks, axis=1)
        return mic, played

    def close(self) -> None:
        self._open.close()

    def _run_block(self) -> Audio:
        """A block is sent once its last sample has passed, as a sound card would deliver it."""
        due_s = self.origin_s + (self._sent + self._block) / self.rate
        for _ in range(_MOST_MESSAGES):
            try:
                message = self._socket.recv(max(0, due_s - time.monotonic()))
            except TimeoutError:
                break
            now = max(0, round((time.monotonic() - self.origin_s) * self.rate) - self._sent)
            if isinstance(message, bytes):
                self._on_audio(message, now)
            else:
                self._on_event(message, now)
        size = 2 * self._block
        played = from_pcm16(bytes(self._speaker[:size]).ljust(size, b"\0"))
        del self._speaker[:size]
        lanes = np.stack([self._microphone.hear(played), played])
        self._socket.send(to_pcm16(lanes[: self._channels].T))
        self._sent += self._block
        self.late_s = max(self.late_s, time.monotonic() - due_s)
        return lanes

    def _on_audio(self, pcm: bytes, now: int) -> None:
        if len(pcm) % 2:
            raise BackchatError(f"{self.name} sent audio that is not 16-bit samples")
        queued = len(self._speaker) // 2
        if queued > _MOST_QUEUED_S * self.rate:
            raise BackchatError(f"{self.name} sent more than {_MOST_QUEUED_S} s of audio at once")
        if self._reply_has_audio:
            self.replies[-1].stalls += self._stall(now)
        self._speaker += bytes(2 * max(0, now - queued))
        self._speaker += to_pcm16(self._resampler.process(from_pcm16(pcm))) if self._resampler else pcm
        self._played_until = self._sent + len(self._speaker) // 2
        self._reply_has_audio = bool(self.replies) and not self.replies[-1].ended

    def _stall(self, now: int) -> list[Span]:
        dry = Span(self._played_until / self.rate, (self._sent + now) / self.rate)
        return [dry] if dry.length_s > _STALL_S else []

    def _on_event(self, text: str, now: int) -> None:
        event = _parse(text)
        kind, words, now_s = event.get("t"), str(event.get("s", "")), (self._sent + now) / self.rate
        if kind == "start":
            self.replies.append(Reply(max(now_s, (self._sent + len(self._speaker) // 2) / self.rate)))
            self._reply_has_audio = False
        elif kind == "heard":
            self.heard.append((now_s, words))
        elif kind == "txt" and self.replies:
            self.replies[-1].text += words
        elif kind == "end":
            if event.get("cancelled"):
                del self._speaker[2 * now :]
            if self.replies:
                self.replies[-1].ended = True
                self.replies[-1].cancelled_s = now_s if event.get("cancelled") else None
            self._reply_has_audio = False

    def _await_ready(self) -> tuple[int, int, int]:
        try:
            ready = _parse(self._socket.recv(_READY_S))
        except TimeoutError:
            raise BackchatError(f"{self.name} did not say that it was ready in {_READY_S} s") from None
        except ConnectionClosed as closed:
            raise BackchatError(f"{self.name} hung up at once ({closed})") from None
        match ready:
            case {
                "t": "ready",
                "in_rate": int(in_rate),
                "out_rate": int(out_rate),
                "channels": 1 | 2 as channels,
            }:
                if 8000 <= min(in_rate, out_rate) <= max(in_rate, out_rate) <= 192_000:
                    return in_rate, out_rate, channels
        raise BackchatError(f"{self.name} is not an /api/live server: it did not begin with a usable `ready`")


def _parse(message: str | bytes) -> dict[str, object]:
    try:
        event = json.loads(message)
    except (ValueError, RecursionError):
        return {}
    return event if isinstance(event, dict) else {}


def _dial(url: str, stack: ExitStack) -> tuple[str, ClientConnection]:
    """The address without its secrets, and the connection."""
    try:
        parts = urlsplit(url)
        if parts.scheme not in ("ws", "wss") or not parts.hostname or parts.port == 0:
            raise ValueError
    except ValueError:
        raise BackchatError("the address must be a WebSocket's, like ws://127.0.0.1:8927/api/live") from None
    name = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
    try:
        socket = stack.enter_context(
            connect(url, compression=None, proxy=None, max_size=1 << 25, close_timeout=1, logger=QUIET)
        )
    except InvalidStatus as error:
        status = error.response.status_code
        hint = " (add ?t=TOKEN to the address)" if status == 401 else ""
        raise BackchatError(f"{name} refused the call with HTTP {status}{hint}") from None
    except (OSError, WebSocketException) as error:
        raise BackchatError(f"cannot reach {name}: {getattr(error, 'strerror', None) or error}") from None
    return name, socket
