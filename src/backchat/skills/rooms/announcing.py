""" "Tell everyone dinner is ready." The other rooms get the words as text, and never the speaker's sound."""

import re
from dataclasses import dataclass, replace
from typing import Annotated

import msgspec

from backchat.brain.brain import ToolCall
from backchat.errors import BackchatError
from backchat.household.rooms import comparable
from backchat.skills.parsing.words import as_dictated
from backchat.skills.rooms.directory import Rooms
from backchat.skills.rooms.room import Room
from backchat.skills.skill import Action, Plan, Question, Refusal
from backchat.skills.tooling import typed_tool
from backchat.skills.wording import listed, sentence
from backchat.tools.tool import Effects

SKILL = "rooms"
_MOST_CHARACTERS = 400  # half a minute of speech
_EVERYONE = (
    r"every ?(?:one|body)(?: else)?|(?:all|every)(?: the)?(?: other)? rooms?|"
    r"the (?:whole )?(?:house|family)"
)
# Each has `who`, and `words` unless they are still to come.
_FORMS = (
    r"tell {who}{words}",
    r"let {who} know{words}",
    r"{announce} (?:to|in) {who}{words}",
    r"(?:{announce}|say){words} to {who}",
    r"{announce}{words}",
)
_ANNOUNCE = r"(?:announce|broadcast|make an announcement)"
_WORDS = r"(?:[,:.]? (?:that |saying |to )?(?P<words>.+))?"
# "Tell everyone a joke" and "tell everyone when it's done" do not give the words to say.
_NO_MESSAGE = re.compile(
    r"(?:about|an? (?:\w+ )?(?:joke|story|fact)|what|how|why|who|where|when|if)\b", re.IGNORECASE
)


@dataclass(frozen=True)
class Announcement:
    words: str = ""
    room: str = ""  # its name; empty for every other room


class _Arguments(msgspec.Struct, forbid_unknown_fields=True):
    words: Annotated[str, msgspec.Meta(pattern=r"\S", max_length=_MOST_CHARACTERS)]
    room: Annotated[str, msgspec.Meta(description="leave it out for every room")] = ""


class Announcer:
    def __init__(self, rooms: Rooms, here: Room | None) -> None:
        self._rooms = rooms
        self._here = here
        description = "Say something aloud in the other rooms."
        self.tool = typed_tool(f"{SKILL}.announce", description, _Arguments, self._announce, Effects.ALLOWED)

    def read(self, text: str) -> Announcement | None:
        names = "|".join(re.escape(comparable(room.name)) for room in self._others() if room.name) or "(?!)"
        who = rf"(?:(?:every(?:one|body) in )?(?:the )?(?P<room>{names})|{_EVERYONE})"
        for form in _FORMS:
            pattern = form.format(who=who, words=_WORDS, announce=_ANNOUNCE)
            if match := re.fullmatch(pattern, as_dictated(text), re.IGNORECASE):
                words, room = match["words"] or "", match.groupdict().get("room") or ""
                return None if _NO_MESSAGE.match(words) else Announcement(words, room)
        return None

    def plan(self, request: Announcement) -> Plan:
        try:
            hearers = self._hearers(request.room)
        except BackchatError as error:
            return Refusal(str(error))
        if not request.words:
            return Question("What should I say?")
        if len(request.words) > _MOST_CHARACTERS:
            return Refusal("That's too long to announce.", settled=replace(request, words=""))
        arguments = {"words": request.words} | ({"room": request.room} if request.room else {})
        call = ToolCall(self.tool.schema.name, arguments)
        return Action(f"Announce {request.words}", [call], _telling(hearers))

    def _announce(self, arguments: _Arguments) -> str:
        hearers = self._hearers(arguments.room)
        origin = f" from {self._here.spoken_name}" if self._here and self._here.name else ""
        for room in hearers:
            if announce := room.announce:
                announce(f"Announcement{origin}: {sentence(arguments.words.strip().rstrip('.'))}", SKILL)
        return _telling(hearers)

    def _others(self) -> list[Room]:
        return [room for room in self._rooms.of_household if room is not self._here]

    def _hearers(self, name: str) -> list[Room]:
        meant = [room for room in self._others() if not name or comparable(room.name) == comparable(name)]
        if hearers := [room for room in meant if room.announce]:
            return hearers
        if name and meant:
            raise BackchatError(sentence(f"{meant[0].spoken_name} isn't connected"))
        raise BackchatError(f"I know no other room called {name}." if name else "No other room is connected.")


def _telling(hearers: list[Room]) -> str:
    """It names them, so that the user knows who has not heard."""
    names = [room.spoken_name for room in hearers if room.name]
    if unnamed := len(hearers) - len(names):
        other = "other " * bool(names)
        names.append(f"1 {other}room" if unnamed == 1 else f"{unnamed} {other}rooms")
    return f"I'll tell {listed(names)}."
