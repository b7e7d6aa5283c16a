"""Finds the blocks of sound in one lane.

Windows of 10 ms decide whether there is sound; each edge is then moved to the sample of the crossing. The
band filter rings for milliseconds after a sound, so an end is found by running it backwards in time.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from backchat.audio.samples import Audio, from_db, silence, to_db, window_rms
from backchat.meter.band import WINDOW_S, band
from backchat.meter.options import Options
from backchat.meter.threshold import Threshold
from backchat.meter.timeline import Lane, Span, Timeline

Windows = NDArray[np.intp]

HANGOVER_S = 0.25  # bridges the gaps between words; an edge never includes it
PRIMING_S = 20
_HANGOVER_WINDOWS = round(HANGOVER_S / WINDOW_S)
_KEPT_WINDOWS = _HANGOVER_WINDOWS + 8  # enough to go back for the end of a block that closes now
_CLICK_WINDOWS = 5  # a key or a lip smack is shorter than this, and the shortest word is longer
_BOT_CLICK_WINDOWS = 3  # only the filter's own ringing is shorter; a bot's beep is heard


@dataclass
class _Open:
    start_s: float
    last_window: int = 0
    windows: int = 0
    crossing: float = 0.0
    longest_pause_windows: int = 0


class Detector:
    """Feed it a lane in pieces of any length; it fills in a `Lane`."""

    def __init__(
        self,
        lane: Lane,
        rate: int,
        threshold_db: float | None = None,
        speech_band: bool = True,
        shortest_windows: int = _CLICK_WINDOWS,
        start_s: float = 0.0,
    ) -> None:
        self.lane = lane
        self.threshold_db = threshold_db
        self.speech_band = speech_band
        self.level = 0.0  # the loudest window of the latest piece
        self.loudest = 0.0
        self.threshold = 0.0
        self.onsets_s: list[float] = []  # of the latest piece
        self.longest_pauses_s: dict[float, float] = {}  # inside each closed block, by its end
        self.automatic = Threshold()
        self._rate, self._start_s = rate, start_s
        self._shortest_windows = shortest_windows
        self._window = band(rate, speech_band).window
        self._audio = silence(_KEPT_WINDOWS * self._window)
        self._first_window = -_KEPT_WINDOWS  # the one with which `_audio` begins
        self._open: _Open | None = None
        self._breaks: list[int] = []

    def prime(self, audio: Audio) -> None:
        """Learn the noise floor from a sample of the lane: its opening, or what came just before."""
        self.automatic.prime(band(self._rate, self.speech_band).levels(self._whole(audio, least=4)))

    def process_whole(self, audio: Audio, primer: Audio) -> None:
        self.prime(primer)
        self.process(audio)
        self.finish()

    def break_at(self, moment_s: float) -> None:
        """If the lane is quiet at this moment, end its block there however short the gap."""
        self._breaks.append(int((moment_s - self._start_s) * self._rate / self._window))

    def process(self, audio: Audio) -> None:
        self.onsets_s = []
        self._audio = np.concatenate([self._audio, audio])
        whole = self._whole(self._audio)
        count = len(whole) // self._window - _KEPT_WINDOWS
        if not count:
            return
        first = self._first_window + _KEPT_WINDOWS
        raw = window_rms(whole[_KEPT_WINDOWS * self._window :], self._window)
        self.lane.envelope.add_levels(self._seconds(first * self._window), self._window / self._rate, raw)

        listening = band(self._rate, self.speech_band)
        levels = listening.levels(whole[(_KEPT_WINDOWS - listening.memory_windows) * self._window :])
        thresholds, floors = self.automatic.follow(levels)
        if self.threshold_db is not None:
            thresholds = np.full_like(levels, from_db(self.threshold_db))
        self.level, self.threshold = float(levels.max()), float(thresholds[-1])
        self.loudest = max(self.loudest, self.level)

        def crossing(window: int) -> float:
            """The peak of a tone at the threshold, unless the noise alone would reach that."""
            threshold, floor = float(thresholds[window - first]), float(floors[window - first])
            return max(math.sqrt(2) * threshold, min(5.5 * floor, 2.5 * threshold))

        active = np.flatnonzero(levels > thresholds) + first
        for start, last, windows, pause in self._runs(active):
            if self._open and self._apart(np.array([self._open.last_window, start]))[0]:
                self._close()
            if self._open:
                pause = max(pause, start - self._open.last_window - 1)
            else:
                self._open = _Open(self._find_start(start, crossing(start)))
                self.onsets_s.append(self._open.start_s)
            self._open.last_window, self._open.crossing = last, crossing(last)
            self._open.windows += windows
            self._open.longest_pause_windows = max(self._open.longest_pause_windows, pause)
        if self._open and first + count - self._open.last_window > _HANGOVER_WINDOWS:
            self._close()
        self._breaks = [window for window in self._breaks if window > first + count - _KEPT_WINDOWS]
        self._audio = self._audio[count * self._window :]
        self._first_window += count
        self.lane.sounding = None
        if self._open and self._open.windows >= self._shortest_windows:
            end_s = self._seconds((self._open.last_window + 1) * self._window)
            self.lane.sounding = Span(self._open.start_s, end_s)

    def finish(self) -> None:
        self._close()
        self.lane.sounding = None

    def _runs(self, active: Windows) -> Iterator[tuple[int, int, int, int]]:
        """For each group of active windows: its first, its last, their number and its longest pause."""
        if len(active):
            for run in np.split(active, np.flatnonzero(self._apart(active)) + 1):
                yield int(run[0]), int(run[-1]), len(run), int(np.diff(run).max(initial=1)) - 1

    def _apart(self, active: Windows) -> NDArray[np.bool_]:
        """Whether a block ends between each of these windows and the next."""
        steps = np.diff(active)
        broken = np.diff(np.searchsorted(sorted(self._breaks), active, "right")) > 0
        return (steps > _HANGOVER_WINDOWS) | (broken & (steps > 2))

    def _close(self) -> None:
        if self._open and self._open.windows >= self._shortest_windows:
            end_s = max(self._open.start_s, self._find_end(self._open.last_window, self._open.crossing))
            self.lane.blocks.append(Span(self._open.start_s, end_s))
            self.longest_pauses_s[end_s] = self._open.longest_pause_windows * WINDOW_S
        self._open = None

    def _find_start(self, window: int, crossing: float) -> float:
        listening = band(self._rate, self.speech_band)
        filtered = listening.filter(self._windows(window - 1 - listening.memory_windows, window + 1))
        return self._seconds((window - 1) * self._window + _first_over(filtered, crossing))

    def _find_end(self, window: int, crossing: float) -> float:
        listening = band(self._rate, self.speech_band)
        audio = self._windows(window - listening.memory_windows, window + 2 + listening.memory_windows)
        return self._seconds(
            (window + 2) * self._window - _first_over(listening.filter(audio[::-1]), crossing)
        )

    def _windows(self, first: int, end: int) -> Audio:
        """Silent where the lane has ended."""
        audio = self._audio[(first - self._first_window) * self._window :][: (end - first) * self._window]
        return np.concatenate([audio, silence((end - first) * self._window - len(audio))])

    def _whole(self, audio: Audio, least: int = 0) -> Audio:
        windows = len(audio) // self._window
        return audio[: windows * self._window] if windows >= least else silence(least * self._window)

    def _seconds(self, sample: int) -> float:
        return self._start_s + max(0, sample) / self._rate


def _first_over(audio: Audio, crossing: float) -> int:
    size = np.abs(audio)
    return int(np.argmax(size >= min(crossing, 0.7 * float(size.max()))))


class Detectors:
    """Both lanes of a timeline."""

    def __init__(self, timeline: Timeline, options: Options, mic_rate: int, bot_rate: int) -> None:
        self.timeline = timeline
        self.user = Detector(timeline.user, mic_rate, options.mic_threshold_db, options.speech_band)
        self.bot = bot_detector(timeline.bot, bot_rate, options)
        self._rates = mic_rate, bot_rate
        self._samples = 0, 0

    def adjust(self, options: Options) -> None:
        """Applies from now on."""
        self.user.threshold_db, self.bot.threshold_db = options.mic_threshold_db, options.bot_threshold_db
        self.user.speech_band = self.bot.speech_band = options.speech_band

    def process(self, mic: Audio, bot: Audio) -> None:
        self.bot.process(bot)
        for onset_s in self.bot.onsets_s:  # or the echo of a quick reply would lengthen the user's block
            self.user.break_at(onset_s)
        self.user.process(mic)
        self._samples = self._samples[0] + len(mic), self._samples[1] + len(bot)
        self.timeline.duration_s = max(self._samples[0] / self._rates[0], self._samples[1] / self._rates[1])

    def finish(self) -> None:
        self.user.finish()
        self.bot.finish()


def bot_detector(lane: Lane, rate: int, options: Options, start_s: float = 0.0) -> Detector:
    return Detector(lane, rate, options.bot_threshold_db, options.speech_band, _BOT_CLICK_WINDOWS, start_s)


def why_silent(detector: Detector, who: str) -> str:
    if to_db(detector.loudest) < -100:
        return "is silent"
    return (
        f"is silent or holds only steady noise: its loudest moment is {to_db(detector.loudest):.0f} dBFS "
        f"and the threshold {to_db(detector.threshold):.0f} (see --{who}-threshold)"
    )
