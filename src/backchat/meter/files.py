"""A timeline from recordings, read a piece at a time so that their length costs no memory."""

from collections.abc import Iterator
from itertools import chain, zip_longest
from pathlib import Path

import numpy as np

from backchat.audio.files import open_media
from backchat.audio.samples import Audio, silence, to_db
from backchat.errors import BackchatError
from backchat.meter.detector import PRIMING_S, Detector, Detectors
from backchat.meter.options import Options
from backchat.meter.timeline import Timeline

_PIECE_S = 5  # long enough to hide NumPy's overhead, short enough to stay in the cache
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
        piece, filled = np.empty((channels, rate * _PIECE_S), np.float32), 0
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
    return pieces[0][0], np.concatenate([piece.mean(axis=0) for _, piece in pieces])


def from_stereo(path: Path, options: Options) -> Timeline:
    """Left is the user, right the bot."""
    pieces = read_pieces(path)
    rate, first = next(pieces)
    if len(first) == 1:
        raise BackchatError(
            f"{path} is mono, so the two voices cannot be told apart: give a stereo file "
            "(left the user, right the bot) or two files, MIC and BOT"
        )
    if len(first) > 2:
        raise BackchatError(
            f"{path} has {len(first)} channels: give a stereo file, or two files, MIC and BOT"
        )
    lanes = ((piece[0], piece[1]) for piece in chain([first], (piece for _, piece in pieces)))
    names = f"the left channel of {path}", f"the right channel of {path}"
    return _detect(Timeline(path.name), options, (rate, rate), lanes, names)


def from_two_files(mic_path: Path, bot_path: Path, options: Options) -> Timeline:
    """Both begin at the same moment."""
    (mic_rate, mic), (bot_rate, bot) = _open_mono(mic_path), _open_mono(bot_path)
    timeline = Timeline(f"{mic_path.name} and {bot_path.name}")
    lanes = zip_longest(mic, bot, fillvalue=silence(0))
    return _detect(timeline, options, (mic_rate, bot_rate), lanes, (str(mic_path), str(bot_path)))


def _open_mono(path: Path) -> tuple[int, Iterator[Audio]]:
    pieces = read_pieces(path)
    first = next(pieces)
    return first[0], (
        piece[0] if len(piece) == 1 else piece.mean(axis=0) for _, piece in chain([first], pieces)
    )


def _detect(
    timeline: Timeline,
    options: Options,
    rates: tuple[int, int],
    lanes: Iterator[tuple[Audio, Audio]],
    names: tuple[str, str],
) -> Timeline:
    detectors = Detectors(timeline, options, *rates)
    opening = [pieces for _, pieces in zip(range(PRIMING_S // _PIECE_S), lanes, strict=False)]
    detectors.user.prime(np.concatenate([mic for mic, _ in opening]))
    detectors.bot.prime(np.concatenate([bot for _, bot in opening]))
    for mic, bot in chain(opening, lanes):
        detectors.process(mic, bot)
    detectors.finish()
    for detector, who, name in ((detectors.user, "mic", names[0]), (detectors.bot, "bot", names[1])):
        if not detector.lane.blocks:
            raise BackchatError(f"the {who} lane ({name}) {why_silent(detector, who)}")
    user, bot_blocks = timeline.user.blocks, timeline.bot.blocks
    if len(user) <= len(bot_blocks) and _mostly_shared(
        [b.end_s for b in user], [b.end_s for b in bot_blocks]
    ):
        raise BackchatError(f"{names[0]} and {names[1]} hold the same sound: each voice needs its own lane")
    return timeline


def _mostly_shared(user_ends_s: list[float], bot_ends_s: list[float]) -> bool:
    nearest = np.searchsorted(bot_ends_s, np.subtract(user_ends_s, 0.01)).clip(max=len(bot_ends_s) - 1)
    return bool(np.mean(np.abs(np.take(bot_ends_s, nearest) - user_ends_s) < 0.01) > 0.9)


def why_silent(detector: Detector, who: str) -> str:
    if to_db(detector.loudest) < -100:
        return "is silent"
    return (
        f"is silent or holds only steady noise: its loudest moment is {to_db(detector.loudest):.0f} dBFS "
        f"and the threshold {to_db(detector.threshold):.0f} (see --{who}-threshold)"
    )
