"""The models, loaded once and shared by every conversation."""

import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import datetime

from backchat.audio.samples import HEARING_RATE, silence
from backchat.brain.brain import Brain
from backchat.brain.history import History
from backchat.brain.open import open_brain
from backchat.conversation.workers import Worker
from backchat.hearing.open import open_cancellers, open_detectors, open_transcriber
from backchat.hearing.smart_turn import SmartTurn
from backchat.hearing.wake import WakeSpotter, wake_phrases
from backchat.models.machine import usable_cores
from backchat.models.profiles import Profile, choose_profile
from backchat.models.store import Store
from backchat.settings import Settings
from backchat.voice.clips import Clips
from backchat.voice.open import open_voice

_MOST_THREADS = 4  # the ears and the voice work in steps too small to use more
_BRAIN_NICENESS = 8
_CLOSE_S = 0.3


class Engines:
    """Pass `brain` to use one of your own. Close it, or use it as a context manager."""

    def __init__(
        self,
        settings: Settings,
        store: Store | None = None,
        *,
        brain: Brain | None = None,
        notify: Callable[[str], None] = lambda _: None,
    ) -> None:
        store = store or Store()
        threads = min(usable_cores(), _MOST_THREADS)
        self.settings = settings
        self.wake = None if settings.kwd.off else WakeSpotter(wake_phrases(settings.kwd), settings.lang)
        self.canceller_name, self.new_canceller = open_cancellers(settings, store)
        self.detector_name, self.new_detector = open_detectors(settings, store)
        turn_model = settings.vad.turn_model or store.find("smart-turn")
        self.smart_turn = SmartTurn(turn_model, threads) if turn_model else None
        own = Profile("custom", "your own brain", settings.llm.ears or "transcript")
        self.profile = own if brain else choose_profile(settings, store, notify)
        self.brain = brain or _in_background_priority(lambda: open_brain(settings, self.profile, store))
        try:
            self._warm_brain()
            self.transcriber = open_transcriber(settings, store, threads)
            self.transcriber.begin().update(silence(HEARING_RATE // 2), lambda: False)
            self.voice = None if settings.tts.off else open_voice(settings, store, threads)
            self.clips = Clips(self.voice, settings)
        except BaseException:
            self.brain.close()
            raise
        self.ears_worker, self.voice_worker = Worker("ears"), Worker("voice")
        self.talking: set[object] = set()  # the conversations that are in a turn

    def _warm_brain(self) -> None:
        messages = History(self.settings, self.brain.traits).messages((), datetime.now())
        if self.brain.traits.prefills and not self.settings.llm.url:
            with closing(self.brain.chat()) as chat:
                chat.prefill(messages, lambda: False)

    def close(self) -> None:
        self.ears_worker.close(_CLOSE_S)
        self.voice_worker.close(_CLOSE_S)
        self.brain.close()

    def __enter__(self) -> "Engines":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _in_background_priority(load: Callable[[], Brain]) -> Brain:
    """llama.cpp cannot be paused, yet the audio loop, the ears and the voice must not wait for it.

    On Linux niceness belongs to a thread and is inherited by those it starts.
    """

    def niced() -> Brain:
        if sys.platform == "linux":
            os.nice(_BRAIN_NICENESS)
        return load()

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(niced).result()
