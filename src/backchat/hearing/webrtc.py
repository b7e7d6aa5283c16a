"""WebRTC's AEC3 and noise suppressor."""

from pywebrtc_audio import AudioProcessor

from backchat.audio.samples import HEARING_RATE, Audio


class WebRtcCanceller:
    """Follows one pair of 16 kHz streams."""

    delay_samples = 224  # its block framing and the noise suppressor's overlap

    def __init__(self) -> None:
        self._processor = AudioProcessor(HEARING_RATE, echo_cancellation=True, noise_suppression=True)

    def process(self, mic: Audio, reference: Audio) -> Audio:
        """The microphone less the echo of `reference`. Both are the same whole number of hops."""
        return self._processor.process(mic, reference)
