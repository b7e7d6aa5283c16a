"""The models that the ears use. They hold no conversation's state."""

from collections.abc import Callable
from dataclasses import dataclass

from backchat.hearing.activity.activity import VoiceDetector
from backchat.hearing.asr.transcriber import Transcriber
from backchat.hearing.echo.cleaner import Canceller
from backchat.hearing.embedding import Embedder
from backchat.hearing.wake import WakeSpotter


@dataclass(frozen=True)
class HearingModels:
    canceller_name: str
    new_canceller: Callable[[], Canceller | None]
    detector_name: str
    new_detector: Callable[[], VoiceDetector]
    transcriber: Transcriber
    wake: WakeSpotter | None
    embedder: Embedder | None  # for English only
