"""Where to cut a long utterance, so that each piece fits a transcriber's window and no word is split."""

import numpy as np

from backchat.audio.samples import HEARING_RATE, HOP_SAMPLES, Audio, window_rms

_SHORTEST_S = 18  # a piece this long gives its words all the context that helps
_URGED_S = 26  # from here any dip will do
_LONGEST_S = 28  # Whisper's window is 30
_PAUSE_HOPS = 25  # longer than the closure of any consonant
_PAUSE_BELOW_SPEECH = 0.1
_SPEECH_AFTER_S = 1  # the turn goes on past the cut, so the next piece has words in it


def next_cut(audio: Audio, hurry: bool) -> int:
    """The sample at which to close the piece that `audio` begins with, or 0 to let it grow."""
    if len(audio) < (_LONGEST_S if hurry else _SHORTEST_S + _SPEECH_AFTER_S + 1) * HEARING_RATE:
        return 0
    levels = window_rms(audio[: _LONGEST_S * HEARING_RATE], HOP_SAMPLES)
    first = _SHORTEST_S * 100
    smoothed = np.convolve(
        levels[first : -_SPEECH_AFTER_S * 100], np.ones(_PAUSE_HOPS) / _PAUSE_HOPS, "valid"
    )
    quietest = int(smoothed.argmin())
    is_pause = smoothed[quietest] < _PAUSE_BELOW_SPEECH * np.percentile(levels, 80)
    if not is_pause and len(audio) < _URGED_S * HEARING_RATE:
        return 0
    return (first + quietest + _PAUSE_HOPS // 2) * HOP_SAMPLES
