"""A conversation with the dialogue and its skills, on a clock that the test moves."""

from dataclasses import replace
from datetime import datetime

from backchat.dialogue.decision import Decision, Move
from backchat.session.skill_tester import SkillTester
from backchat.settings import Settings
from backchat.skills.catalogue import BUILT_IN_SKILLS
from backchat.skills.schedule import Schedule
from backchat.skills.schedule.entries import timer_names
from backchat.skills.surroundings import Surroundings

WEDNESDAY_AFTERNOON = datetime(2027, 3, 10, 14, 5)


class Household(SkillTester):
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
        schedule = Schedule.open(path, lambda: self.now)
        embedder = embedder if lang == "en" else None
        settings = replace(settings or Settings(), lang=lang)
        super().__init__(skills, Surroundings(settings, schedule, self, embedder=embedder, **given))
        self.tools = {tool.schema.name: tool for tool in self.dialogue.tools}
        self.volume_db, self.speed, self.restarts = 0.0, 1.0, 0

    @property
    def by(self):
        return self.decision.by

    @property
    def calls(self):
        return [(call.name, dict(call.arguments)) for call in self.made_calls]

    @property
    def reply(self):
        return self._voice_controls.last_reply()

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
