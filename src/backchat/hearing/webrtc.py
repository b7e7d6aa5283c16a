"""WebRTC's AEC3 and noise suppressor."""

import numpy as np
from pywebrtc_audio import AudioProcessor

from backchat.audio.samples import HEARING_RATE, HOP_SAMPLES, Audio, SampleQueue, silence
from backchat.hearing.double_talk import DoubleTalk


class WebRtcCanceller:
    """Follows one pair of 16 kHz streams."""

    delay_samples = 224  # its block framing and the noise suppressor's overlap

    def __init__(self) -> None:
        self._processor = AudioProcessor(HEARING_RATE, echo_cancellation=True, noise_suppression=True)
        self._double_talk = DoubleTalk()
        self._unsuppressed = SampleQueue()
        self._unsuppressed.push(silence(self.delay_samples))
        self._restoring = False

    def process(self, mic: Audio, reference: Audio) -> Audio:
        """The microphone less the echo of `reference`. Both are the same whole number of hops."""
        clean: Audio = self._processor.process(mic, reference)
        for start in range(0, len(mic), HOP_SAMPLES):
            hop = slice(start, start + HOP_SAMPLES)
            left, talking = self._double_talk.process(mic[hop], reference[hop])
            self._unsuppressed.push(left)
            left = self._unsuppressed.pop(HOP_SAMPLES)
            if talking or self._restoring:
                clean[hop] += (left - clean[hop]) * np.linspace(self._restoring, talking, HOP_SAMPLES)
            self._restoring = talking
        return clean
