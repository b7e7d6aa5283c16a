"""A typed conversation with skills alone, for their tests. It loads no ears, voice or brain."""

import time
from collections.abc import Sequence

from backchat.brain.brain import Outcome, ToolCall
from backchat.dialogue.decision import Decision, Move
from backchat.dialogue.dialogue import Dialogue
from backchat.hearing.embedding import Embedder
from backchat.language import language_for
from backchat.models.store import Store
from backchat.session.actions import with_id
from backchat.session.voice_controls import VoiceControls
from backchat.settings import Settings
from backchat.skills.catalogue import SkillChoice, check_names, make_skills
from backchat.skills.schedule import Schedule
from backchat.skills.surroundings import Surroundings
from backchat.tools.executor import ToolExecutor
from backchat.tools.journal import CallJournal


class SkillTester:
    """The skills' tools really run. By default, what the built-in skills store is kept only in memory."""

    def __init__(self, skills: Sequence[SkillChoice], surroundings: Surroundings | None = None) -> None:
        check_names(skills)
        self._voice_controls = VoiceControls(1.0, lambda: self.dialogue.forget())
        around = surroundings or Surroundings(
            Settings(),
            Schedule.open(None, time.time),
            self._voice_controls,
            embedder=Embedder(Store().fetch("minilm")),
        )
        self.schedule = around.schedule
        self.skills = make_skills(skills, around)
        language = language_for(around.settings.lang)
        self.dialogue: Dialogue = Dialogue(self.skills, (), language, around.embedder, self.schedule.now)
        self.decision = Decision()  # the decision on the last sentence

    @property
    def made_calls(self) -> list[ToolCall]:
        """The tool calls that the last sentence led to."""
        return [each.call for each in self.decision.calls]

    def say(self, text: str, rivals: Sequence[str] = (), brain: str = "") -> str | None:
        """The reply, or None if the sentence went to the brain, which is then taken to have said `brain`."""
        decision = self.dialogue.decide(text, rivals)
        self.decision = decision = (decision.lookup and decision.lookup.run()) or decision
        self.dialogue.commit(decision)
        if decision.move is Move.DISMISSAL:
            self.schedule.dismiss()
        executor = ToolExecutor(self.dialogue.tools, CallJournal())
        results = [executor.run(with_id(each.call)) for each in decision.calls]
        spoken = [
            result.content
            for each, result in zip(decision.calls, results, strict=True)
            if each.is_voiced or result.outcome is not Outcome.DONE
        ]
        said = brain if decision.move is Move.TALK else " ".join(filter(None, [decision.say, *spoken]))
        self.dialogue.finish(decision, said, True, results)
        self._voice_controls.note_reply(decision, said)
        return None if decision.move is Move.TALK else said
