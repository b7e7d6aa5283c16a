"""Prepares a voice's audio for the speaker: levels it, trims its silences and converts its rate."""

import numpy as np

from backchat.audio.resample import Resampler
from backchat.audio.samples import Audio, SampleQueue, from_db, silence, window_rms
from backchat.language.punctuation import ends_sentence
from backchat.voice.voice import Voice

_AUDIBLE_BELOW_SPEECH = from_db(-30)
_EDGE_S = 0.005  # kept before the first sound, so that its attack is whole
_TAIL_S = 0.04  # kept after the last sound, for its decay
_CLAUSE_PAUSE_S = 0.1
_SENTENCE_PAUSE_S = 0.25
_LONGEST_PAUSE_S = 0.25  # inside a clause
_LOUDNESS_MEMORY_S = 2.0  # long enough that the stress within a sentence is not levelled out
_LIMIT_ABOVE = 0.8  # of full scale; louder peaks are rounded off, not clipped
_LEVEL_WINDOWS_PER_S = 100
_QUIETEST_SPEECH_RMS = 0.01


class Leveller:
    """Follows a voice's level and brings it to `target_rms`."""

    def __init__(self, target_rms: float) -> None:
        self.target_rms = target_rms
        self._power = 0.0
        self._heard_s = 0.0

    def process(self, audio: Audio, rate: int) -> Audio:
        gain_before = self._gain() if self._heard_s else None
        self._follow(window_rms(audio, rate // _LEVEL_WINDOWS_PER_S))
        gain = self._gain()
        return _limited(audio * np.linspace(gain_before or gain, gain, len(audio), dtype=np.float32))

    def _follow(self, levels: Audio) -> None:
        """Averages the power of the windows that hold speech into that of the last few seconds."""
        speech_rms = max(levels.max(initial=0), self._power**0.5, _QUIETEST_SPEECH_RMS)
        active = levels[levels > speech_rms * _AUDIBLE_BELOW_SPEECH]
        if len(active):
            active_s = len(active) / _LEVEL_WINDOWS_PER_S
            self._heard_s = min(self._heard_s, _LOUDNESS_MEMORY_S) + active_s
            self._power += (float(np.mean(active**2)) - self._power) * active_s / self._heard_s

    def _gain(self) -> float:
        return self.target_rms / self._power**0.5 if self._power else 1.0


def _limited(audio: Audio) -> Audio:
    room = 1 - _LIMIT_ABOVE
    within = np.clip(audio, -_LIMIT_ABOVE, _LIMIT_ABOVE)
    return (within + room * np.tanh((audio - within) / room)).astype(np.float32)


class ClauseShaper:
    """One clause. Silence is held back until sound follows it, so both ends come out trimmed."""

    def __init__(self, leveller: Leveller, from_rate: int, to_rate: int) -> None:
        self._leveller = leveller
        self._from_rate = from_rate
        self._rate = to_rate
        self._resampler = Resampler(from_rate, to_rate)
        self._held = SampleQueue()
        self._begun = False

    @property
    def held_samples(self) -> int:
        return len(self._held)

    def process(self, audio: Audio) -> Audio:
        self._held.push(self._resampler.process(self._leveller.process(audio, self._from_rate)))
        pending = self._held.pop(len(self._held))
        window = round(_EDGE_S * self._rate)
        loud = np.flatnonzero(window_rms(pending, window) > self._leveller.target_rms * _AUDIBLE_BELOW_SPEECH)
        if not len(loud):
            self._held.push(pending)
            return silence(0)
        self._held.push(pending[(loud[-1] + 1) * window :])
        # Of the windows up to the last loud one, drop the lead-in and the middle of each long pause.
        keep = np.ones(loud[-1] + 1, bool)
        if not self._begun:
            keep[: max(0, loud[0] - 1)] = False
        half_pause = round(_LONGEST_PAUSE_S / _EDGE_S / 2)
        for before, after in zip([-1, *loud], loud, strict=False):
            if after - before > 2 * half_pause:
                keep[before + half_pause : after - half_pause] = False
        self._begun = True
        return np.compress(np.repeat(keep, window), pending[: len(keep) * window])

    def finish(self) -> Audio:
        """The decay of the last sound."""
        self._held.push(self._resampler.flush())
        tail = self._held.pop(round(_TAIL_S * self._rate) if self._begun else 0)
        return tail * np.linspace(1, 0, len(tail), dtype=np.float32)


def pause_after_s(clause: str) -> float:
    return _SENTENCE_PAUSE_S if ends_sentence(clause) else _CLAUSE_PAUSE_S


def render(voice: Voice, text: str, leveller: Leveller, rate: int) -> Audio:
    """Render one clause exactly as written.

    For a model's text or several clauses, use `synthesiser.speak`.
    """
    shaper = ClauseShaper(leveller, voice.rate, rate)
    pieces = [shaper.process(chunk.audio) for chunk in voice.begin().say(text, whole=True)]
    return np.concatenate([*pieces, shaper.finish()])
