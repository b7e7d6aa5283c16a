"""How a turn ended, and the times that a report gives of it."""

from dataclasses import dataclass, field

from backchat.audio.samples import Audio, silence
from backchat.session.events import Trace


@dataclass(frozen=True)
class WallTimes:
    """The moments of a spoken turn, by `time.monotonic`."""

    last_sound_at: float
    paused_at: float
    transcribed_at: float
    closed_at: float

    def trace(
        self, first_token_at: float | None, first_audio_at: float | None, sounded_at: float | None
    ) -> Trace:
        return Trace(
            paused_ms=self._since_ms(self.paused_at),
            transcribed_ms=self._since_ms(self.transcribed_at),
            first_token_ms=self._since_ms(first_token_at) if first_token_at else None,
            first_audio_ms=self._since_ms(first_audio_at) if first_audio_at else None,
            closed_ms=self._since_ms(self.closed_at),
            sounded_ms=self._since_ms(sounded_at) if sounded_at else None,
        )

    def _since_ms(self, moment: float) -> int:
        return round((moment - self.last_sound_at) * 1000)


@dataclass(frozen=True)
class ClosedTurn:
    """Moments are on the sample clock. A turn that was not spoken has no audio, and takes no time."""

    heard: str | None  # None for an announcement, and with native ears
    in_at_ms: int
    speech_start_ms: int
    speech_end_ms: int
    closed_ms: int
    raw: Audio = field(default_factory=lambda: silence(0))
    clean: Audio = field(default_factory=lambda: silence(0))
    wall: WallTimes | None = None  # None unless it was spoken in real time

    @classmethod
    def unspoken(cls, heard: str | None, now_ms: int) -> "ClosedTurn":
        return cls(heard, now_ms, now_ms, now_ms, now_ms)
