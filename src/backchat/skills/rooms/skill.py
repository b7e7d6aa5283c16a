"""What one room may ask of the others. Only the household has it."""

from collections.abc import Sequence
from dataclasses import replace

from backchat.skills.parsing.words import as_dictated
from backchat.skills.rooms.announcing import SKILL, Announcement, Announcer
from backchat.skills.rooms.directory import Rooms
from backchat.skills.rooms.elsewhere import Elsewhere, OtherSchedules
from backchat.skills.skill import Link, Plan, Sentence, Skill
from backchat.skills.surroundings import Surroundings

RoomsRequest = Announcement | Elsewhere


def make(surroundings: Surroundings) -> "RoomsSkill | None":
    rooms = surroundings.rooms
    return RoomsSkill(rooms, surroundings) if rooms and surroundings.settings.lang == "en" else None


class RoomsSkill(Skill[RoomsRequest]):
    name = SKILL

    def __init__(self, rooms: Rooms, surroundings: Surroundings) -> None:
        self._rooms = rooms
        self._announcer = Announcer(rooms, surroundings.room)
        self._schedules = OtherSchedules(rooms, surroundings.room, surroundings.schedule)
        self.tools = [self._announcer.tool, self._schedules.tool]

    def vocabulary(self) -> Sequence[str]:
        return [room.name for room in self._rooms.of_household if room.name]

    def read(self, sentence: Sentence) -> RoomsRequest | None:
        return self._announcer.read(sentence.text) or self._schedules.read(sentence.tidy)

    def read_fragment(self, fragment: Sentence, earlier: RoomsRequest) -> RoomsRequest | None:
        if isinstance(earlier, Elsewhere):
            return self._schedules.read_fragment(fragment, earlier)
        is_the_message = fragment.link is Link.ANSWER and not earlier.words
        return replace(earlier, words=as_dictated(fragment.text)) if is_the_message else None

    def plan(self, request: RoomsRequest) -> Plan | None:
        return (
            self._schedules.plan(request) if isinstance(request, Elsewhere) else self._announcer.plan(request)
        )
