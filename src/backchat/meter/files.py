"""A timeline from recordings."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np

from backchat.audio.files import mix_down
from backchat.audio.samples import Audio, from_db, silence, window_rms
from backchat.errors import BackchatError
from backchat.meter import setup_check
from backchat.meter.band import WINDOW_S
from backchat.meter.detector import Detector, why_silent
from backchat.meter.detectors import Detectors
from backchat.meter.options import Options
from backchat.meter.pieces import PIECE_S, read_pieces
from backchat.meter.timeline import Span, Timeline

_AHEAD_PIECES = 20 // PIECE_S  # the noise floor and any leak are learnt from the 20 s that are still to come
_SAMPLED_PIECES = 120 // PIECE_S
_APART = from_db(12)  # the channels of one voice in stereo stay closer than this, or one is always louder
_LEAST_WINDOWS_APART = 3  # of 100 ms


@dataclass(frozen=True)
class Placement:
    """How the recorded lanes lie."""

    swapped: bool = False  # the bot is on the left, or in the first file
    offset_ms: float = 0.0  # how long after the user's lane the bot's begins


class BotNeverSpoke(BackchatError):
    """In one call this is most likely a wrong lane. Among many calls it is a failure of the bot's."""

    def __init__(self, message: str, timeline: Timeline) -> None:
        super().__init__(message)
        self.timeline = timeline


class _Track(NamedTuple):
    name: str
    rate: int
    pieces: Iterator[Audio]


def from_stereo(path: Path, options: Options, placement: Placement | None = None) -> Timeline:
    """Left is the user, right the bot."""
    rate, channels, pieces = _open(path)
    if channels == 1:
        raise BackchatError(
            f"{path} is mono, so the two voices cannot be told apart: give a stereo file "
            "(left the user, right the bot) or two files, MIC and BOT"
        )
    if channels > 2:
        raise BackchatError(f"{path} has {channels} channels: give a stereo file, or two files, MIC and BOT")
    left, right = _split(pieces)
    tracks = (
        _Track(f"the left channel of {path}", rate, left),
        _Track(f"the right channel of {path}", rate, right),
    )
    return _detect(Timeline(path.name), options, placement or Placement(), *tracks).timeline


def from_two_files(
    mic_path: Path, bot_path: Path, options: Options, placement: Placement | None = None
) -> Timeline:
    placement = placement or Placement()
    timeline = Timeline(f"{mic_path.name} and {bot_path.name}")
    detectors = _detect(timeline, options, placement, _mono_track(mic_path), _mono_track(bot_path))
    if not placement.offset_ms and (warning := setup_check.length_warning(*detectors.lengths_s)):
        timeline.warn(warning)
    return timeline


