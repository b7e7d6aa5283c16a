"""A conversation with the dialogue and its skills, on a clock that the test moves."""

from dataclasses import replace
from datetime import datetime

from backchat.brain.brain import Outcome
from backchat.dialogue.decision import CONTROL, Decision, Move
from backchat.dialogue.dialogue import Dialogue
from backchat.language import language_for
from backchat.session.actions import with_id
from backchat.settings import Settings
from backchat.skills.catalogue import BUILT_IN_SKILLS, make_skills
from backchat.skills.schedule import Schedule
from backchat.skills.schedule.entries import timer_names
from backchat.skills.surroundings import Surroundings
from backchat.tools.executor import ToolExecutor
from backchat.tools.journal import CallJournal

WEDNESDAY_AFTERNOON = datetime(2027, 3, 10, 14, 5)


class Household:
    """`given` goes to the `Surroundings`, such as a `home`."""

    def __init__(
        self,
        embedder,
        lang="en",
        start=WEDNESDAY_AFTERNOON,
        path=None,
        skills=BUILT_IN_SKILLS,
        settings=None,
        **given,
    ):
        self.now = start.timestamp()
        self.schedule = Schedule.open(path, lambda: self.now)
        embedder = embedder if lang == "en" else None
        settings = replace(settings or Settings(), lang=lang)
        self.skills = make_skills(
            skills, Surroundings(settings, self.schedule, self, embedder=embedder, **given)
        )
        self.dialogue = Dialogue(self.skills, (), language_for(lang), embedder, lambda: self.now)
        self.tools = {tool.schema.name: tool for tool in self.dialogue.tools}
        self.decision = Decision()
        self.by = self.reply = ""
        self.calls = []
        self.volume_db, self.speed, self.restarts = 0.0, 1.0, 0

    def say(self, text, rivals=(), brain=""):
        """The reply, or None if the request went to the brain, which is then taken to have said `brain`."""
        self.decision = decision = self.dialogue.decide(text, rivals)
        self.dialogue.commit(decision)
        self.by = decision.by
        self.calls = [(each.call.name, dict(each.call.arguments)) for each in decision.calls]
        if decision.move is Move.DISMISSAL:
            self.schedule.dismiss()
        executor = ToolExecutor(self.tools.values(), CallJournal())
        results = [executor.run(with_id(each.call)) for each in decision.calls]
        spoken = [
            result.content
            for each, result in zip(decision.calls, results, strict=True)
            if each.is_voiced or result.outcome is not Outcome.DONE
        ]
        said = brain if decision.move is Move.TALK else " ".join(filter(None, [decision.say, *spoken]))
        self.dialogue.finish(decision, said, True, results)
        if said and (decision.by != CONTROL or decision.move is not Move.ANSWER):
            self.reply = said
        return None if decision.move is Move.TALK else said

    def timers(self):
        return {
            name: timer.left_s(self.now) for name, timer in timer_names(self.schedule.entries.timers).items()
        }

    def alarms(self):
        return [f"{alarm.local:%a %H:%M}" for alarm in self.schedule.entries.alarms]

    def wait(self, seconds, lang="en"):
        """What rings then."""
        self.now += seconds
        ring = self.schedule.ring_due(lang)
        if ring:
            announcement = Decision(Move.ANSWER, ring.by, ring.text)
            self.dialogue.commit(announcement)
            self.dialogue.finish(announcement, ring.text, True)
        return ring and ring.text

    def last_reply(self):
        return self.reply

    def change_volume(self, step_db):
        if abs(self.volume_db + step_db) > 12:
            return False
        self.volume_db += step_db
        return True

    def change_speed(self, factor):
        self.speed *= factor
        return True

    def start_over(self):
        self.restarts += 1
