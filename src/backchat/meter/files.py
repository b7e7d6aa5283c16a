"""A timeline from recordings."""

from collections.abc import Iterator
from itertools import chain, zip_longest
from pathlib import Path

import numpy as np

from backchat.audio.samples import Audio, silence
from backchat.errors import BackchatError
from backchat.meter.detector import PRIMING_S, Detectors, why_silent
from backchat.meter.options import Options
from backchat.meter.pieces import PIECE_S, read_pieces
from backchat.meter.timeline import Timeline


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
    opening = [pieces for _, pieces in zip(range(PRIMING_S // PIECE_S), lanes, strict=False)]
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
