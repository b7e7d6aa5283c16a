"""Finds the blocks of speech in one lane.

Windows of 10 ms decide whether there is a sound. Half a second after it has ended, Silero decides whether it
was speech, and each edge is moved to the sample at which the level crosses the threshold.
"""

from collections import deque
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from backchat.audio.samples import Audio, from_db, silence, to_db, window_rms
from backchat.meter.band import WINDOW_S, Band, band
from backchat.meter.crosstalk import LeakFinder
from backchat.meter.edges import REACH_AFTER, REACH_BEFORE, SILERO_LAG, EdgeFinder
from backchat.meter.options import Options
from backchat.meter.speech import LEAD_S, TAIL_S, SpeechFinder
from backchat.meter.threshold import Threshold
from backchat.meter.timeline import HANGOVER_S, Lane, Span
from backchat.meter.trace import LevelTrace, Readings, crossing_amplitude
from backchat.meter.voice_level import VoiceLevel

Windows = NDArray[np.intp]

_HANGOVER_WINDOWS = round(HANGOVER_S / WINDOW_S)
_LEAD_WINDOWS, _TAIL_WINDOWS = round(LEAD_S / WINDOW_S), round(TAIL_S / WINDOW_S)
_FILTER_WINDOWS = 5  # placing an edge needs this much audio beyond it
_LONGEST_WINDOWS = 2000  # a sound that never pauses is judged in parts, so that it takes no more memory
_PRIMING_WINDOWS = 100  # Silero hears this much around the loudest moment of a sample
_CLICK_WINDOWS = 5  # a key or a lip smack is shorter than this, and the shortest word is longer
_BOT_CLICK_WINDOWS = 3  # only the filter's own ringing is shorter, so a test signal may be a short beep
# Three quarters of a generated sound are this near its peak. That is not so of a sentence, chime or knock.
_STEADY = from_db(-8)


@dataclass
class _Sound:
    start_s: float
    first_window: int
    last_window: int
    active_windows: int = 0


