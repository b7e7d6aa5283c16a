"""Reading any media file's sound, and writing WAV."""

import wave
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, groupby
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np
from av.container import InputContainer

from backchat.audio.samples import Audio, to_pcm16
from backchat.errors import BackchatError

# Below this correlation, two channels are in opposite phase. Two microphones in one room stay above it, and a
# channel that is wired the wrong way round is near -1.
_OPPOSED_CORRELATION = -0.5


@contextmanager
def open_media(path: Path) -> Iterator[InputContainer]:
    """Open one file and nothing else: with no protocol allowed, a playlist cannot reach a URL or a file."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise BackchatError(f"cannot read {path}: {error.strerror}") from None
    options = {"protocol_whitelist": "none"}
    try:
        if not file.peek(1):  # FFmpeg would seek before its start, and fail with no name
            file.close()
            raise BackchatError(f"{path} is damaged or not a supported media file (it is empty)")
        with file, av.open(file, "r", container_options=options, metadata_errors="replace") as container:
            yield container
    except av.FFmpegError as error:
        raise BackchatError(f"{path} is damaged or not a supported media file ({error.strerror})") from None


def read_mono(path: Path, rate: int, track: int = 0) -> Iterator[Audio]:
    """A soundtrack of any media file, as finite mono blocks of about a second at `rate`.

    `track` counts the file's soundtracks from 0.
    """
    for channels in read_blocks(path, rate, track):
        yield mix_down(np.nan_to_num(channels, posinf=0, neginf=0))


def mix_down(channels: Audio) -> Audio:
    """The mean of (channels, samples), with any channel that is wired in opposite phase turned over first.

    Left as it is, such a channel would cancel the others.
    """
    if len(channels) == 1:
        return channels.ravel()
    products = np.matmul(channels, channels.T, dtype=np.float64)
    norms = np.sqrt(products.diagonal())
    loudest = norms.argmax()
    opposed = products[loudest] < _OPPOSED_CORRELATION * norms[loudest] * norms
    # The first channel keeps its sign, so that the mix does not turn over from one block to the next.
    signs = np.where(opposed == opposed[0], 1, -1)
    mixed: Audio = (signs / len(channels)).astype(np.float32) @ channels
    return mixed


def read_blocks(path: Path, rate: int, track: int = 0) -> Iterator[Audio]:
    """A soundtrack as (channels, samples) blocks at `rate`."""
    with open_media(path) as container:
        if track >= len(container.streams.audio):
            raise BackchatError(f"{path} has no sound")
        soundtrack = container.streams.audio[track]
        if not soundtrack.codec_context:
            raise BackchatError(f"{path} is damaged, or its sound is in a format that cannot be decoded")
        for stream in container.streams.video:
            stream.discard = av.stream.Discard.all
        layout = soundtrack.layout
        # A broadcast changes its format as it goes, and a resampler takes only one.
        for _, frames in groupby(_frames(container, soundtrack), _format_of):
            resampler = av.AudioResampler("fltp", layout, rate, frame_size=rate)
            for frame in chain(frames, [None]):
                yield from (np.asarray(out.to_ndarray(), np.float32) for out in resampler.resample(frame))


def _format_of(frame: av.AudioFrame) -> tuple[str, str, int]:
    return frame.format.name, frame.layout.name, frame.sample_rate


def _frames(container: InputContainer, soundtrack: av.AudioStream) -> Iterator[av.AudioFrame]:
    for packet in container.demux(soundtrack):
        with suppress(av.InvalidDataError):  # such as the tag between two joined MP3 files
            for frame in packet.decode():
                frame.pts = None  # gaps in a damaged file's timestamps must not stop the resampler
                yield frame


def write_wav(target: Path | BinaryIO, rate: int, *channels: Audio) -> None:
    """Equally long channels as 16-bit PCM."""
    if isinstance(target, Path):
        with target.open("wb") as file:
            return write_wav(file, rate, *channels)
    with wave.open(target, "wb") as wav:
        wav.setparams((len(channels), 2, rate, len(channels[0]), "NONE", ""))
        wav.writeframes(to_pcm16(np.stack(channels, axis=1)))
    return None
