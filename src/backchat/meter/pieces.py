"""A recording at its own rate, a piece at a time, so that its length costs no memory."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np

from backchat.audio.files import mix_down, open_media
from backchat.audio.samples import Audio
from backchat.errors import BackchatError

PIECE_S = 5  # long enough to hide NumPy's overhead, short enough to stay in the cache
_LOWEST_RATE, _HIGHEST_RATE = 4000, 384_000


def read_pieces(path: Path) -> Iterator[tuple[int, Audio]]:
    """The file's rate, and (channels, samples) pieces of equal length.

    Unlike `read_blocks` this keeps the file's own rate: resampling would smear the edges, and would take
    longer than all the rest of the analysis.
    """
    with open_media(path) as container:
        frames = container.decode(audio=0) if container.streams.audio else iter(())
        if (first := next(frames, None)) is None:
            raise BackchatError(f"{path} has no sound")
        rate, channels = first.sample_rate, first.layout.nb_channels
        if not _LOWEST_RATE <= rate <= _HIGHEST_RATE:
            raise BackchatError(f"{path} is sampled at {rate} Hz; the meter takes 4 to 384 kHz")
        piece, filled = np.empty((channels, rate * PIECE_S), np.float32), 0
        stored, planar = first.to_ndarray().dtype, first.format.is_planar
        for frame in chain([first], frames):
            if (frame.sample_rate, frame.layout.nb_channels) != (rate, channels):
                raise BackchatError(f"{path} changes its sample rate or channels part of the way through")
            if planar:
                samples = frame.to_ndarray()
            else:  # a WAV has so many frames that `to_ndarray` would be a fifth of the whole analysis
                packed = np.frombuffer(frame.planes[0], stored, frame.samples * channels)  # type: ignore[call-overload]
                samples = packed.reshape(-1, channels).T
            while samples.shape[1]:
                taken = min(samples.shape[1], piece.shape[1] - filled)
                piece[:, filled : filled + taken] = samples[:, :taken]
                samples, filled = samples[:, taken:], filled + taken
                if filled == piece.shape[1]:
                    yield rate, _scaled(piece, stored)
                    piece, filled = np.empty_like(piece), 0
        yield rate, _scaled(piece[:, :filled], stored)


def _scaled(piece: Audio, stored: np.dtype) -> Audio:
    if stored.kind == "f":
        if not np.isfinite(piece.sum()):
            np.nan_to_num(piece, copy=False, posinf=0, neginf=0)
        return piece
    piece *= np.float32(2.0 ** (1 - 8 * stored.itemsize))
    return piece - np.float32(1) if stored.kind == "u" else piece


def read_whole(path: Path) -> tuple[int, Audio]:
    """A short file as mono at its own rate."""
    pieces = list(read_pieces(path))
    return pieces[0][0], np.concatenate([mix_down(piece) for _, piece in pieces])