class Detector:
    """Feed it a lane in pieces of any length; it fills in a `Lane`."""

    def __init__(
        self,
        lane: Lane,
        rate: int,
        threshold_db: float | None = None,
        speech_band: bool = True,
        speech_only: bool = True,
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
        self.longest_pauses_s: dict[float, float] = {}  # inside each finished block, by its end
        self.automatic = Threshold()
        self.other_lane: LeakFinder | None = None
        self._voice = VoiceLevel()
        self._speech = SpeechFinder(rate) if speech_only else None
        self._shortest_windows = shortest_windows
        self._trace = LevelTrace(rate, start_s)
        self._open: _Sound | None = None
        self._unjudged: deque[_Sound] = deque()
        self._judged_until_s = start_s
        self._breaks: list[int] = []

    def prime(self, audio: Audio) -> None:
        """Learn the noise floor and the speaker's level from the lane's opening, or what came just before."""
        window = self._trace.window_samples
        windows = len(audio) // window
        whole = audio[: windows * window] if windows >= _FILTER_WINDOWS else silence(_FILTER_WINDOWS * window)
        levels = self._band.levels(whole)
        self.automatic.prime(levels)
        first = max(0, int(levels.argmax()) - _PRIMING_WINDOWS // 2)
        loudest = whole[first * window : (first + _PRIMING_WINDOWS) * window]
        if self._speech and windows >= _PRIMING_WINDOWS and self._speech.find(loudest):
            self._voice.hear(self._trace.seconds(0), float(levels.max()))

    def process_whole(self, audio: Audio, primer: Audio) -> None:
        self.prime(primer)
        self.process(audio)
        self.finish()

    def break_at(self, moment_s: float) -> None:
        """If the lane is quiet at this moment, end its block there however short the gap."""
        self._breaks.append(self._trace.window_at(moment_s))

    def process(self, audio: Audio) -> None:
        self.onsets_s = []
        windows = self._trace.add_audio(audio)
        if not windows:
            return
        readings = self._read(windows)
        self._trace.add_readings(readings)
        active = np.flatnonzero(readings.level > readings.threshold) + windows.start
        for run in np.split(active, np.flatnonzero(self._apart(active)) + 1) if len(active) else ():
            self._extend(run)
        if self._open:
            quiet_windows = windows.stop - self._open.last_window
            if quiet_windows > _HANGOVER_WINDOWS or windows.stop - self._open.first_window > _LONGEST_WINDOWS:
                self._close()
        while self._unjudged and windows.stop > self._unjudged[0].last_window + REACH_AFTER + _FILTER_WINDOWS:
            self._judge(self._unjudged.popleft())
        self._keep_what_is_pending()

    def finish(self) -> None:
        self._close()
        while self._unjudged:
            self._judge(self._unjudged.popleft())
        self.lane.sounding = None

    @property
    def _band(self) -> Band:
        return band(self._trace.rate, self.speech_band)

    def _read(self, windows: range) -> Readings:
        trace = self._trace
        start_s, step_s = trace.seconds(windows.start), trace.window_samples / trace.rate
        unfiltered = window_rms(trace.audio(windows.start, windows.stop), trace.window_samples)
        self.lane.envelope.add_levels(start_s, step_s, unfiltered)
        levels = trace.levels(windows, self._band)
        thresholds, floors = self.automatic.follow(levels)
        if self.threshold_db is not None:
            thresholds = np.full_like(levels, from_db(self.threshold_db))
        self.level, self.threshold = float(levels.max()), float(thresholds[-1])
        self.loudest = max(self.loudest, self.level)
        leaks = self._others_ceiling(windows)
        return Readings(levels, np.maximum(thresholds, leaks), floors, leaks)

    def _others_ceiling(self, windows: range) -> Audio:
        """How loud an echo or the background may be in each of these windows."""
        if not self.other_lane:
            return silence(len(windows))
        moments_s = self._trace.moments_s(windows)
        echo = self.other_lane.ceiling(moments_s)
        if self.threshold_db is not None:
            return echo
        background = self.other_lane.background(self._voice.loudest_background(moments_s[0]))
        return np.maximum(echo, np.float32(background))

    def _apart(self, active: Windows) -> NDArray[np.bool_]:
        """Whether a sound ends between each of these windows and the next."""
        steps = np.diff(active)
        broken = np.diff(np.searchsorted(sorted(self._breaks), active, "right")) > 0
        return (steps > _HANGOVER_WINDOWS) | (broken & (steps > 2))

    def _extend(self, run: Windows) -> None:
        first, last = int(run[0]), int(run[-1])
        if self._open and self._apart(np.array([self._open.last_window, first]))[0]:
            self._close()
        if not self._open:
            self._open = _Sound(self._trace.onset_s(first, self._crossing(first), self._band), first, last)
            self.onsets_s.append(self._open.start_s)
        self._open.last_window = last
        self._open.active_windows += len(run)

    def _close(self) -> None:
        if self._open and self._open.active_windows >= self._shortest_windows:
            self._unjudged.append(self._open)
        self._open = None

    def _crossing(self, window: int) -> float:
        readings = self._trace.readings(range(window, window + 1))
        return crossing_amplitude(readings.threshold[0], readings.floor[0])

    def _judge(self, sound: _Sound) -> None:
        """File a sound as speech, as a tone or as noise."""
        lane, last = self.lane, sound.last_window
        whole = Span(sound.start_s, self._trace.offset_s(last, self._crossing(last), self._band))
        if not self._speech:
            self._file(lane.blocks, whole)
            return
        windows = range(sound.first_window, last + 1)
        level, threshold, _, _ = self._trace.readings(windows)
        steady = np.quantile(level[level > threshold], 0.25) > _STEADY * level.max()
        phrases = self._phrases(self._speech, windows, self._voice.least_sureness(whole, float(level.max())))
        if phrases and steady and not lane.has_speech:  # Silero takes only parts of a generated voice
            phrases = [windows]
        phrases = [own for phrase in phrases if (own := self._speakers_part(phrase))]
        spoken = self._edges(phrases, windows) if phrases else []
        for span in spoken:
            self._file(lane.blocks, span)
        if not spoken:
            self._file(lane.tones if steady else lane.noises, whole)
        elif not steady:
            lane.has_speech = True

    def _phrases(self, speech: SpeechFinder, sound: range, sureness: float) -> list[range]:
        first = sound.start - _LEAD_WINDOWS
        found = speech.find(self._trace.audio(first, sound.stop + _TAIL_WINDOWS), sureness)
        edges = ((first + round(start / WINDOW_S), first + round(end / WINDOW_S)) for start, end in found)
        return [range(max(0, start), min(self._trace.end, end)) for start, end in edges]

    def _speakers_part(self, phrase: range) -> range | None:
        """The phrase without any beginning or end that is too faint to be this lane's speaker."""
        trace = self._trace
        if not phrase or self.threshold_db is not None:
            return phrase
        moments_s, (level, threshold, _, _) = trace.moments_s(phrase), trace.readings(phrase)
        if self._is_echo(moments_s, level, threshold):
            self._voice.has_echoed = True
            return None
        other = self.other_lane.source_peaks(moments_s) if self.other_lane else silence(len(phrase))
        loud = np.flatnonzero(level > self._voice.loudest_echo(moments_s[0], other))
        if not len(loud) or level.max() < self._voice.softest(moments_s[0]):
            return None
        self._voice.hear(moments_s[-1], float(level.max()))
        return phrase[loud[0] : loud[-1] + 1 + SILERO_LAG]

    def _is_echo(self, moments_s: NDArray[np.float64], level: Audio, threshold: Audio) -> bool:
        sounding = np.flatnonzero(level > threshold)
        if not self.other_lane or not len(sounding):
            return False
        return self.other_lane.is_copy(moments_s[sounding[0]], level[sounding[0] : sounding[-1] + 1])

    def _edges(self, phrases: list[range], sound: range) -> list[Span]:
        """An edge may move outward, but not across a break."""
        earlier = [window for window in self._breaks if window <= sound.start]
        later = [window for window in self._breaks if window >= sound.stop]
        first = max(0, sound.start - REACH_BEFORE, *earlier)
        end = min(self._trace.end, sound.stop + REACH_AFTER, *later)
        faintest = self.automatic.faintest if self.threshold_db is None else None
        finder = EdgeFinder(self._trace, range(first, end), self._band, faintest)
        return [span for phrase in phrases if (span := finder.around(phrase))]

    def _file(self, spans: list[Span], span: Span) -> None:
        start_s = max(span.start_s, self._judged_until_s)
        if span.end_s <= start_s:
            return
        spans.append(Span(start_s, span.end_s))
        self._judged_until_s = span.end_s
        windows = range(self._trace.window_at(start_s), self._trace.window_at(span.end_s))
        level, threshold, _, _ = self._trace.readings(windows)
        longest_step = np.diff(np.flatnonzero(level > threshold)).max(initial=1)
        self.longest_pauses_s[span.end_s] = int(longest_step - 1) * WINDOW_S

    def _keep_what_is_pending(self) -> None:
        """Show the sounds that await a verdict as one provisional block, and forget the audio before them."""
        pending = [*self._unjudged, self._open] if self._open else list(self._unjudged)
        oldest = pending[0].first_window if pending else self._trace.end
        kept = oldest - max(REACH_BEFORE, _LEAD_WINDOWS) - _FILTER_WINDOWS
        self._trace.forget_before(kept)
        self._breaks = [window for window in self._breaks if window >= kept]
        heard = [sound for sound in pending if sound.active_windows >= self._shortest_windows]
        self.lane.sounding = None
        if heard:
            end_s = self._trace.seconds(heard[-1].last_window + 1)
            self.lane.sounding = Span(min(end_s, max(heard[0].start_s, self._judged_until_s)), end_s)


def user_detector(lane: Lane, rate: int, options: Options, start_s: float = 0.0) -> Detector:
    threshold_db, shortest = options.mic_threshold_db, _CLICK_WINDOWS
    return Detector(lane, rate, threshold_db, options.speech_band, options.speech_only, shortest, start_s)


def bot_detector(lane: Lane, rate: int, options: Options, start_s: float = 0.0) -> Detector:
    threshold_db, shortest = options.bot_threshold_db, _BOT_CLICK_WINDOWS
    return Detector(lane, rate, threshold_db, options.speech_band, options.speech_only, shortest, start_s)


def why_silent(detector: Detector, who: str) -> str:
    """Why a lane has no block."""
    if to_db(detector.loudest) < -100:
        return "is silent"
    if detector.lane.noises:
        return "holds sounds but no speech (--no-speech-only measures any sound)"
    return (
        f"is silent or holds only steady noise: its loudest moment is {to_db(detector.loudest):.0f} dBFS "
        f"and the threshold {to_db(detector.threshold):.0f} (see --{who}-threshold)"
    )
