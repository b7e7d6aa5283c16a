"""What the sound card's driver process is asked, and what it answers.

The driver takes a `DriverRequest` as its argument, plays the mono float32 on its standard input, and writes:

    L  JSON: every `SoundDevice`
    O  JSON: an `Opened` for each role
    M  STAMP, then interleaved float32 from the microphone
    S  STAMP, then the mono float32 just handed to the speaker
    E  why it is exiting; `w` is 1 if there is no sound card at all
"""

import struct
from dataclasses import dataclass, field
from typing import Literal

from backchat.errors import BackchatError

STAMP = struct.Struct("<dI")  # when the callback ran; how many of its samples came from the queue
SPEAKER_BUFFER_MS = 40  # covers the driver being scheduled late, plus one period

Role = Literal["microphone", "speaker"]


class NoSoundCard(BackchatError):
    """There is no real microphone or speaker."""


@dataclass(frozen=True)
class SoundDevice:
    role: Role
    name: str
    key: str  # finds it again after it was unplugged: the sound server's name for it, or else `name`
    default: bool


@dataclass(frozen=True)
class DriverRequest:
    job: Literal["list", "probe", "duplex", "play"]  # "probe" opens both devices and starts neither
    microphone: str | None = None
    speaker: str | None = None
    # By role, the key of the only device that may be opened.
    last_keys: dict[str, str] = field(default_factory=dict)
    out_rate: int = 0  # 0 is the speaker's own
    channels: int = 1  # of the microphone; 0 is its own
    batch_s: float = 0.0  # blocks leave no more often than this


@dataclass(frozen=True)
class Opened:
    name: str
    key: str
    rate: int
    channels: int


def choose(devices: list[SoundDevice], role: Role, wanted: str | None) -> SoundDevice:
    """The one device that `wanted` names, or the default."""
    devices = [device for device in devices if device.role == role]
    if not devices:
        raise NoSoundCard(f"no {role} was found")
    if not wanted:
        return max(devices, key=lambda device: device.default)
    part = wanted.casefold()
    matches = (
        [device for device in devices if wanted == device.key]
        or [device for device in devices if part == device.name.casefold()]
        or [device for device in devices if part in device.name.casefold()]
        or [device for device in devices if part in device.key.casefold()]
    )
    # A headset's name also matches the monitor of its speaker, which is never the one that is meant.
    matches = [device for device in matches if not device.key.endswith(".monitor")] or matches
    if len({device.key for device in matches}) == 1:
        return matches[0]
    names = [device.name for device in matches or devices]
    listed = ", ".join(repr(d.name if names.count(d.name) == 1 else d.key) for d in matches or devices)
    if matches:
        raise BackchatError(f"{wanted!r} matches more than one {role}: {listed}")
    raise BackchatError(f"no {role} matches {wanted!r}; there is {listed}")
