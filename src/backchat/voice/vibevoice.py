"""VibeVoice Realtime. Its library can neither stream nor cancel, so each clause is rendered in one step.

It puts 800 ms of silence before each clause, which `shaping` trims as it does for every voice.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from backchat.errors import BackchatError
from backchat.language import Language, language_for
from backchat.language.punctuation import sentences
from backchat.settings import Settings
from backchat.system.crisp import Crisp, device_name
from backchat.voice.voice import Chunk

_MOST_WORDS_SOFTENED = 2  # an exclamation this short often comes out as noise, so its "!" becomes a full stop


class VibeVoice:
    rate = 24_000

    def __init__(self, model: Path, voice: Path, settings: Settings, threads: int) -> None:
        tts = settings.tts
        if tts.speed != 1:
            raise BackchatError("--tts-speed: VibeVoice has only one speed")
        self._language = language_for(settings.lang)
        device = device_name(not tts.cpu)
        self.name = f"VibeVoice {voice.stem.removeprefix('vibevoice-voice-')} on {device}"
        # It may garble the start of a short reply. With a filler in front, the answer itself stays clear.
        self.fillers = ("Ahh,", "Well,") if settings.lang == "en" else ()
        self._crisp = Crisp("VibeVoice", show_log=settings.verbosity == 2)
        # Its backend opens any GGUF file, and fails only when asked to speak.
        if not self._crisp.call("detect_backend_from_gguf", str(model)).startswith("vibevoice"):
            raise BackchatError(f"--tts-model: {model} is not a VibeVoice model")
        self._crisp.set_up(
            "Session", str(model), n_threads=threads, backend="vibevoice-tts", use_gpu=not tts.cpu
        )
        self._crisp.set_up("set_voice", str(voice))
        self._crisp.set_up("set_tts_steps", tts.steps)
        self._crisp.set_up("set_tts_cfg_scale", tts.cfg)

    def begin(self, speed: float = 1.0) -> "VibeVoice":
        return self  # a clause has no state

    def say(self, text: str, whole: bool, least_s: float = 0.0) -> Iterator[Chunk]:
        if whole and (text := _prepared(text, self._language)):
            yield Chunk(self._crisp.call("synthesize", text))

    def find(self, name: str) -> None:
        return None


def _prepared(text: str, language: Language) -> str:
    """Each space or line break is a pause to this model, so runs of them collapse."""
    return " ".join(map(_softened, sentences(" ".join(text.split()), language)))


def _softened(sentence: str) -> str:
    if len(sentence.split()) > _MOST_WORDS_SOFTENED:
        return sentence
    return re.sub(r"(?<![?!])!+(?=[\"'\u201d\u2019)]*$)", ".", sentence)
