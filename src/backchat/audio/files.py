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


@contextmanager
def open_media(path: Path) -> Iterator[InputContainer]:
    """Open one file and nothing else: with no protocol allowed, a playlist cannot reach a URL or a file."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise BackchatError(f"cannot read {path}: {error.strerror}") from None
    options = {"protocol_whitelist": "none"}
    try:
        with file, av.open(file, "r", container_options=options, metadata_errors="replace") as container:
            yield container
    except av.FFmpegError as error:
        raise BackchatError(f"{path} is damaged or not a supported media file ({error.strerror})") from None


def read_blocks(path: Path, rate: int) -> Iterator[Audio]:
    """The file's first soundtrack as (channels, samples) blocks at `rate`."""
    with open_media(path) as container:
        if not container.streams.audio:
            raise BackchatError(f"{path} has no sound")
        if not container.streams.audio[0].codec_context:
            raise BackchatError(f"{path} is damaged, or its sound is in a format that cannot be decoded")
        for stream in container.streams.video:
            stream.discard = av.stream.Discard.all
        layout = container.streams.audio[0].layout
        # A broadcast changes its format as it goes, and a resampler takes only one.
        for _, frames in groupby(_frames(container), lambda f: (f.format.name, f.layout.name, f.sample_rate)):
            resampler = av.AudioResampler("fltp", layout, rate, frame_size=rate)
            for frame in chain(frames, [None]):
                yield from (np.asarray(out.to_ndarray(), np.float32) for out in resampler.resample(frame))


def _frames(container: InputContainer) -> Iterator[av.AudioFrame]:
    for packet in container.demux(container.streams.audio[0]):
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
