"""How late and how loud the speaker's echo is, and how much of it the canceller removes."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from backchat.audio.samples import HEARING_RATE, Audio, rms, to_db, window_rms

MAX_DELAY_SAMPLES = 2 * HEARING_RATE  # a television or a network speaker takes 1.5 s, and a socket adds more
MAX_REMOVED_DB = 60.0  # a noise gate would make the true figure infinite
_WINDOW_SAMPLES = HEARING_RATE // 10
_AUDIBLE_RMS = 1e-3
_MIN_WINDOWS = 3
# The correlation at the best lag must be this many times that of the lags around it. Unrelated speech or
# noise reaches about 6.
_PROMINENCE = 10.0
# Only nearby lags are compared, since the clips overlap less at long lags.
_NEARBY_SAMPLES = HEARING_RATE * 6 // 10
_REMEMBERED_SAMPLES = 4 * HEARING_RATE


@dataclass(frozen=True)
class Echo:
    delay_ms: float  # behind the reference, as the canceller sees it
    level_db: float  # at the microphone, relative to what was played
    removed_db: float  # the median over time, so that a word from the user does not count against it


def measure_echo(raw: Audio, clean: Audio, reference: Audio) -> Echo | None:
    """From equally long, aligned 16 kHz audio. None if too little was played or no echo of it is heard."""
    delay = _delay_samples(raw, reference)
    if delay is None:
        return None
    played = window_rms(reference[: len(reference) - delay], _WINDOW_SAMPLES)
    sounding = played > max(_AUDIBLE_RMS, played.max(initial=0) / 10)
    if sounding.sum() < _MIN_WINDOWS:
        return None
    heard, left = (window_rms(audio[delay:], _WINDOW_SAMPLES)[sounding] for audio in (raw, clean))
    share_left = float(np.median((left + 1e-9) / (heard + 1e-9)))
    return Echo(
        delay_ms=1000 * delay / HEARING_RATE,
        level_db=to_db(float(np.median(heard / played[sounding]))),
        removed_db=min(-to_db(share_left), MAX_REMOVED_DB),
    )


def _delay_samples(raw: Audio, reference: Audio) -> int | None:
    """The peak of the cross-correlation, whitened so that a voice's pitch makes no false peaks."""
    if len(raw) < _MIN_WINDOWS * _WINDOW_SAMPLES:
        return None
    size = 1 << (len(raw) + MAX_DELAY_SAMPLES).bit_length()
    cross = np.fft.rfft(raw, size) * np.fft.rfft(reference, size).conj()
    magnitude = np.abs(cross)
    # Empty bands are not whitened: in them, the cut ends of the two clips would line up as a peak.
    whitened = cross / (magnitude + magnitude.mean() / 10 + 1e-20)
    by_lag = np.abs(np.fft.irfft(whitened)[: min(MAX_DELAY_SAMPLES, len(raw))]).astype(np.float32)
    best = int(by_lag.argmax())
    nearby = by_lag[max(0, best - _NEARBY_SAMPLES // 2) :][:_NEARBY_SAMPLES]
    return best if by_lag[best] > _PROMINENCE * rms(nearby) else None


class EchoMonitor:
    """Remembers the last few seconds in which the speaker, or its echo, could be heard."""

    def __init__(self) -> None:
        self._blocks: deque[Audio] = deque()
        self._samples = 0
        self._quiet_samples = MAX_DELAY_SAMPLES

    def push(self, raw: Audio, clean: Audio, reference: Audio) -> None:
        if rms(reference) > _AUDIBLE_RMS:
            self._quiet_samples = 0
        else:
            self._quiet_samples += len(reference)
        if len(raw) and self._quiet_samples < MAX_DELAY_SAMPLES:
            self._blocks.append(np.stack([raw, clean, reference]))
            self._samples += len(raw)
            while self._samples - self._blocks[0].shape[1] >= _REMEMBERED_SAMPLES:
                self._samples -= self._blocks.popleft().shape[1]

    def measure(self) -> Echo | None:
        return measure_echo(*np.concatenate(self._blocks, axis=1)) if self._blocks else None
