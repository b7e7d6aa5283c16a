"""The hearing engines that the settings name."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from backchat.hearing.activity import VoiceDetector
from backchat.hearing.cleaner import Canceller
from backchat.hearing.silero import Silero
from backchat.hearing.transcriber import Transcriber
from backchat.hearing.webrtc import WebRtcCanceller
from backchat.hearing.whisper import Whisper
from backchat.models.store import Store
from backchat.settings import Settings


def open_transcriber(settings: Settings, store: Store, threads: int) -> Transcriber:
    return Whisper(store.whisper(settings.asr.model), Path(settings.asr.model).name, settings.lang, threads)


def open_cancellers(settings: Settings, store: Store) -> tuple[str, Callable[[], Canceller]]:
    """Its name, and a maker of one for each conversation."""
    return "WebRTC AEC3 on CPU", WebRtcCanceller


def open_detectors(settings: Settings, store: Store) -> tuple[str, Callable[[], VoiceDetector]]:
    """Its name, and a maker of one for each conversation."""
    return "Silero on CPU", partial(Silero)
