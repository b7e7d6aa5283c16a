"""What `backchat audio tap`, `speak`, `start` and `stop` do."""

import os
import select
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from platformdirs import user_log_path

from backchat.devices.service import wire
from backchat.errors import BackchatError
from backchat.wire.frame import Frame

_FILE_SIGNATURES = {b"RIFF": "WAV", b"fLaC": "FLAC", b"OggS": "Ogg", b"ID3\x03": "MP3", b"ID3\x04": "MP3"}


def tap(path: Path, raw: bool) -> Iterator[bytes]:
    """The microphone as mono 16 kHz s16, until the service goes."""
    with closing(wire.Connection(path, Frame(wire.TAP, w=raw))) as connection:
        connection.wait_forever()
        for frames in connection.receive():
            yield b"".join(frame.payload for frame in frames)


def speak(path: Path, rate: int, source: int) -> None:
    """Play mono s16 as it is read from a file descriptor, and return when all has sounded."""
    if rate not in wire.RATES_HZ:
        raise BackchatError(f"--rate must be between {wire.RATES_HZ[0]} and {wire.RATES_HZ[-1]}, not {rate}")
    with _mouth(path, rate) as service:
        first = True
        # The service sends a mouth nothing at this stage except an error, so stop if the socket is readable.
        while select.select([source, service.fileno()], [], [])[0] == [source]:
            if not (pcm := os.read(source, 1 << 16)):
                break
            if first and (kind := _FILE_SIGNATURES.get(pcm[:4])):
                raise BackchatError(f"standard input is a {kind} file, not raw samples; give it as FILE")
            first = False
            service.sendall(Frame(wire.SOUND, pcm).encode())


def speak_file(path: Path, file: Path) -> None:
    from backchat.audio.files import read_blocks  # NumPy and FFmpeg would slow every other client's start
    from backchat.audio.samples import to_pcm16

    rate = wire.status(path)["rate"]
    with _mouth(path, rate) as service:
        for block in read_blocks(file, rate):
            service.sendall(Frame(wire.SOUND, to_pcm16(block.mean(axis=0))).encode())


@contextmanager
def _mouth(path: Path, rate: int) -> Iterator[socket.socket]:
    """Leaving the block waits until all has sounded."""
    with closing(wire.Connection(path, Frame(wire.MOUTH, wire.rate_payload(rate)))) as connection:
        connection.wait_forever()
        with suppress(ConnectionError):  # the service's reason is waiting to be read
            yield connection.socket
            connection.socket.sendall(Frame(wire.DRAIN).encode())
        while (answer := connection.receive_bytes()) != wire.DRAINED:
            connection.decode(answer)  # raises that reason


def start(path: Path, serve_arguments: list[str]) -> None:
    """Run `serve` in the background, and return once it answers."""
    log = user_log_path("backchat", ensure_exists=True) / f"{path.name}.log"
    with log.open("wb") as output:
        command = [sys.executable, "-P", "-m", "backchat", "audio", "serve", *serve_arguments]
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True
        )
    while process.poll() is None:
        with suppress(BackchatError):
            wire.status(path)
            return
        time.sleep(0.05)
    lines = log.read_text(errors="replace").splitlines()
    raise BackchatError(lines[-1].removeprefix("backchat: ") if lines else "the audio service did not start")


def stop(path: Path) -> None:
    """Returns once the card and the socket are free."""
    with closing(wire.Connection(path, Frame(wire.QUIT))) as connection, suppress(wire.ServiceGone):
        connection.receive_bytes()
