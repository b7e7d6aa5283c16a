"""The audio service's two signal paths, with no sockets in them."""

from dataclasses import replace

import numpy as np

from backchat.audio.echo_measure import EchoMonitor
from backchat.audio.resample import Resampler
from backchat.audio.samples import Audio, SampleQueue, from_db, from_pcm16, silence
from backchat.devices.device import Block
from backchat.hearing.echo.cleaner import Canceller, Cleaner
from backchat.settings.hearing import Aec

_RAMP_S = 0.005  # long enough that a change of gain, or a cut, does not click
_HEADROOM = 0.98


class Ear:
    """Gain, canceller, gain. With no canceller, nothing but the gains touches the sound."""

    def __init__(
        self, settings: Aec, canceller: Canceller | None, pre_gain_db: float, gain_db: float
    ) -> None:
        self.echo = EchoMonitor()
        self.pre_gain = from_db(pre_gain_db)
        self._total_gain = from_db(pre_gain_db + gain_db)
        if not canceller:
            settings = replace(settings, hpf_hz=0, gate_dbfs=-200)
        self._cleaner = Cleaner(settings, canceller)

    def process(self, block: Block) -> tuple[Audio, Audio, Audio]:
        """(raw, clean, reference); `raw` has no gain."""
        # A clipped echo cannot be cancelled, so any gain that would clip is moved to after the canceller, and
        # stays there.
        peak = float(np.abs(block.mic).max())
        if peak * self.pre_gain > _HEADROOM:
            self.pre_gain = min(self.pre_gain, max(1.0, _HEADROOM / peak))
        raw, clean, reference = self._cleaner.process(block.mic * self.pre_gain, block.reference)
        raw = raw / self.pre_gain
        clean = clean / self.pre_gain
        self.echo.push(raw, clean, reference)
        return raw, clean * self._total_gain, reference


class ServiceMouth:
    """One client's s16 on its way to the card. It is converted as late as possible, so a cut is cheap."""

    def __init__(self, rate: int, card_rate: int) -> None:
        self.rate = rate
        self._card_rate = card_rate
        self.received_bytes = 0
        self.drains = 0  # DRAIN frames that have yet to be answered
        self.waiting = bytearray()
        self._converted = SampleQueue()
        self._resampler: Resampler | None = None

    def push(self, pcm: bytes) -> None:
        self.waiting += pcm
        self.received_bytes += len(pcm)

    def is_empty(self) -> bool:
        return len(self.waiting) < 2 and not self._converted

    def progress(self, card_samples: int) -> int:
        """How many of the client's samples have gone out, if the card still holds `card_samples` of them."""
        behind = (card_samples + len(self._converted)) * self.rate // self._card_rate
        return max(0, self.received_bytes // 2 - len(self.waiting) // 2 - behind)

    def pop(self, samples: int) -> Audio:
        """Up to `samples` at the card's rate."""
        while len(self._converted) < samples and len(self.waiting) >= 2:
            size = 2 * min(len(self.waiting) // 2, samples * self.rate // self._card_rate + 1)
            audio = from_pcm16(bytes(self.waiting[:size]))
            del self.waiting[:size]
            if self.rate != self._card_rate:
                self._resampler = self._resampler or Resampler(self.rate, self._card_rate)
                audio = self._resampler.process(audio)
            self._converted.push(audio)
        if self.drains and self._resampler and len(self.waiting) < 2:
            self._converted.push(self._resampler.flush())
            self._resampler = None
        return self._converted.pop(samples)

    def cut(self) -> Audio:
        """Drop what is queued. Returns the start of it, faded out."""
        tail = self.pop(round(_RAMP_S * self._card_rate))
        self.waiting.clear()
        self._converted = SampleQueue()
        self._resampler = None
        return tail * np.linspace(1, 0, len(tail), dtype=np.float32)


class Fader:
    """Moves to each new gain along a ramp."""

    def __init__(self, rate: int) -> None:
        self._step = 1 / (_RAMP_S * rate)
        self._gain = 1.0

    def process(self, audio: Audio, gain: float) -> Audio:
        if not len(audio):
            return silence(0)
        reach = self._step * np.arange(1, len(audio) + 1)
        gains = np.clip(gain, self._gain - reach, self._gain + reach)
        self._gain = float(gains[-1])
        faded: Audio = (audio * gains).astype(np.float32)
        return faded
