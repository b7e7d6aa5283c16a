"""A growing utterance for engines that take only whole clips: each pass redoes the latest piece."""

from collections.abc import Callable, Sequence

from backchat.audio.samples import Audio
from backchat.errors import Cancelled
from backchat.hearing.asr.segments import next_cut
from backchat.hearing.asr.transcriber import Transcript


class WholePasses:
    def __init__(self, transcribe: Callable[[Audio], Transcript]) -> None:
        self._transcribe = transcribe
        self._closed: list[Transcript] = []
        self._start = 0

    def update(self, audio: Audio, cancelled: Callable[[], bool], hurry: bool = False) -> Transcript:
        while True:
            if cancelled():
                raise Cancelled
            cut = next_cut(audio[self._start :], hurry)
            piece = self._transcribe(audio[self._start : self._start + cut if cut else None])
            if not cut:
                return joined([*self._closed, piece])
            self._closed.append(piece)
            self._start += cut

    def log_odds(self, heard: str, instead: Sequence[str]) -> None:
        return None

    def log_probs(self, openings: Sequence[str]) -> None:
        return None

    def start_of(self, character: int) -> None:
        return None


def joined(pieces: list[Transcript]) -> Transcript:
    spoken = [piece for piece in pieces if piece.text.strip()]
    if not spoken:
        return Transcript("", confidence=0.0, no_speech=1.0)
    confidence, characters = 1.0, sum(len(piece.text) for piece in spoken)
    for piece in spoken:
        confidence *= piece.confidence ** (len(piece.text) / characters)
    text = " ".join(word for piece in spoken for word in piece.text.split())
    return Transcript(text, confidence, min(piece.no_speech for piece in spoken))
