"""The speaking half of a conversation: its voice, its nods and cues, and their playback."""

import itertools
from collections import deque
from collections.abc import Callable
from functools import partial

from backchat.audio import cues
from backchat.audio.resample import resample
from backchat.devices.device import Device
from backchat.session.playback import Playback
from backchat.session.setup import Setup
from backchat.session.voice_controls import VoiceControls
from backchat.system.workers import Jobs, Worker
from backchat.turns.commands import Cue, Level
from backchat.voice.opening import Pace
from backchat.voice.synthesiser import Synthesiser
from backchat.voice.voices import NOD_RATE

_CUES = {Cue.WAKE: cues.wake_cue, Cue.SLEEP: cues.sleep_cue, Cue.FAILURE: cues.failure_cue}


class SpeechOutput:
    def __init__(
        self, device: Device, setup: Setup, jobs: Jobs, worker: Worker, start_over: Callable[[], None]
    ) -> None:
        self.voice_controls = VoiceControls(setup.settings.tts.speed, start_over)
        self.playback = Playback(device, self.voice_controls)
        self.is_crowded = False  # other conversations need the voice too
        self._realtime = device.traits.realtime
        self._submit = partial(jobs.submit, worker)
        self._pace = Pace()
        self._nods_made = itertools.count()
        self._synthesiser_setup = setup  # the setup with which the latest reply began
        self.set_up(setup)

    def set_up(self, setup: Setup) -> None:
        self._setup = setup
        self._voice = setup.voice.voice if setup.options.speaks and not setup.settings.tts.off else None
        self.voice_controls.speed = setup.settings.tts.speed
        fillers = setup.settings.tts.filler
        if fillers is None:
            self._fillers = deque(self._voice.fillers if self._voice else ())
        else:
            self._fillers = deque(fillers.split("|"))

    def new_synthesiser(self) -> Synthesiser:
        setup = self._synthesiser_setup = self._setup
        synthesiser = Synthesiser(
            self._voice,
            setup.language,
            setup.voice.leveller(),
            self._submit,
            self.playback.rate,
            # With other conversations sharing the voice, a clause that starts early could run dry.
            opens_early=self._realtime and not self.is_crowded,
            prime_ms=setup.settings.tts.prime_ms,
            speed=self.voice_controls.speed,
            pace=self._pace,
            notes=[setup.settings.brg.note],
        )
        synthesiser.open_with(self._fillers[0] if self._fillers else "")
        return synthesiser

    def reply_released(self) -> None:
        self.playback.set_level(Level.FULL)
        self._fillers.rotate(-1)

    def keep_voice_of(self, synthesiser: Synthesiser) -> None:
        """Keep a voice that the reply switched to, unless the options have changed since it began."""
        if self._synthesiser_setup is self._setup:
            self._voice = synthesiser.voice

    def nod(self) -> None:
        nods = self._setup.voice.nods
        if nods and self._voice:
            nod = nods[next(self._nods_made) % len(nods)]
            self.playback.clip(resample(nod, NOD_RATE, self.playback.rate))

    def cue(self, cue: Cue) -> None:
        self.playback.clip(_CUES[cue](self.playback.rate))
