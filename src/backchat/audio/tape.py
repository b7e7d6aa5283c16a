"""Audio that only ever grows."""

from backchat.audio.samples import Audio, silence


class Tape:
    """Appending is cheap, and a view taken earlier stays valid, so another thread may read it."""

    def __init__(self) -> None:
        self._buffer = silence(0)
        self._length = 0

    def __len__(self) -> int:
        return self._length

    @property
    def audio(self) -> Audio:
        return self._buffer[: self._length]

    def append(self, audio: Audio) -> None:
        end = self._length + len(audio)
        if end > len(self._buffer):
            grown = silence(2 * end)
            grown[: self._length] = self.audio
            self._buffer = grown
        self._buffer[self._length : end] = audio
        self._length = end
