"""Tells which hops of some audio hold nothing but the echo of what was played, whatever the canceller did.

An echo holds only frequencies that were played a known delay earlier, at about one gain. So what was played
sets a bound on each frequency at each moment. A person passes that bound even when they say the same words,
because their pitch and their timing differ.
"""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from backchat.audio.samples import HEARING_RATE, HOP_SAMPLES, Audio
from backchat.hearing.echo.linear import power
from backchat.system.network import Floats

Flags = NDArray[np.bool_]

RINGING_HOPS = 80  # how long after its delay a loud echo is still expected
FINDING_HOPS = 100  # how long an echo can sound before its delay is found

_FRAME_SAMPLES = 1024  # long enough to separate the harmonics of a low voice
_WINDOW = np.hanning(_FRAME_SAMPLES).astype(np.float32)
_BINS = slice(*(_FRAME_SAMPLES * hz // HEARING_RATE for hz in (150, 5000)))
_SAME_SPEAKER_SAMPLES = HEARING_RATE // 10
_EARLY_HOPS = 4  # a delay is found up to this much too long
# The echo's power is multiplied by this at each hop; a bare room takes 1.2 s to fall by 60 dB.
_RINGING = 1e-4 ** (1 / RINGING_HOPS)
_SPREAD = 0.003  # this share of a bound's mean is added to every frequency, for a small speaker's distortion
_AUDIBLE_POWER = 0.2  # of a frame at -60 dBFS
_STRONG_SHARE = 1 / 30  # frames within 15 dB of the loudest show the echo's gain
_GAIN_HOPS = 31  # a canceller's gain is taken as its highest in this time
# The room's frequency response is smoothed over 80 Hz, so that it cannot fit a person's harmonics.
_COLOUR_BINS = 5
_MARGIN = 30.0  # reverberation seldom lifts a frequency 15 dB over the bound
_NOISE_PERCENTILE, _ABOVE_NOISE = 20, 25.0  # a steady noise stays within 14 dB of its lulls
_PERSON_SHARE = 0.15  # a frame may hold a person if this share of its power is above the bound
_SYLLABLE_HOPS, _LEAST_PERSON_HOPS = 15, 8  # a person is heard if most frames of a syllable do
_CONSONANT_HOPS = 15  # kept on each side of a person's syllable, since a consonant is too faint to judge
_TINY = 1e-10


def own_voice_hops(heard: Audio, raw: Audio, played: Audio, echo_delays: Sequence[tuple[int, ...]]) -> Flags:
    """For each hop of `heard`, whether it is only echo.

    `raw` is the microphone before the canceller, and `echo_delays` is what the `DelayFinder` found at each
    hop. All are equally long, and on one clock.
    """
    heard_power, raw_power, played_power = map(_spectrogram, (heard, raw, played))
    # A canceller that expects the wrong echo adds sound. A person cannot be louder after it than in the raw
    # microphone.
    heard_power = np.minimum(heard_power, raw_power)
    # A muted microphone shows nothing of the room's echo or its noise.
    is_live = raw_power.max(axis=1) > 2 * _TINY
    echo = np.zeros_like(heard_power)
    is_expected = np.zeros(len(echo), bool)
    for delays_samples in _by_speaker(echo_delays):
        is_found = np.array([not delays_samples.isdisjoint(delays) for delays in echo_delays])
        bound = _echo_bound(played_power, delays_samples)
        is_audible = is_live & (bound.sum(axis=1) > _AUDIBLE_POWER)
        is_due = is_audible & _around(is_found, 2 * FINDING_HOPS + 1).any(axis=1)
        if is_due.any():
            echo[is_due] += _fitted(bound[is_due], heard_power[is_due], raw_power[is_due])
            is_expected |= is_due
    if not is_expected.any():
        return is_expected
    noise = np.percentile(heard_power[is_live][::4], _NOISE_PERCENTILE, axis=0)
    return is_expected & ~_person_hops(heard_power, echo, noise)


def _by_speaker(echo_delays: Sequence[tuple[int, ...]]) -> list[set[int]]:
    """Groups of delays that are close together. Each group has a gain and a colour of its own."""
    groups: list[set[int]] = []
    for delay in sorted({delay for delays in echo_delays for delay in delays}):
        if not groups or delay - min(groups[-1]) > _SAME_SPEAKER_SAMPLES:
            groups.append(set())
        groups[-1].add(delay)
    return groups


def _echo_bound(played: Floats, delays_samples: set[int]) -> Floats:
    """The most power that the echo can have at each hop and frequency, at a gain of one."""
    bound = np.full_like(played, _TINY)
    delays_hops = {delay // HOP_SAMPLES for delay in delays_samples}
    for lag in {max(0, delay - early) for delay in delays_hops for early in (0, _EARLY_HOPS)}:
        np.maximum(bound[lag:], played[: max(0, len(played) - lag)], out=bound[lag:])
    for hop in range(1, len(bound)):
        np.maximum(bound[hop], bound[hop - 1] * _RINGING, out=bound[hop])
    spread: Floats = bound + _SPREAD * bound.mean(axis=1, keepdims=True)
    return spread


def _fitted(bound: Floats, heard: Floats, raw: Floats) -> Floats:
    """The bound, shaped by the room's frequency response and scaled to the echo that the canceller leaves."""
    totals = bound.sum(axis=1)
    colour = np.average(np.log(raw / bound), axis=0, weights=np.sqrt(bound))
    bound = bound * np.exp(_around(colour, _COLOUR_BINS).mean(axis=1))
    # The mean is weighted toward the bound's strongest frequencies, where a person hardly moves it.
    heard_gains, raw_gains = (
        np.average(np.log(each / bound), axis=1, weights=bound) for each in (heard, raw)
    )
    # Without this limit, a person who speaks in the echo's faint tail could pass for a very loud echo.
    highest_gain = raw_gains[totals > totals.max() * _STRONG_SHARE].max()
    gains = np.minimum(_around(heard_gains, _GAIN_HOPS).max(axis=1), highest_gain)
    fitted: Floats = bound * np.exp(gains)[:, None]
    return fitted


def _person_hops(heard: Floats, echo: Floats, noise: Floats) -> Flags:
    explained = echo * _MARGIN + noise * _ABOVE_NOISE + 1e-5
    unexplained = (heard * (heard > explained)).sum(axis=1)
    least = heard.sum(axis=1) * _PERSON_SHARE
    is_syllable = _around(unexplained > least, _SYLLABLE_HOPS).sum(axis=1) >= _LEAST_PERSON_HOPS
    # The hops around a syllable are the person's too, unless an echo there is much louder than the person.
    nearby = _around(unexplained * is_syllable, 2 * _CONSONANT_HOPS + 1).max(axis=1)
    is_person: Flags = nearby > least
    return is_person


def _spectrogram(audio: Audio) -> Floats:
    """The power of each frequency, in a frame around each hop."""
    padded = np.pad(audio, (_FRAME_SAMPLES - HOP_SAMPLES) // 2)
    frames = sliding_window_view(padded, _FRAME_SAMPLES)[::HOP_SAMPLES]
    return power(np.fft.rfft(frames * _WINDOW)[:, _BINS]) + _TINY


def _around(values: np.ndarray, count: int) -> np.ndarray:
    """For each value, a row of the `count` values that are centred on it, mirrored at the ends."""
    return sliding_window_view(np.pad(values, count // 2, mode="reflect"), count)
