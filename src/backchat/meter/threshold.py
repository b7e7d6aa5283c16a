"""The automatic threshold: a margin above the lane's noise floor, which it follows."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from backchat.audio.samples import Audio, from_db, silence

_SEGMENT_WINDOWS = 20  # the median of 200 ms ignores clicks, and still finds the pause between two phrases
_MEMORY_SEGMENTS = 100  # nobody talks for 20 s without such a pause
_DIGITAL_SILENCE = from_db(-100)  # under 16-bit dither
NOISE_MARGIN = from_db(12)  # narrow-band noise passes this in about one window in 60,000
_NARROWEST_MARGIN = from_db(8)  # for speech that is itself barely over the noise
_AUDIBLE = from_db(-50)  # beside speech at a usual level, anything quieter is breath or reverberation
_BELOW_SPEECH = from_db(-25)  # the same distance, for a quiet recording
_FAINTEST = from_db(-75)


class Threshold:
    """Each segment's threshold comes from the segments before it, so block sizes change nothing."""

    def __init__(self) -> None:
        self.faintest = _FAINTEST
        self._medians = np.full(_MEMORY_SEGMENTS, np.inf, np.float32)
        self._loudest = np.float32(0)
        self._partial = silence(0)
        self._segments_seen = 0
        self._padding_segments = 0

    @property
    def floor(self) -> float:
        """The lane's usual noise of late, which a dropout does not lower."""
        return float(np.sort(self._medians)[_MEMORY_SEGMENTS // 10])

    def prime(self, levels: Audio) -> None:
        """Start from what a sample of the lane shows."""
        medians = _segment_medians(levels) if len(levels) >= _SEGMENT_WINDOWS else levels
        if not len(medians):
            return
        padding = int(np.argmax(medians > _DIGITAL_SILENCE))
        rest = medians[padding + 1 :]
        # Zeros before a steady noise are an editor's padding, not the room.
        if (
            padding
            and len(rest)
            and np.sum(rest < 1.5 * rest.min()) >= 5
            and rest.max() > NOISE_MARGIN * rest.min()
        ):
            medians, self._padding_segments = rest, padding + 1
        self._medians[:] = medians.min()
        self._loudest = medians.max()

    def overlook(self, windows: int) -> None:
        """The next windows are filling for lost audio, and say nothing of the floor."""
        self._padding_segments = self._segments_seen + windows // _SEGMENT_WINDOWS + 2

    def follow(self, levels: Audio) -> tuple[Audio, Audio]:
        """The threshold and the noise floor at each of these windows."""
        begun = len(self._partial)
        joined = np.concatenate([self._partial, levels])
        medians = _segment_medians(joined)
        self._partial = joined[len(medians) * _SEGMENT_WINDOWS :]
        medians[: max(0, self._padding_segments - self._segments_seen)] = self._medians.min()
        self._segments_seen += len(medians)

        history = np.concatenate([self._medians, medians])
        floor = sliding_window_view(history, _MEMORY_SEGMENTS).min(axis=1)
        loudest = np.maximum.accumulate(np.concatenate([[self._loudest], medians]))
        self._medians, self._loudest = history[-_MEMORY_SEGMENTS:], loudest[-1]

        halfway = np.clip(
            np.sqrt(floor * np.maximum(loudest, 1e-9)), floor * _NARROWEST_MARGIN, floor * NOISE_MARGIN
        )
        threshold = np.where(
            loudest > np.maximum(floor, _DIGITAL_SILENCE) * NOISE_MARGIN,  # something has been heard
            np.maximum(halfway, np.clip(loudest * _BELOW_SPEECH, self.faintest, _AUDIBLE)),
            np.maximum(floor * NOISE_MARGIN, _AUDIBLE),
        )
        segment = (begun + np.arange(len(levels))) // _SEGMENT_WINDOWS
        return threshold[segment], floor[segment]


def _segment_medians(levels: Audio) -> Audio:
    segments = levels[: len(levels) // _SEGMENT_WINDOWS * _SEGMENT_WINDOWS].reshape(-1, _SEGMENT_WINDOWS)
    return np.sort(segments, axis=1)[:, _SEGMENT_WINDOWS // 2].copy()
