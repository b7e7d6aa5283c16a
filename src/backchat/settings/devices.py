"""Settings of where the sound comes from."""

from dataclasses import dataclass
from pathlib import Path

from backchat.settings.declare import setting


@dataclass(frozen=True)
class Dev:
    """The device"""

    in_: str | None = setting(None, "the microphone, by part of its name", metavar="NAME")
    out: str | None = setting(None, "the speaker, by part of its name", metavar="NAME")
    list: bool = setting(False, "list the sound devices and exit")
    remote: bool = setting(False, "serve /api/live instead of opening the sound card")
    stdin: bool = setting(False, "read mono 16 kHz s16 from standard input as the microphone")
    service: Path | None = setting(None, "use the audio service at this socket")
    room: str | None = setting(
        None, "the name of the sound card's room; --home-area if unset", metavar="NAME"
    )


@dataclass(frozen=True)
class Web:
    """The socket (with --dev-remote)"""

    host: str = setting("127.0.0.1", "the address to listen on", metavar="HOST")
    port: int = setting(8927, "the port; 0 picks a free one", within=(0, 65535))
    token: str | None = setting(None, "require ?t=TOKEN; made for you beyond loopback", secret=True)
    idle_s: float = setting(0, "hang up on a client that has been silent this long; 0 never does")
    sessions: int = setting(1, "conversations at once, not counting rooms", within=(1, 64))
    rooms: int = setting(16, "the most rooms that the household may have, and strangers too", within=(0, 256))
    mic: bool = setting(False, "also listen on this machine's own sound card")
