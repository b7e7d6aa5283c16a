"""A line to an `/api/live` or OpenAI Realtime server."""

import time
from contextlib import ExitStack
from typing import Any
from urllib.parse import urlsplit

import numpy as np
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.sync.client import ClientConnection, connect

from backchat.audio.resample import resample
from backchat.audio.samples import Audio, SampleQueue, silence
from backchat.errors import BackchatError
from backchat.meter.caller import clips
from backchat.meter.caller.dialects import AgentDialect, Message, open_dialect
from backchat.meter.caller.line import Line, Microphone, Surroundings
from backchat.meter.caller.loudspeaker import Loudspeaker
from backchat.meter.timeline import Timeline
from backchat.wire.hosts import QUIET

_BLOCKS_PER_S = 50
_BLOCKS_PER_ADVANCE = 5
_READY_S = 60  # a server may load its models on the first call
_MOST_MESSAGES = 500  # in one block, so that a flood cannot stop the microphone
_MOST_COMPLAINTS = 10  # a server may refuse every block


class SocketLine(Line):
    def __init__(
        self,
        url: str,
        surroundings: Surroundings | None = None,
        *,
        key: str | None = None,
        session: dict[str, Any] | None = None,
    ) -> None:
        """`key` is sent as a bearer token. `session` holds a Realtime server's settings."""
        self._open = ExitStack()
        self.name, self._socket = _dial(url, key, self._open)
        try:
            self._dialect = self._greet(session)
            self.rate = self._dialect.rates.to_agent
            self._microphone = Microphone(self.rate, surroundings or Surroundings())
        except BaseException:
            self.close()
            raise
        self._loudspeaker = Loudspeaker(self.name, *self._dialect.rates)
        self.replies, self.heard = self._loudspeaker.replies, self._loudspeaker.heard
        self._block = self.rate // _BLOCKS_PER_S
        self._sent = 0
        self._said_at_s: float | None = None
        self.origin_s = time.monotonic()

    @property
    def replying(self) -> bool:
        return self._loudspeaker.replying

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
        finally:
            del self._loudspeaker.complaints[_MOST_COMPLAINTS:]
            for complaint in self._loudspeaker.complaints:
                timeline.warn(f"The server reported an error: {complaint}")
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
            self._loudspeaker.now_s = max(time.monotonic() - self.origin_s, self._sent / self.rate)
            self._dialect.listen(message, self._loudspeaker)
        played = self._loudspeaker.take(self._block)
        mic = self._microphone.hear(played)
        self._dialect.speak(mic, played)
        self._sent += self._block
        self.late_s = max(self.late_s, time.monotonic() - due_s)
        return np.stack([mic, played])

    def _greet(self, session: dict[str, Any] | None) -> AgentDialect:
        until_s = time.monotonic() + _READY_S

        def receive() -> Message:
            if (left_s := until_s - time.monotonic()) <= 0:
                raise TimeoutError
            return self._socket.recv(left_s)

        try:
            return open_dialect(self.name, self._socket.send, receive, session)
        except TimeoutError:
            raise BackchatError(f"{self.name} did not say that it was ready in {_READY_S} s") from None
        except ConnectionClosed as closed:
            raise BackchatError(f"{self.name} hung up at once ({closed})") from None


def _dial(url: str, key: str | None, stack: ExitStack) -> tuple[str, ClientConnection]:
    """The address without its secrets, and the connection."""
    try:
        parts = urlsplit(url)
        if parts.scheme not in ("ws", "wss") or not parts.hostname or parts.port == 0:
            raise ValueError
    except ValueError:
        raise BackchatError("the address must be a WebSocket's, like ws://127.0.0.1:8927/api/live") from None
    name = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
    if key and not (key.isascii() and key.isprintable()):
        raise BackchatError("the key holds a character that no key has")
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    try:
        socket = stack.enter_context(
            connect(
                url,
                additional_headers=headers,
                compression=None,
                proxy=None,
                max_size=1 << 25,
                close_timeout=1,
                logger=QUIET,
            )
        )
    except InvalidStatus as error:
        status = error.response.status_code
        hint = " (name its key with --key-env, or add ?t=TOKEN to the address)" if status == 401 else ""
        raise BackchatError(f"{name} refused the call with HTTP {status}{hint}") from None
    except (OSError, WebSocketException) as error:
        raise BackchatError(f"cannot reach {name}: {getattr(error, 'strerror', None) or error}") from None
    return name, socket
