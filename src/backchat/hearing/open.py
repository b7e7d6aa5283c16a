"""The hearing engines that the settings name. Only the chosen ones are imported."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from backchat.errors import BackchatError
from backchat.hearing.activity.activity import VoiceDetector
from backchat.hearing.asr.transcriber import Transcriber
from backchat.hearing.echo.cleaner import Canceller
from backchat.models.catalogue import MULTILINGUAL_WHISPER, WHISPERS, Unavailable, default_whisper
from backchat.models.store import Store
from backchat.settings import Settings
from backchat.system.optional import GGML, GGUF, begins_with, gguf_file, named_file, require

_SILERO_SIGNATURE = GGML + b"\x0a\0\0\0silero-16k"
_LEAST_SILERO_BYTES = 100_000  # a whole one has 885,000; one cut off in its header aborts the library


def transcriber_name(settings: Settings, store: Store) -> str:
    """`--asr-model`, or the language's own Whisper, which is then on disk."""
    if settings.asr.model is not None:
        return settings.asr.model
    name = default_whisper(settings.lang)
    try:
        store.fetch(name)
    except Unavailable:
        if name == MULTILINGUAL_WHISPER:
            raise
        return MULTILINGUAL_WHISPER  # an offline machine may have this one, which hears English too
    return name


def open_transcriber(settings: Settings, store: Store, threads: int) -> Transcriber:
    if settings.asr.url:
        from backchat.hearing.asr.whisper_server import WhisperServer

        return WhisperServer(settings.asr.url, settings.lang)
    model, file = transcriber_name(settings, store), None
    if model not in (*WHISPERS, "moonshine") and not (model and Path(model).expanduser().is_dir()):
        file = named_file("--asr-model", model, *WHISPERS, "moonshine")
    if file and begins_with(file, GGML):
        raise BackchatError(f"--asr-model: {file} is for whisper.cpp; run whisper-server and give --asr-url")
    if model == "moonshine" or (file and begins_with(file, GGUF)):
        from backchat.hearing.asr.moonshine import Moonshine

        if not file and settings.lang != "en":
            raise BackchatError(f"moonshine knows only English; use Whisper for --lang {settings.lang}")
        require("crispasr", "Moonshine")
        return Moonshine(file or store.fetch(model), settings, threads)
    from backchat.hearing.asr.whisper import Whisper

    return Whisper(store.whisper(model), Path(model).name, settings.lang, threads)


def open_cancellers(settings: Settings, store: Store) -> tuple[str, Callable[[], Canceller]]:
    """Its name, and a maker of one for each conversation."""
    model = settings.aec.model
    if model == "webrtc":
        from backchat.hearing.echo.webrtc import WebRtcCanceller

        return "WebRTC AEC3 on CPU", WebRtcCanceller
    file = None if model == "localvqe" else gguf_file("--aec-model", model, "webrtc", "localvqe")
    require("pylocalvqe", "LocalVQE")
    from backchat.hearing.echo.localvqe import LocalVqeCanceller

    new_canceller = partial(LocalVqeCanceller, file or store.fetch(model), settings.aec.threads)
    new_canceller()  # a bad file is reported now, not to the first caller
    return "LocalVQE on CPU", new_canceller


def open_detectors(settings: Settings, store: Store) -> tuple[str, Callable[[], VoiceDetector]]:
    """Its name, and a maker of one for each conversation."""
    model, names = settings.vad.model, ("silero", "firered")
    file = None if model in names else named_file("--vad-model", model, *names)
    if model == "firered" or (file and begins_with(file, GGUF)):
        from backchat.hearing.activity.firered import FireRed

        require("crispasr", "FireRedVAD")
        return "FireRedVAD on CPU", FireRed(file or store.fetch(model), settings.verbosity == 2).begin
    from backchat.hearing.activity.silero import Silero

    if file:
        try:
            if not begins_with(file, _SILERO_SIGNATURE) or file.stat().st_size < _LEAST_SILERO_BYTES:
                raise OSError
            Silero(file)
        except OSError:
            raise BackchatError(
                f"--vad-model: {file} is damaged, or is neither a ggml-silero-*.bin nor a FireRedVAD GGUF"
            ) from None
    return f"{file.stem if file else 'Silero'} on CPU", partial(Silero, file)
