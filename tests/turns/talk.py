"""A conversation with the turn machine alone."""

from backchat.language import language_for
from backchat.settings.load import load
from backchat.turns import commands as c
from backchat.turns import events as e
from backchat.turns.events import Clarity, Effort, Hop, Transcribed
from backchat.turns.machine import TurnMachine
from backchat.turns.nods import Nods
from backchat.turns.phases import Phase
from backchat.turns.timings import Timings


class ScriptedEndOfTurn:
    """Waits 250 ms after a closing mark or a lone word, 450 with no mark, and 1,250 after a small word."""

    def wait_ms(self, heard, turn):
        if self.is_mid_thought(heard):
            return 1250
        is_closed = heard.text.endswith((".", "?", "!")) or " " not in heard.text
        return max(250 if is_closed else 450, self.least_wait_ms(turn))

    def least_wait_ms(self, turn):
        return 600 if turn.talked_ms > 8000 else max(250, turn.longest_pause_ms)

    def is_mid_thought(self, heard):
        return heard.text.endswith((" the", " and", " a"))

    def wants_second_look(self, pause, turn):
        return pause.trailed if " " not in pause.heard.text else pause.wait_ms == 450

    def learn(self, turn):
        pass

    def unlearn(self):
        pass


class Talk:
    """Plays the ears: every pass hears `words` at once, unless `deaf`."""

    def __init__(self, wakeable=False, speculates=True, **flags):
        settings = load(None, {}, {"--" + name.replace("_", "-"): value for name, value in flags.items()})
        language = language_for(settings.lang)
        end_of_turn = ScriptedEndOfTurn()
        nods = None if settings.nod.off else Nods(settings.nod)
        self.machine = TurnMachine(Timings.of(settings), end_of_turn, language, nods, wakeable=wakeable)
        self.machine.step(e.EffortChanged(Effort.EAGER if speculates else Effort.CERTAIN))
        self.log, self.words, self.evidence, self.deaf = [], "", {}, False

    def step(self, event):
        for command in self.machine.step(event):
            self.log.append((self.machine.now_ms, command))
            if isinstance(command, c.Transcribe) and not self.deaf:
                self.step(Transcribed(command.revision, self.words, **self.evidence))
        return self

    def _hops(self, ms, hop):
        for _ in range(ms // 10):
            self.step(hop)
        return self

    def say(self, words, ms=1000, **evidence):
        self.words, self.evidence = words, evidence
        return self._hops(ms, Hop(sound=True, speech=True))

    def noise(self, ms):
        self.words, self.evidence = "Thank you.", {"clarity": Clarity.INVENTED}
        return self._hops(ms, Hop(sound=True))

    def wait(self, ms):
        return self._hops(ms, Hop())

    def replying(self, for_ms=2000):
        self.say("What time is it?").wait(300).step(e.ReplySounded()).wait(for_ms)
        assert self.phase is Phase.REPLYING
        self.log.clear()
        return self

    def gap_ms(self):
        at_ms, release = [entry for entry in self.log if isinstance(entry[1], c.Release)][-1]
        return at_ms - release.speech_end_ms

    def all(self, *kinds):
        return [command for _, command in self.log if isinstance(command, kinds)]

    def when(self, command):
        return next(at_ms for at_ms, logged in self.log if logged == command)

    @property
    def phase(self):
        return self.machine.phase
