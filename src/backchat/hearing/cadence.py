"""How the voice sounds just before a pause.

The last syllable of a turn glides up or down and dies away slowly. Before a gap between two words, or a
search for the next one, the voice stays level and stops short.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from backchat.audio.samples import HEARING_RATE, HOP_SAMPLES, Audio, from_db, window_rms

_LEVEL_SAMPLES = 3 * HEARING_RATE  # the latest words, whose loud hops give the voice's level
_LOUD_PERCENTILE = 95
_FADE_FROM_DB, _FADE_TO_DB = -12, -30

_PITCH_SAMPLES = 3 * HEARING_RATE // 2
_FRAME_SAMPLES = 4 * HOP_SAMPLES  # over two periods of the lowest voice
_PERIODS = slice(HEARING_RATE // 450, HEARING_RATE // 67)  # in samples: from a child's voice to a bass
_VOICED_CORRELATION = 0.45  # a hiss or a breath stays below this
_VOICED_DB = -28
_LAST_HOPS = slice(-5, None)  # of voice
_EARLIER_HOPS = slice(-20, -10)
_FEWEST_VOICED_HOPS = 13
_MOST_GLIDE_SEMITONES = 6.0  # a wider one is usually an error of an octave


def cadence_of(audio: Audio) -> tuple[float, float]:
    """How many milliseconds the last sound took to fade, and over how many semitones its pitch moved."""
    if len(audio) < _FRAME_SAMPLES or not audio.any():
        return 0.0, 0.0
    return _fade_ms(audio[-_LEVEL_SAMPLES:]), _glide_semitones(audio[-_PITCH_SAMPLES:])


def _fade_ms(audio: Audio) -> float:
    levels = window_rms(audio[len(audio) % HOP_SAMPLES :], HOP_SAMPLES)
    loud = np.percentile(levels, _LOUD_PERCENTILE)
    last_loud = np.flatnonzero(levels >= loud * from_db(_FADE_FROM_DB))[-1]
    last_audible = np.flatnonzero(levels >= loud * from_db(_FADE_TO_DB))[-1]
    return float(1000 * (last_audible - last_loud) * HOP_SAMPLES / HEARING_RATE)


def _glide_semitones(audio: Audio) -> float:
    frames = sliding_window_view(audio, _FRAME_SAMPLES)[::HOP_SAMPLES]
    spectra = np.fft.rfft(frames, _FRAME_SAMPLES + _FRAME_SAMPLES // 2)
    correlations = np.fft.irfft(np.abs(spectra) ** 2)
    powers, candidates = correlations[:, 0], correlations[:, _PERIODS]
    is_periodic = candidates.max(axis=1) > _VOICED_CORRELATION * powers
    is_voiced = is_periodic & (powers > powers.max() * from_db(_VOICED_DB) ** 2)
    semitones = 12 * np.log2(_PERIODS.start + candidates[is_voiced].argmax(axis=1))
    if len(semitones) < _FEWEST_VOICED_HOPS:
        return 0.0
    glide = np.median(semitones[_LAST_HOPS]) - np.median(semitones[_EARLIER_HOPS])
    return min(abs(float(glide)), _MOST_GLIDE_SEMITONES)
