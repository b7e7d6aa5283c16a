"""Says an answer on the default speaker while the rest of it is still being written."""

import threading
from collections.abc import Callable
from queue import Queue

import numpy as np

from backchat.audio.samples import Audio
from backchat.devices.soundcard.device import list_devices, play_through
from backchat.errors import BackchatError
from backchat.language import language_for
from backchat.models.store import Store
from backchat.settings import Settings
from backchat.voice.open import open_voice
from backchat.voice.shaping import Leveller
from backchat.voice.synthesiser import speak


class Aloud:
    """One thread renders clauses. Another plays all that are ready, so the speaker is seldom reopened."""

    def __init__(self, settings: Settings, store: Store) -> None:
        if not any(device.role == "speaker" for device in list_devices()):
            raise BackchatError("--speak needs a speaker, and none was found")
        self._voice = open_voice(settings, store, threads=1)  # the brain is using the others
        self._leveller = Leveller(settings.tts.rms)
        self._language = language_for(settings.lang)
        self._speed = settings.tts.speed
        self._texts: Queue[str | None] = Queue()
        self._clips: Queue[Audio | None] = Queue()
        self._failure: Exception | None = None
        self._start(self._render)
        self._player = self._start(self._play)

    def feed(self, text: str) -> None:
        self._texts.put(text)

    def finish(self) -> None:
        """Returns when the last word has sounded."""
        self._texts.put(None)
        self._player.join()
        if self._failure:
            raise BackchatError(f"the answer could not be spoken: {self._failure}")

    def _start(self, work: Callable[[], None]) -> threading.Thread:
        def guarded() -> None:
            try:
                work()
            except Exception as error:
                self._failure = error
            self._clips.put(None)

        thread = threading.Thread(target=guarded, daemon=True)
        thread.start()
        return thread

    def _render(self) -> None:
        texts = iter(self._texts.get, None)
        for clause in speak(
            texts, self._voice, self._language, self._leveller, self._voice.rate, self._speed
        ):
            if self._failure:
                return
            self._clips.put(clause)

    def _play(self) -> None:
        is_last = False
        while not is_last:
            ready = [self._clips.get(), *(self._clips.get() for _ in range(self._clips.qsize()))]
            clips = [clip for clip in ready if clip is not None]
            is_last = len(clips) < len(ready)
            if clips and not play_through(np.concatenate(clips), self._voice.rate):
                raise BackchatError("the speaker has gone")