def holds_both_voices(path: Path) -> bool:
    """Whether a file is a whole call: stereo, with each channel the louder one in its turn."""
    rate, channels, pieces = _open(path)
    if channels != 2:
        return False
    levels = [
        [window_rms(channel, rate // 10) for channel in piece] for piece in islice(pieces, _SAMPLED_PIECES)
    ]
    left, right = np.concatenate(levels, axis=1)
    audible = max(left.max(initial=0), right.max(initial=0)) * from_db(-35)
    turns = (
        np.sum((one > audible) & (one > _APART * other)) for one, other in ((left, right), (right, left))
    )
    return bool(min(turns) >= _LEAST_WINDOWS_APART)


def _open(path: Path) -> tuple[int, int, Iterator[Audio]]:
    """A file's rate, its number of channels, and its pieces."""
    pieces = read_pieces(path)
    rate, first = next(pieces)
    return rate, len(first), chain([first], (piece for _, piece in pieces))


def _mono_track(path: Path) -> _Track:
    rate, _, pieces = _open(path)
    return _Track(str(path), rate, map(mix_down, pieces))


def _split(pieces: Iterator[Audio]) -> tuple[Iterator[Audio], Iterator[Audio]]:
    """The two channels. `itertools.tee` would hold on to minutes of audio."""
    waiting = deque[Audio](), deque[Audio]()

    def channel(own: deque[Audio]) -> Iterator[Audio]:
        while True:
            if not own:
                if (piece := next(pieces, None)) is None:
                    return
                waiting[0].append(piece[0])
                waiting[1].append(piece[1])
            yield own.popleft()

    return channel(waiting[0]), channel(waiting[1])


def _delayed(track: _Track, delay_s: float) -> _Track:
    """The same after a silence, in pieces of the same length."""

    def pieces() -> Iterator[Audio]:
        size = PIECE_S * track.rate
        whole_pieces, rest = divmod(round(delay_s * track.rate), size)
        yield from (silence(size) for _ in range(whole_pieces))
        held = silence(rest)
        for piece in track.pieces:
            joined = np.concatenate([held, piece])
            yield joined[:size]
            held = joined[size:]
        yield held

    return track._replace(pieces=pieces())


def _detect(timeline: Timeline, options: Options, placement: Placement, *tracks: _Track) -> Detectors:
    mic, bot = reversed(tracks) if placement.swapped else tracks
    detectors = Detectors(timeline, options, mic.rate, bot.rate)
    mic = _primed(detectors.user, mic, delay_s=max(0, -placement.offset_ms / 1000))
    bot = _primed(detectors.bot, bot, delay_s=max(0, placement.offset_ms / 1000))
    _feed(detectors, zip_longest(mic.pieces, bot.pieces, fillvalue=silence(0)))
    if not timeline.user.all_blocks:
        raise BackchatError(f"the mic lane ({mic.name}) {why_silent(detectors.user, 'mic')}")
    if not timeline.bot.all_blocks:
        raise BotNeverSpoke(f"the bot lane ({bot.name}) {why_silent(detectors.bot, 'bot')}", timeline)
    if _same_sound(timeline.user.all_blocks, timeline.bot.all_blocks):
        raise BackchatError(f"{mic.name} and {bot.name} hold the same sound: each voice needs its own lane")
    floors = detectors.user.automatic.floor, detectors.bot.automatic.floor
    warnings = (
        setup_check.swap_warning(timeline, *floors),
        setup_check.overlap_warning(timeline, placement.offset_ms),
    )
    for warning in filter(None, warnings):
        timeline.warn(warning)
    return detectors


def _primed(detector: Detector, track: _Track, delay_s: float) -> _Track:
    """Teach the detector the track's noise floor, and move the track to its place on the timeline."""
    opening = list(islice(track.pieces, _AHEAD_PIECES))
    detector.prime(np.concatenate(opening))
    track = track._replace(pieces=chain(opening, track.pieces))
    if not delay_s:
        return track
    detector.automatic.overlook(round(delay_s / WINDOW_S))
    return _delayed(track, delay_s)


def _feed(detectors: Detectors, lanes: Iterator[tuple[Audio, Audio]]) -> None:
    ahead = deque(islice(lanes, _AHEAD_PIECES))
    for pieces in ahead:
        detectors.preview(*pieces)
    for pieces in lanes:
        detectors.preview(*pieces)
        ahead.append(pieces)
        detectors.detect(*ahead.popleft())
    detectors.preview(silence(0), silence(0), ended=True)
    for pieces in ahead:
        detectors.detect(*pieces)
    detectors.finish()


def _same_sound(user: list[Span], bot: list[Span]) -> bool:
    """Whether nearly every block of the user's ends just as one of the bot's does."""
    user_ends_s, bot_ends_s = np.array(user)[:, 1], np.array(bot)[:, 1]
    nearest = np.searchsorted(bot_ends_s, user_ends_s - 0.01).clip(max=len(bot) - 1)
    shared = np.abs(bot_ends_s[nearest] - user_ends_s) < 0.01
    return len(user) <= len(bot) and bool(shared.mean() > 0.9)
