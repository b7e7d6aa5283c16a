"""The seam between a call and the protocol that its client speaks. A codec has no turn logic."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Protocol

from websockets.http11 import Request

from backchat.assistant import Engines
from backchat.conversation.conversation import Conversation
from backchat.devices.remote import RemoteDevice, RemoteLine
from backchat.session.events import Event, Observer
from backchat.session.options import ConversationOptions


@dataclass(frozen=True)
class CallParts:
    """What a codec works with."""

    request: Request
    options: ConversationOptions
    engines: Engines
    conversation: Conversation
    device: RemoteDevice
    send: Callable[[str | bytes], None]
    # Each counts seconds against a limit on the client's rate, and past the limit does not return.
    charge_audio: Callable[[float], None]
    charge_work: Callable[[float], None]
    observer: Observer  # the server's own
    is_over: Callable[[], bool]


class Codec(Protocol):
    """Only the server's event loop calls it."""

    async def receive(self, frame: str | bytes) -> None:
        """The next frame waits until this returns. It is cancelled when the call ends."""

    def observe(self, event: Event) -> None: ...

    def play(self, pcm: bytes) -> None:
        """Mono s16 at 24 kHz, in order with the events."""


@dataclass(frozen=True)
class WireProtocol:
    line: RemoteLine
    options: Callable[[Request, bool], ConversationOptions]  # given whether the caller is trusted
    open_codec: Callable[[CallParts], Awaitable[Codec]]
    most_frame_bytes: int
    most_audio_burst_s: float  # how much may come at once
