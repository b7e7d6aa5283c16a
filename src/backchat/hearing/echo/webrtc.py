"""WebRTC's AEC3 and noise suppressor."""

import numpy as np
from pywebrtc_audio import AudioProcessor

from backchat.audio.samples import HEARING_RATE, HOP_SAMPLES, Audio, SampleQueue, silence
from backchat.hearing.echo.double_talk import DoubleTalk, Verdict

# How much of AEC3's output is taken, and of the linear filter's.
_SHARES = {Verdict.UNSURE: (1.0, 0.0), Verdict.TALK: (0.0, 1.0), Verdict.ECHO: (0.05, 0.0)}


class WebRtcCanceller:
    """Follows one pair of 16 kHz streams."""

    delay_samples = 224  # the delay of AEC3's block framing and the noise suppressor's overlap

    def __init__(self) -> None:
        self.gentle = silence(0)
        self.reset()

    def reset(self) -> None:
        self._processor = AudioProcessor(HEARING_RATE, echo_cancellation=True, noise_suppression=True)
        self._double_talk = DoubleTalk()
        self._unsuppressed = SampleQueue()
        self._unsuppressed.push(silence(self.delay_samples))
        self._shares = _SHARES[Verdict.UNSURE]

    def process(self, mic: Audio, reference: Audio) -> Audio:
        """The microphone with the echo of `reference` removed. Both are the same whole number of hops."""
        clean: Audio = self._processor.process(mic, reference)
        self.gentle = silence(len(mic))
        for start in range(0, len(mic), HOP_SAMPLES):
            hop = slice(start, start + HOP_SAMPLES)
            left, verdict = self._double_talk.process(mic[hop], reference[hop])
            self._unsuppressed.push(left)
            left = self._unsuppressed.pop(HOP_SAMPLES)
            shares = _SHARES[verdict]
            if not shares == self._shares == _SHARES[Verdict.UNSURE]:
                of_clean, of_left = np.linspace(self._shares, shares, HOP_SAMPLES).T
                clean[hop] = clean[hop] * of_clean + left * of_left
            self._shares = shares
            self.gentle[hop] = clean[hop] if verdict is Verdict.ECHO else left
        return clean
