"""The few sounds that are not speech, synthesised at any rate."""

import numpy as np

from backchat.audio.samples import Audio, from_db, rms

# With 0.5 s of training, AEC3 lets 9 dB more of the first reply's echo through. More than 0.8 s gains little.
_TRAINING_S = 0.8
_TRAINING_DBFS = -33.0  # about 13 dB under speech


def wake_cue(rate: int) -> Audio:
    """Two quick rising notes."""
    return _notes(rate, (660, 990), note_s=0.08, peak_dbfs=-22)


def sleep_cue(rate: int) -> Audio:
    """One soft low note."""
    return _notes(rate, (392,), note_s=0.16, peak_dbfs=-30)


def failure_cue(rate: int) -> Audio:
    """Two slower falling notes."""
    return _notes(rate, (440, 311), note_s=0.2, peak_dbfs=-18)


def ring_cue(rate: int) -> Audio:
    """Four bright notes, for a timer or an alarm whose words must wait."""
    return _notes(rate, (880, 1175, 880, 1175), note_s=0.15, peak_dbfs=-12)


def training_sound(rate: int) -> Audio:
    """A soft noise, from which the echo canceller learns the room. A chime would have too few frequencies."""
    samples = round(_TRAINING_S * rate)
    hz = np.fft.rfftfreq(samples, 1 / rate)
    spectrum = ((hz > 120) & (hz < 7800)) / (1 + (hz / 500) ** 2) ** 0.35  # tilted, so as not to hiss
    noise = np.fft.irfft(spectrum * np.exp(2j * np.pi * np.random.default_rng(0).random(len(hz))), samples)
    breath: Audio = (noise * np.hanning(samples) ** 0.35).astype(np.float32)
    return breath * np.float32(from_db(_TRAINING_DBFS) / rms(breath))


def _notes(rate: int, pitches_hz: tuple[int, ...], note_s: float, peak_dbfs: float) -> Audio:
    time_s = np.arange(round(note_s * rate)) / rate
    envelope = np.minimum(time_s / 0.008, 1) * (1 - time_s / note_s) ** 2  # no click at either end
    notes = np.concatenate([np.sin(2 * np.pi * hz * time_s) * envelope for hz in pitches_hz])
    cue: Audio = (notes * from_db(peak_dbfs) / np.abs(notes).max()).astype(np.float32)
    return cue
