"""A conversation with the router and its skills, on a clock that the test moves."""

from datetime import datetime

from backchat.errors import BackchatError
from backchat.skills.home.skill import HomeSkill
from backchat.skills.offline import offline_skills
from backchat.skills.rehearsal import Rehearsal
from backchat.skills.router import Router
from backchat.skills.schedule import Schedule
from backchat.skills.schedule.entries import timer_names
from backchat.skills.skill import Request

WEDNESDAY_AFTERNOON = datetime(2027, 3, 10, 14, 5)


class Household:
    def __init__(self, embedder, lang="en", start=WEDNESDAY_AFTERNOON, path=None):
        self.now = start.timestamp()
        self.schedule = Schedule.open(path, lambda: self.now)
        skills = offline_skills(lang, self.schedule, self)
        skills.append(HomeSkill(None, lang))
        embedder = embedder if lang == "en" else None
        self.router = Router(embedder, skills, lambda: self.now, Rehearsal(self.schedule))
        self.tools = {tool.schema.name: tool for tool in self.router.tools}
        self.by = self.reply = ""
        self.calls = []
        self.volume_db, self.speed, self.restarts = 0.0, 1.0, 0

    def say(self, text, rivals=()):
        """The reply, or None if the request went to the brain."""
        plan = self.router.plan(Request(text, rivals))
        self.router.commit(plan)
        self.by = plan.by if plan else "brain"
        self.calls = [(call.name, dict(call.arguments)) for call in plan.calls] if plan else []
        if not plan:
            return None
        results = [self._run(name, arguments) for name, arguments in self.calls]
        self.reply = plan.say or " ".join(results)
        return self.reply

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
        return ring and ring.text

    def _run(self, name, arguments):
        try:
            return self.tools[name].run(arguments)
        except BackchatError as error:
            return str(error)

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
