"""Loads the models once, owns what conversations share, and opens a session for each."""

import atexit
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cache, partial

from backchat.audio.samples import HEARING_RATE, silence
from backchat.brain.brain import Brain
from backchat.brain.history import History
from backchat.brain.open import start_brain
from backchat.brain.places import Places
from backchat.brain.prompt import prompt_named
from backchat.devices.device import Device, DeviceTraits
from backchat.hearing.embedding import Embedder
from backchat.hearing.models import HearingModels
from backchat.hearing.open import open_cancellers, open_detectors, open_transcriber
from backchat.hearing.wake import WakeSpotter, wake_phrases
from backchat.integrations import Household
from backchat.language import language_for
from backchat.language.en.stems import load_dictionary
from backchat.models.catalogue import MULTILINGUAL_WHISPER
from backchat.models.profiles import Profile
from backchat.models.store import Store
from backchat.session.caretaker import Caretaker
from backchat.session.earshot import Earshot
from backchat.session.events import Observer
from backchat.session.loop import Session
from backchat.session.options import ConversationOptions
from backchat.session.setup import Setup, Shared
from backchat.session.voice_controls import VoiceControls
from backchat.session.warming import warm_readers
from backchat.settings import Settings
from backchat.settings.declare import declarations
from backchat.skills.catalogue import SkillChoice, check_names, default_skills, make_skills
from backchat.skills.rooms.room import Room
from backchat.skills.schedule import Schedule
from backchat.system.heap import share_one_heap
from backchat.system.machine import usable_cores
from backchat.system.scheduler import Scheduler
from backchat.system.workers import in_own_thread
from backchat.tools.tool import Tool
from backchat.voice.voices import Voices

_MOST_THREADS = 4  # the ears and the voice work in steps too small to use more
_BRAIN_NICENESS = 2  # at 5, two busy programs leave it a quarter of the cores, and replies take 6 s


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
        self.has_own_brain = brain is not None
        self._places = Places()
        self._earshot = Earshot()
        self._prompt = prompt_named(settings.sys.prompt)
        multilingual = replace(settings, asr=replace(settings.asr, model=MULTILINGUAL_WHISPER))
        self._open_multilingual = cache(partial(open_transcriber, multilingual, store, threads))
        make_hearing = _check_hearing(settings, store, threads)
        with ExitStack() as opened:
            self.household = opened.enter_context(closing(Household(settings, notify)))
            brains = opened.enter_context(ExitStack())  # closed only once no worker is at work
            self.scheduler = opened.enter_context(closing(Scheduler()))
            hearing = self.scheduler.ears.call(make_hearing)
            if settings.lang == "en" and not (brain or settings.skills.off):
                self.scheduler.ears.call(lambda: _warm(hearing.result()))  # while the brain loads
            voices = self.scheduler.voice.call(lambda: Voices(settings, store, voice_threads))
            if brain:
                self.brain = brain
                self.profile = Profile("custom", "your own brain", settings.llm.ears or "transcript")
            else:
                start = partial(
                    start_brain,
                    settings,
                    store,
                    notify,
                    tools=[tool.schema for tool in self.household.tool_source((), trusted=True)()],
                    before_measuring=lambda: (hearing.exception(), voices.exception()),  # which waits
                )
                self.brain, self.profile = in_own_thread("loader", lambda: _niced(start, settings)).result()
            brains.callback(self.brain.close)
            if self.brain.traits.continues and settings.lang == "en":
                load_dictionary()
            self.hearing = hearing.result()
            self.voices = voices.result()
            self._library = partial(self.household.library, store, self.hearing.embedder)
            if not (settings.skills.off or brain):
                self._library()  # now, so that no caller waits for its models
            self._opened = opened.pop_all()
        self.scheduler.voice.call(self.voices.default.render_nods)  # no nod is due for seconds
        self.scheduler.free_memory()
        atexit.register(self.close)  # an engine that is still at work as Python ends would abort the process

    def open_session(self, device: Device, options: ConversationOptions, emit: Observer) -> Session:
        setup = self.set_up(options)
        room = options.room
        if not room and setup.skills and _is_the_rooms(device.traits):
            room = self.household.rooms.own
        # What nobody hears, as in a replay, must not change what the household has stored.
        is_household = bool(setup.skills) and options.trusted and device.traits.audible
        shared = Shared(
            self.brain,
            self.profile.ears == "native",
            self.scheduler,
            room.schedule if room else Schedule.open(None),  # a caller's go, so none rings at a stranger
            self.household.records(for_household=is_household),
            self._places,
            room,
            self.household.rooms if is_household else None,
            self._earshot if room and is_household and device.traits.realtime else None,
        )
        return Session(device, setup, shared, emit)

    def open_caretaker(self) -> Caretaker:
        """For a server, whose rooms are not always connected."""
        return Caretaker(self.household.rooms, self._tools_in)

    def _tools_in(self, room: Room) -> list[Tool]:
        setup, controls = self.set_up(ConversationOptions()), VoiceControls(1.0, lambda: None)
        surroundings = setup.surroundings(
            room.schedule, controls, room, self.household.records(for_household=True)
        )
        return [tool for skill in make_skills(setup.skills, surroundings) for tool in skill.tools]

    def set_up(self, options: ConversationOptions) -> Setup:
        """Look up what the options name. This may load a voice, or a transcriber for another language."""
        settings = _with_options(self.settings, options)
        language = language_for(settings.lang)
        prompt = self._prompt if options.prompt is None else options.prompt
        current_tools = self.household.tool_source(options.tools, options.trusted)
        History(settings, self.brain.traits, prompt)  # which refuses a prompt that leaves no room
        hearing, voice = self.hearing, self.voices.default
        if settings.lang != self.settings.lang:
            transcriber = hearing.transcriber
            if not transcriber.is_multilingual and settings.asr.model is None:
                transcriber = self._open_multilingual()
            hearing = replace(hearing, transcriber=transcriber.in_language(settings.lang), embedder=None)
        if options.speaks and (options.voice or settings.lang != self.settings.lang):
            voice = self.voices.get(options.voice, language, may_fetch=options.may_fetch)
            self.scheduler.voice.call(voice.render_nods)
        home = self.household.home if options.trusted else None
        is_guarded = prompt == "voice" and not self.has_own_brain
        skills = self._chosen_skills(options, prompt)
        return Setup(
            options,
            settings,
            language,
            prompt,
            voice,
            hearing,
            current_tools(),
            current_tools,
            skills,
            home,
            is_guarded,
            weather=self.household.weather if options.trusted else None,
            library=self._library() if options.trusted and "library" in skills else None,
            music=self.household.music if options.trusted else None,
        )

    def _chosen_skills(self, options: ConversationOptions, prompt: str) -> Sequence[SkillChoice]:
        chosen = options.skills
        if chosen is None:
            # A program's own brain is there to be given every request, and so is the echo test's.
            chosen = not (self.settings.skills.off or self.has_own_brain or prompt == "echo")
        if isinstance(chosen, bool):
            return default_skills(options.trusted) if chosen else ()
        check_names(chosen)
        return chosen

    def close(self) -> None:
        atexit.unregister(self.close)
        self._opened.close()

    def __enter__(self) -> "Engines":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _with_options(settings: Settings, options: ConversationOptions) -> Settings:
    if options.lang is not None:
        settings = replace(settings, lang=options.lang)
    if options.persona is not None:
        settings = replace(settings, sys=replace(settings.sys, persona=options.persona))
    if options.speed is not None:
        speed = next(each for each in declarations(Settings) if each.flag == "--tts-speed")
        settings = replace(settings, tts=replace(settings.tts, speed=speed.convert(options.speed, "speed")))
    return settings


