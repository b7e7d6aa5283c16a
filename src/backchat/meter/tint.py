"""Where Silero hears speech in the microphone's lane. It colours the waveform as it is drawn."""

from backchat.audio.resample import Resampler
from backchat.audio.samples import HEARING_RATE, Audio, SampleQueue
from backchat.hearing.activity.silero import WINDOW_SAMPLES, Silero
from backchat.meter.speech import FRAME_S, SPEECH_OFF, SPEECH_ON
from backchat.meter.timeline import Span

_LEAD_S = 0.1  # it needs about this much of a word to be sure


class Tint:
    def __init__(self, rate: int) -> None:
        self.speech: list[Span] = []
        self._silero, self._resampler, self._queue = Silero(), Resampler(rate, HEARING_RATE), SampleQueue()
        self._now_s, self._speaking = 0.0, False

    def process(self, audio: Audio) -> None:
        self._queue.push(self._resampler.process(audio))
        while len(self._queue) >= WINDOW_SAMPLES:
            probability = self._silero.process(self._queue.pop(WINDOW_SAMPLES))
            self._speaking = probability > (SPEECH_OFF if self._speaking else SPEECH_ON)
            self._now_s += FRAME_S
            if self._speaking:
                start_s = self._now_s - FRAME_S - _LEAD_S
                if self.speech and self.speech[-1].end_s >= start_s:
                    start_s = self.speech.pop().start_s
                self.speech.append(Span(start_s, self._now_s))
