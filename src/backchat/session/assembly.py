"""Builds one conversation's parts, and gives each what it needs."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from backchat.brain.brain import BrainTraits, ToolSchema
from backchat.brain.budget import estimate_tokens
from backchat.brain.history import History
from backchat.devices.device import Device
from backchat.dialogue.dialogue import Dialogue
from backchat.hearing.ending import EndingJudge
from backchat.session import inputs
from backchat.session.actions import Actions
from backchat.session.brain_link import BrainLink
from backchat.session.director import Director
from backchat.session.ears import Ears
from backchat.session.events import Observer
from backchat.session.exchanges import Exchanges
from backchat.session.interpreter import Interpreter
from backchat.session.passes import Passes
from backchat.session.setup import Setup, Shared
from backchat.session.speech_output import SpeechOutput
from backchat.skills.catalogue import make_skills
from backchat.skills.skill import Skill
from backchat.system.workers import Jobs
from backchat.turns.machine import TurnMachine
from backchat.turns.nods import Nods
from backchat.turns.patience import Patience
from backchat.turns.timings import Timings


class Assembly:
    def __init__(
        self,
        device: Device,
        setup: Setup,
        shared: Shared,
        emit: Observer,
        submit: Callable[[inputs.SessionInput], None],
        jobs: Jobs,
    ) -> None:
        settings, wake = setup.settings, setup.hearing.wake
        needs_phrase = (
            settings.kwd.remote or setup.options.needs_wake_phrase or not device.traits.always_awake
        )
        self.wake_phrase = wake.phrases[0] if wake and needs_phrase else None
        self.schedule = shared.schedule
        self._shared = shared
        self.machine = TurnMachine(
            Timings.of(settings),
            Patience(settings.vad.silence_ms),
            setup.language,
            None if settings.nod.off else Nods(settings.nod),
            wakeable=self.wake_phrase is not None,
        )
        self.speech_output = SpeechOutput(
            device, setup, jobs, shared.scheduler.voice, lambda: submit(inputs.ReplaceHistory(()))
        )
        skills = self._new_skills(setup, shared.brain.traits)
        self.dialogue = Dialogue(skills, setup.tools, setup.language, setup.hearing.embedder)
        self.actions = Actions(self.dialogue.tools, jobs)
        ears = Ears(
            setup.hearing,
            settings,
            setup.language,
            jobs,
            shared.scheduler.ears,
            emit,
            self.dialogue.vocabulary,
            self.dialogue.is_busy,
            native=shared.native_ears,
            echo_cancelled=device.traits.echo_cancelled,
        )
        self.passes = Passes(ears, shared.earshot)
        history = _new_history(setup, shared.brain.traits, skills)
        history.replace(setup.options.history)
        self.brain = BrainLink(shared.brain, shared.places, history, jobs)
        self.exchanges = Exchanges(
            setup,
            device,
            self.brain,
            self.dialogue,
            self.actions,
            self.speech_output,
            emit,
            lambda text, by: submit(inputs.Say(text, by)),
        )
        embedder = setup.hearing.embedder
        interpreter = Interpreter(EndingJudge(embedder) if embedder else None, self.dialogue, self.exchanges)
        self.director = Director(
            self.machine,
            ears,
            self.passes,
            interpreter,
            self.brain,
            self.dialogue,
            self.exchanges,
            self.speech_output,
            self.schedule,
            emit,
            realtime=device.traits.realtime,
        )

    def reconfigure(self, setup: Setup) -> None:
        """Raises `BackchatError`, with nothing changed, if the prompt and the tools leave no room."""
        skills = self._new_skills(setup, self.brain.traits)
        history = _new_history(setup, self.brain.traits, skills)
        history.carry_on_from(self.brain.history)
        self.brain.history = history
        self.dialogue.offer(skills, setup.tools)
        self.actions.offer(self.dialogue.tools)
        self.speech_output.set_up(setup)
        self.exchanges.setup = setup

    def _new_skills(self, setup: Setup, brain: BrainTraits) -> list[Skill[Any]]:
        has_own_tools = bool(brain.calls_tools and setup.tools)
        shared, controls = self._shared, self.speech_output.voice_controls
        surroundings = replace(
            setup.surroundings(shared.schedule, controls, shared.room, shared.records),
            brain_may_act=has_own_tools or not setup.is_brain_guarded,
            rooms=shared.rooms,
        )
        return make_skills(setup.skills, surroundings)


def _new_history(setup: Setup, brain: BrainTraits, skills: Sequence[Skill[Any]]) -> History:
    # Tool schemas cost context and time, and the router has already tried the skills. So the skills' tools
    # are offered to the brain only if the user has given it tools of their own.
    offered: Sequence[ToolSchema] = ()
    if brain.calls_tools and setup.tools:
        offered = [
            tool.schema for tool in (*setup.tools, *(each for skill in skills for each in skill.tools))
        ]
        # A small brain picks the wrong tool from a long list, and any brain needs half its context for the
        # conversation.
        if brain.small or estimate_tokens(offered) > brain.context_tokens // 2:
            offered = [tool.schema for tool in setup.tools]
    return History(setup.settings, brain, setup.prompt, offered)
