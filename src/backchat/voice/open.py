"""The voice that the settings name."""

from pathlib import Path

from backchat.models.catalogue import default_voice, voice_entry
from backchat.models.store import Store
from backchat.settings import Settings
from backchat.voice.piper import Piper
from backchat.voice.voice import Voice


def open_voice(settings: Settings, store: Store, threads: int) -> Voice:
    def on_disk(name: str) -> Path | None:
        """The model chooses this name, so it is never a path and never starts a download."""
        return store.find(name) if voice_entry(name) else None

    name = settings.tts.voice or default_voice(settings.lang)
    return Piper(store.piper(name), Path(name).name.removesuffix(".onnx"), threads, on_disk)
