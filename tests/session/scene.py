"""A room to hold a conversation in, as fast as the engines allow."""

import copy
from collections import deque
from contextlib import nullcontext
from dataclasses import replace
from datetime import datetime
from unittest.mock import patch

import numpy as np

from backchat.audio.room import Room, room_response
from backchat.audio.samples import HEARING_RATE, window_rms
from backchat.audio.tape import Tape
from backchat.brain.brain import BrainTraits, ReplyStats
from backchat.conversation.conversation import Conversation
from backchat.devices.simulated import BLOCK_S, BLOCK_SAMPLES, SimulatedDevice, in_blocks
from backchat.language import language_for
from backchat.session.events import End, Heard, PhaseChanged, TurnReport
from backchat.session.options import ConversationOptions
from backchat.settings.load import load
from backchat.system.workers import Jobs
from backchat.turns.phases import Phase
from backchat.voice.voices import PreparedVoice
from tests.speech import spoken

STORY = "The old mill stood by the river. Its wheel turned all day. Nobody had worked there for years."


class ScriptedBrain:
    """Gives its replies in turn, then the last again. One may be a function of `on_text`."""

    traits = BrainTraits("scripted", 4096, cancels_cheaply=True)

    def __init__(self, *replies):
        self.replies, self.asked = list(replies or ["Very well."]), []

    def chat(self):
        return self

    def prefill(self, messages, cancelled):
        pass

    def reply(self, messages, on_text, cancelled):
        self.asked.append(messages)
        self.cancelled = cancelled
        reply = self.replies[0]
        if callable(reply):
            reply(on_text)
        else:
            for character in reply:
                on_text(character)
        return ReplyStats()

    def observe(self, event):
        if isinstance(event, End) and len(self.replies) > 1:
            del self.replies[0]

    def close(self):
        pass


def variant(engines, brain=None, **flags):
    """The loaded models, with other settings or another brain."""
    other = copy.copy(engines)
    other.settings = load(None, {}, {"--" + name.replace("_", "-"): value for name, value in flags.items()})
    other.brain = brain or engines.brain
    return other


def fake_hearing(engines, **models):
    engines.hearing = replace(engines.hearing, **models)


def fake_voice(engines, voice):
    engines.voices = copy.copy(engines.voices)
    engines.voices.default = PreparedVoice(None, language_for("en"), 0.08, engines.settings.nod)
    engines.voices.default.voice = voice


class SlowJobs(Jobs):
    """Workers that are slower than the audio: the clock runs on for `lag_s` before a result arrives."""

    def __init__(self, wake, scene, lag_s):
        super().__init__(wake)
        self._scene, self._lag_s, self._held = scene, lag_s, deque()

    @property
    def busy(self):
        return bool(self._running - {job for _, (job, _, last) in list(self._held) if last})

    def post(self, job, callback, last):
        self._held.append((self._scene.now + self._lag_s, (job, callback, last)))
        self._wake()

    def deliver(self):
        while self._held and self._held[0][0] <= self._scene.now:
            super().post(*self._held.popleft()[1])
        super().deliver()


class Scene:
    """A script is a generator made of this class's own generators. Times are seconds of audio."""

    def __init__(
        self,
        engines,
        *replies,
        echo_db=None,
        delay_s=0.04,
        claims_to_cancel=False,
        awake=True,
        realtime=False,
        behind=None,
        lag_s=0,
        options=None,
        **flags,
    ):
        self.options, self._lag_s = options or ConversationOptions(), lag_s
        self.brain = ScriptedBrain(*replies)
        self.engines = variant(engines, self.brain, **{"asr_commit": 2000} | flags)
        self.events, self.speaker, self.phase = [], Tape(), None
        self._rng, self._behind = np.random.default_rng(0), behind
        room = Room(HEARING_RATE, -200 if echo_db is None else echo_db, room_response(HEARING_RATE, delay_s))
        self._device = {"realtime": realtime, "always_awake": awake, "room": room}
        self._claims_to_cancel = claims_to_cancel

    def run(self, *items, observers=()):
        """Items are scripts, or what `say` takes. It ends when the last reply has."""

        def script():
            for item in (0.5, *items):
                yield from item if hasattr(item, "send") else self.say(item)

        device = SimulatedDevice(
            "scene", script(), on_block=lambda _, played: self.speaker.append(played), **self._device
        )
        device.traits = replace(device.traits, echo_cancelled=self._claims_to_cancel)
        slow = patch("backchat.session.loop.Jobs", lambda wake: SlowJobs(wake, self, self._lag_s))
        with slow if self._lag_s else nullcontext():
            self.conversation = Conversation(
                self.engines, device, observers, self.options, wire=self._observe
            )
        self.conversation.run()
        return self

    @property
    def now(self):
        return round(len(self.speaker) / HEARING_RATE, 2)

    def say(self, *items):
        for block in in_blocks(spoken(*items)):
            if self._behind is not None:
                block = block + self._behind.take(np.arange(BLOCK_SAMPLES) + len(self.speaker), mode="wrap")
            yield block + self._rng.normal(0, 5e-4, BLOCK_SAMPLES).astype(np.float32)

    def typed(self, text):
        report = self.conversation.send_text(text)
        while not report.done():
            yield from self.say(BLOCK_S)

    def until(self, kind, count=1):
        """Until there have been `count` events of this kind."""
        deadline = self.now + 30
        while len(self.all(kind)) < count:
            assert self.now < deadline, f"no {kind.__name__} in {self.events}"
            yield from self.say(BLOCK_S)

    def all(self, kind):
        return [event for _, event in self.events if isinstance(event, kind)]

    def times(self, wanted):
        return [at for at, event in self.events if wanted in (event, type(event))]

    @property
    def heard(self):
        return [event.s.lower() for event in self.all(Heard)]

    @property
    def completed(self):
        return [report for report in self.all(TurnReport) if not report.interrupted]

    @property
    def overlaps(self):
        return self.times(PhaseChanged(Phase.OVERLAP))

    @property
    def sounding(self):
        """The moments at which the speaker could be heard."""
        return np.flatnonzero(window_rms(self.speaker.audio, 160) > 0.003) / 100

    def history(self):
        messages = self.conversation.history.messages((), datetime.now())[1:-1]
        return ["".join(map(str, message.parts)) for message in messages]

    def _observe(self, event):
        self.events.append((self.now, event))
        self.brain.observe(event)


def burst(seconds, decay_s, level=0.3, seed=0):
    """A clap, a key or a door."""
    time_s = np.arange(round(seconds * HEARING_RATE)) / HEARING_RATE
    noise = np.random.default_rng(seed).standard_normal(len(time_s))
    return (level * noise * np.exp(-time_s / decay_s)).astype(np.float32)
