"""Where to cut a long utterance, so that each piece fits a transcriber's window and no word is split."""

import numpy as np

from backchat.audio.samples import HEARING_RATE, HOP_SAMPLES, Audio, window_rms

_SHORTEST_S = 17  # a piece this long gives its words all the context that helps
_DUE_S = 24  # late, as a cut can cost a word, but with time to spare for doing it under speech
_LONGEST_S = 28  # Whisper's window is 30
_PAUSE_HOPS = 40  # so that the end of a sentence beats a breath inside one
_SPEECH_AFTER_S = 1  # the turn goes on past the cut, so the next piece has words in it


def next_cut(audio: Audio, hurry: bool) -> int:
    """The sample at which to close the piece that `audio` begins with, or 0 to let it grow."""
    if len(audio) < (_LONGEST_S if hurry else _DUE_S) * HEARING_RATE:
        return 0
    levels = window_rms(audio[: _LONGEST_S * HEARING_RATE], HOP_SAMPLES)
    first = _SHORTEST_S * 100
    smoothed = np.convolve(levels[first : -_SPEECH_AFTER_S * 100], np.hanning(_PAUSE_HOPS), "valid")
    return (first + int(smoothed.argmin()) + _PAUSE_HOPS // 2) * HOP_SAMPLES