def _is_the_rooms(device: DeviceTraits) -> bool:
    """A device that is opened for one call, such as a socket or a file, is a caller's.

    So is one that nobody hears, or the room's reminders would ring into it and be lost.
    """
    return device.audible and not device.always_awake


def _check_hearing(settings: Settings, store: Store, threads: int) -> Callable[[], HearingModels]:
    """Opens the small models now, so that a mistake shows before any long load. The result loads the rest."""
    wake = None if settings.kwd.off else WakeSpotter(wake_phrases(settings.kwd), settings.lang)
    canceller_name, new_canceller = open_cancellers(settings, store)
    detector_name, new_detector = open_detectors(settings, store)

    def load_the_rest() -> HearingModels:
        transcriber = open_transcriber(settings, store, threads)
        transcriber.begin().update(silence(HEARING_RATE // 2), lambda: False)
        embedder = Embedder(store.fetch("minilm")) if settings.lang == "en" else None
        return HearingModels(
            canceller_name,
            new_canceller,
            detector_name,
            new_detector,
            transcriber,
            wake,
            embedder,
        )

    return load_the_rest


def _warm(hearing: HearingModels) -> None:
    if hearing.embedder:
        warm_readers(hearing.embedder)


def _niced(start: Callable[[], tuple[Brain, Profile]], settings: Settings) -> tuple[Brain, Profile]:
    # llama.cpp cannot be paused, yet the audio loop, the ears and the voice must not wait for it.
    # On Linux niceness belongs to a thread, and is inherited by those it starts.
    # With several callers, the ears and the voice are never idle, and a niced brain would get no time.
    if sys.platform == "linux" and settings.web.sessions == 1:
        os.nice(_BRAIN_NICENESS)
    return start()
