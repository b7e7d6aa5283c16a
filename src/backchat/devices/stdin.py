"""Raw audio on a pipe as the microphone."""

import os

from backchat.audio.samples import from_pcm16
from backchat.devices.simulated import BLOCK_SAMPLES, Script, SimulatedDevice, in_blocks


def stdin_device(descriptor: int, realtime: bool) -> SimulatedDevice:
    """Mono s16 at 16 kHz."""
    return SimulatedDevice("standard input", _blocks(descriptor), realtime=realtime, always_awake=False)


def _blocks(descriptor: int) -> Script:
    # Unbuffered, because a thread blocked inside a buffered reader aborts the interpreter at exit.
    data = b""
    while more := os.read(descriptor, 2 * BLOCK_SAMPLES - len(data)):
        data += more
        if len(data) == 2 * BLOCK_SAMPLES:
            yield from_pcm16(data)
            data = b""
    yield from in_blocks(from_pcm16(data[: len(data) // 2 * 2]))
