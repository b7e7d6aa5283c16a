"""The voices of a process: which there are, and each loaded once for every conversation that asks for it."""

import copy
import threading
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from backchat.audio.samples import Audio
from backchat.errors import BackchatError
from backchat.language import CODES, Language, language_for
from backchat.models.catalogue import default_voice, voice_entry
from backchat.models.store import Store
from backchat.settings import Settings
from backchat.settings.turns import Nod
from backchat.voice.open import open_voice
from backchat.voice.shaping import Leveller, render
from backchat.voice.voice import Voice

NOD_RATE = 24_000
_NOD_FADE_S = 0.04
_FILE_ENDINGS = (".onnx", ".onnx.json")
_CALIBRATION = "Hello there, how are you?"
# Other English voices whose recordings are in the public domain.
_MORE_ENGLISH = (
    "en_GB-cori-medium", "en_US-bryce-medium", "en_US-john-medium", "en_US-ljspeech-medium",
    "en_US-norman-medium",
)  # fmt: skip


@dataclass(frozen=True)
class ListedVoice:
    name: str
    language: Language
    is_default: bool  # for its language
    on_disk: bool


def list_voices(store: Store) -> list[ListedVoice]:
    """The Piper voices on disk, each language's default, and a few more in English, by name."""
    defaults = set()
    for code in CODES:
        with suppress(BackchatError):  # not every language has one
            defaults.add(default_voice(code))
    converted = {folder.stem for folder in (store.folder / "converted").glob("*")}
    names = sorted(filter(voice_entry, {*defaults, *_MORE_ENGLISH, *converted}))
    return [
        ListedVoice(name, language_for(name.partition("_")[0]), name in defaults, bool(store.find(name)))
        for name in names
    ]


class PreparedVoice:
    """A voice that is loaded and warmed up, with its level and its nods.

    `voice` is None under `--tts-off`.
    """

    def __init__(self, voice: Voice | None, language: Language, target_rms: float, nod: Nod) -> None:
        self.voice = voice
        self.nod_phrases = _nod_phrases(nod, language) if voice else []
        self.nods: list[Audio] = []  # at NOD_RATE, once `render_nods` has run
        self._nod = nod
        self._leveller = Leveller(target_rms)
        if voice:
            render(voice, _CALIBRATION, self._leveller, NOD_RATE)  # which also warms the engine

    def leveller(self) -> Leveller:
        """A new leveller that already knows this voice's level."""
        return copy.copy(self._leveller)

    def render_nods(self) -> None:
        """Render the nods ahead of time, since a late nod is useless. A second call does nothing."""
        if self.voice and not self.nods:
            self.nods = [self._render_nod(self.voice, phrase) for phrase in self.nod_phrases]

    def _render_nod(self, voice: Voice, phrase: str) -> Audio:
        clip = render(voice, phrase, self.leveller(), NOD_RATE)[: self._nod.len_ms * NOD_RATE // 1000]
        samples_left = np.arange(len(clip), 0, -1, dtype=np.float32)
        fade = np.minimum(1, samples_left / (_NOD_FADE_S * NOD_RATE))
        nod: Audio = clip * fade * self._nod.gain
        return nod


class Voices:
    """Safe to use from any thread. Making it loads `default`, the voice that the settings name."""

    def __init__(self, settings: Settings, store: Store, threads: int) -> None:
        self._settings = settings
        self._store = store
        self._threads = threads
        self._loading = threading.Lock()
        voice = None if settings.tts.off else open_voice(settings, store, threads)
        self.default = self._prepare(voice, language_for(settings.lang))
        self._prepared = {(settings.tts.voice, settings.lang): self.default}
        self._prepared[None, settings.lang] = self.default

    def get(
        self, name: str | None = None, language: Language | None = None, *, may_fetch: bool = False
    ) -> PreparedVoice:
        """A Piper voice, or a speaker of the default one. With no name, the language's own voice.

        The first call for a voice takes a second or so. `may_fetch` allows a download or a file's path,
        so never set it for a name that came over the network.
        """
        language = language or language_for(self._settings.lang)
        key = (name, language.code)
        if not self.default.voice:
            return self.default
        if name and name.endswith(_FILE_ENDINGS) and not may_fetch and name != self._settings.tts.voice:
            raise _unknown(name)
        if key not in self._prepared:
            with self._loading:
                if key not in self._prepared:
                    voice = self._load(self.default.voice, name, language, may_fetch)
                    self._prepared[key] = self._prepare(voice, language)
        return self._prepared[key]

    def _load(self, default: Voice, name: str | None, language: Language, may_fetch: bool) -> Voice:
        name = name or default_voice(language.code)
        if known := default.find(name):
            return known
        if not (voice_entry(name) or name.endswith(_FILE_ENDINGS)):
            raise _unknown(name)
        if voice_entry(name) and not (may_fetch or self._store.find(name)):
            raise BackchatError(f"the voice {name} is not on disk; `backchat models fetch {name}` fetches it")
        tts = replace(self._settings.tts, model="piper", voice=name)
        return open_voice(replace(self._settings, tts=tts), self._store, self._threads)

    def _prepare(self, voice: Voice | None, language: Language) -> PreparedVoice:
        return PreparedVoice(voice, language, self._settings.tts.rms, self._settings.nod)


def _unknown(name: str) -> BackchatError:
    return BackchatError(f"there is no voice called {name!r}; `backchat voices` lists them")


def _nod_phrases(nod: Nod, language: Language) -> list[str]:
    if nod.off:
        return []
    if nod.phrases is None or nod.phrases == Nod().phrases:
        return list(language.phrases.nods)
    return [phrase.strip() for phrase in nod.phrases.split(",") if phrase.strip()]
