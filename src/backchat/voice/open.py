"""The voice that the settings name. Only the chosen engine is imported."""

from pathlib import Path

from backchat.errors import BackchatError
from backchat.models.catalogue import default_voice, voice_entry
from backchat.models.store import Store
from backchat.settings import Settings
from backchat.system.optional import gguf_file, require
from backchat.voice.voice import Voice


def open_voice(settings: Settings, store: Store, threads: int) -> Voice:
    if settings.tts.model == "piper":
        return _piper(settings, store, threads)
    return _vibevoice(settings, store, threads)


def _piper(settings: Settings, store: Store, threads: int) -> Voice:
    from backchat.voice.piper import Piper

    def on_disk(name: str) -> Path | None:
        """The model chooses this name, so it is never a path and never starts a download."""
        return store.find(name) if voice_entry(name) else None

    name = settings.tts.voice or default_voice(settings.lang)
    if name.endswith(".gguf"):
        raise BackchatError(
            f"--tts-voice: {name} is not a Piper voice; for VibeVoice add --tts-model vibevoice"
        )
    shown = Path(name).name.removesuffix(".json").removesuffix(".onnx")
    return Piper(store.piper(name), shown, threads, on_disk)


def _vibevoice(settings: Settings, store: Store, threads: int) -> Voice:
    from backchat.voice.vibevoice import VibeVoice

    tts = settings.tts
    model = voice = None
    if voice_entry(tts.model) or tts.model.endswith(".onnx"):
        raise BackchatError(
            f"--tts-model chooses the engine; give the Piper voice {tts.model} to --tts-voice"
        )
    if tts.model != "vibevoice":
        model = gguf_file("--tts-model", tts.model, "piper", "vibevoice")
    if tts.voice not in (None, "vibevoice-voice"):
        voice = gguf_file("--tts-voice", str(tts.voice), "vibevoice-voice")
    elif settings.lang != "en":
        raise BackchatError(
            f"VibeVoice's default voice is English; give --tts-voice a file for {settings.lang}"
        )
    require("crispasr", "VibeVoice")
    return VibeVoice(
        model or store.fetch("vibevoice"), voice or store.fetch("vibevoice-voice"), settings, threads
    )
