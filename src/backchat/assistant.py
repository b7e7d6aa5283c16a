"""The models, loaded once and shared by every conversation."""

import os
import sys
from collections.abc import Callable
from contextlib import ExitStack, closing
from datetime import datetime

from backchat.audio.samples import HEARING_RATE, silence
from backchat.brain.brain import Brain
from backchat.brain.history import History
from backchat.brain.open import open_brain
from backchat.hearing.asr.transcriber import Transcriber
from backchat.hearing.open import open_cancellers, open_detectors, open_transcriber
from backchat.hearing.smart_turn import SmartTurn
from backchat.hearing.wake import WakeSpotter, wake_phrases
from backchat.models.profiles import Profile, choose_profile
from backchat.models.store import Store
from backchat.settings import Settings
from backchat.system.heap import return_free_memory, share_one_heap
from backchat.system.machine import usable_cores
from backchat.system.workers import Worker
from backchat.voice.clips import Clips
from backchat.voice.open import open_voice
from backchat.voice.voice import Voice

_MOST_THREADS = 4  # the ears and the voice work in steps too small to use more
_BRAIN_NICENESS = 5  # any more, and other programs on a busy machine starve it
_CLOSE_S = 3  # outlasts an engine's step, in which a thread would abort Python's exit, but not a download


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
        share_one_heap()
        store = store or Store()
        # With several callers the engines run side by side, and a second thread each would only wait.
        threads = min(max(1, usable_cores() // min(settings.web.sessions, 3)), _MOST_THREADS)
        voice_threads = min(threads, max(1, usable_cores() - 1))  # the brain writes while it speaks
        self.settings = settings
        self.wake = None if settings.kwd.off else WakeSpotter(wake_phrases(settings.kwd), settings.lang)
        self.canceller_name, self.new_canceller = open_cancellers(settings, store)
        self.detector_name, self.new_detector = open_detectors(settings, store)
        turn_model = settings.vad.turn_model or store.find("smart-turn")
        self.smart_turn = SmartTurn(turn_model, threads) if turn_model else None
        own = Profile("custom", "your own brain", settings.llm.ears or "transcript")
        self.profile = own if brain else choose_profile(settings, store, notify)
        self.talking: set[object] = set()  # the conversations that are using the engines
        self.writing: set[object] = set()  # those among them whose reply waits on the brain
        with ExitStack() as on_failure:
            self.ears_worker, self.voice_worker, loader = map(Worker, ("ears", "voice", "loader"))
            on_failure.callback(self._close_workers)
            transcriber = self.ears_worker.call(lambda: _warm_transcriber(settings, store, threads))
            voice = self.voice_worker.call(lambda: _warm_voice(settings, store, voice_threads))
            loaded = loader.call(lambda: brain or _warm_brain(settings, self.profile, store))
            loader.close(0)
            self.brain = loaded.result()
            on_failure.callback(self.brain.close)
            self.transcriber = transcriber.result()
            self.voice, self.clips = voice.result()
            on_failure.pop_all()
        self.voice_worker.call(self.clips.render_nods)  # no nod is due for seconds
        self.voice_worker.submit(return_free_memory)

    def _close_workers(self) -> None:
        self.ears_worker.close(_CLOSE_S)
        self.voice_worker.close(_CLOSE_S)

    def close(self) -> None:
        self._close_workers()
        self.brain.close()

    def __enter__(self) -> "Engines":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _warm_transcriber(settings: Settings, store: Store, threads: int) -> Transcriber:
    transcriber = open_transcriber(settings, store, threads)
    transcriber.begin().update(silence(HEARING_RATE // 2), lambda: False)
    return transcriber


def _warm_voice(settings: Settings, store: Store, threads: int) -> tuple[Voice | None, Clips]:
    voice = None if settings.tts.off else open_voice(settings, store, threads)
    return voice, Clips(voice, settings)


def _warm_brain(settings: Settings, profile: Profile, store: Store) -> Brain:
    # llama.cpp cannot be paused, yet the audio loop, the ears and the voice must not wait for it.
    # On Linux niceness belongs to a thread, and is inherited by those it starts.
    if sys.platform == "linux" and settings.web.sessions == 1:  # with more, it would starve
        os.nice(_BRAIN_NICENESS)
    with ExitStack() as on_failure:
        brain = on_failure.enter_context(closing(open_brain(settings, profile, store)))
        messages = History(settings, brain.traits).messages((), datetime.now())
        if brain.traits.prefills and not settings.llm.url:
            with closing(brain.chat()) as chat:
                chat.prefill(messages, lambda: False)
        on_failure.pop_all()
    return brain
