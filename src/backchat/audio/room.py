"""Simulates the echo from a loudspeaker to the microphone, for tests, benchmarks and the meter's caller."""

import numpy as np

from backchat.audio.samples import Audio, from_db, silence

_DIRECT_SHARE = 0.7  # of the echo's energy: a laptop's speaker is much nearer than its walls
_RT60_S = 0.3  # a living room
_DRIVE = 1.2  # a small speaker squeezes full-scale peaks by 3 dB, which no linear canceller can model


def room_response(rate: int, delay_s: float = 0.04) -> Audio:
    """The devices' delay, the direct sound, then reflections until they have died away by 40 dB."""
    tail_s = np.arange(1, max(2, round(rate * _RT60_S * 40 / 60))) / rate
    reflections = np.random.default_rng(0).standard_normal(len(tail_s)) * 1e-3 ** (tail_s / _RT60_S)
    reflections *= np.sqrt((1 - _DIRECT_SHARE) / (reflections @ reflections))
    parts = [silence(round(delay_s * rate)), np.sqrt([_DIRECT_SHARE]), reflections]
    return np.concatenate(parts).astype(np.float32)


class Room:
    """Gives the echo of what is played, block by block. Blocks may be of any length."""

    def __init__(
        self, rate: int, gain_db: float, response: Audio | None = None, *, saturate: bool = True
    ) -> None:
        """`gain_db` is the echo's level against the sound played; `response` may be a measured one."""
        response = room_response(rate) if response is None else response
        self._response = response * np.float32(from_db(gain_db) / np.linalg.norm(response))
        self._saturate = saturate
        self._spectrum = np.fft.rfft(silence(1))
        self._ringing = silence(0)

    def process(self, played: Audio) -> Audio:
        """What the microphone picks up while `played` sounds."""
        silent_samples = max(len(played), len(self._ringing))
        echo = self._convolve(played) if played.any() else silence(silent_samples)
        echo[: len(self._ringing)] += self._ringing
        self._ringing = echo[len(played) :]
        return echo[: len(played)]

    def _convolve(self, played: Audio) -> Audio:
        length = len(played) + len(self._response) - 1
        size = 1 << length.bit_length()
        if len(self._spectrum) != size // 2 + 1:
            self._spectrum = np.fft.rfft(self._response, size)
        driven = np.tanh(_DRIVE * played) / _DRIVE if self._saturate else played
        return np.fft.irfft(np.fft.rfft(driven, size) * self._spectrum, size)[:length].astype(np.float32)
