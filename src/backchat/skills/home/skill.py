"""The home skill: devices in Home Assistant, read in any language and planned in one way."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial

from backchat.language import language_for
from backchat.skills.home import english
from backchat.skills.home.agenda import events_in, read_event_name
from backchat.skills.home.calls import CHANGE
from backchat.skills.home.house import House
from backchat.skills.home.request import HomeRequest
from backchat.skills.parsing.words import MOST_CHARACTERS
from backchat.skills.schedule.later import Later
from backchat.skills.skill import Lookup, Plan, Refusal, Sentence, Skill, Subject
from backchat.skills.surroundings import Surroundings

_NO_HOUSE = House()
_NOT_CONNECTED = {
    "en": "I'm not connected to a home, so I can't do or check that.",
    "de": "Ich bin mit keinem Zuhause verbunden.",
    "es": "No estoy conectado a ninguna casa.",
    "fr": "Je ne suis connecté à aucune maison.",
    "it": "Non sono collegato a nessuna casa.",
    "nl": "Ik ben niet met een huis verbonden.",
    "pt": "Não estou ligado a nenhuma casa.",
}
# For the transcriber. Opposites come in pairs, so that it favours neither, and reports when both fit.
_COMMANDS = {
    "en": "turn on, turn off, lights, the lights, lock, unlock, open, close, dim, brightness, mute, unmute, "
    "arm, disarm, blinds, curtains, thermostat, percent, temperature",
    "de": "schalte, ein, aus, an, Licht, öffne, schließe, Rollladen, Helligkeit, Pause",
    "es": "enciende, apaga, la luz, las luces, abre, cierra, persianas, bloquea, desbloquea, pausa",
    "fr": "allume, éteins, la lumière, les lumières, ouvre, ferme, volets, rideaux, verrouille, "
    "déverrouille, pause",
}


def make(surroundings: Surroundings) -> "HomeSkill | None":
    """With no home, a program's own tools may be what works the lights, so nothing is refused for them."""
    return None if surroundings.home is None and surroundings.brain_may_act else HomeSkill(surroundings)


class HomeSkill(Skill[HomeRequest]):
    name = "home"

    def __init__(self, surroundings: Surroundings) -> None:
        self._home, self._lang = surroundings.home, surroundings.settings.lang
        self._schedule, self._room = surroundings.schedule, surroundings.room
        self._translator = None
        if self._lang != "en":
            from backchat.skills.home.translated import reader_for

            self._translator = reader_for(self._lang)
        if self._home:
            # These bring an HTTP client and the grammars with them.
            from backchat.skills.home.planning import Planner
            from backchat.skills.home.tools import HomeTools

            language = language_for(self._lang)
            home_tools = HomeTools(self._home, language, self._translator, self._schedule.now, self._room)
            tools, self._find_event = home_tools.all, home_tools.find_event
            later = Later(self.name, self._schedule, [tool for tool in tools if tool.schema.name == CHANGE])
            self.tools = [*tools, *later.tools()]
            self._planner = partial(Planner, lang=self._lang, later=later)
            self.ability = "work the devices in your home"
            self.request_type = HomeRequest
            (self._translator or english).prepare(self._house)

    def read(self, sentence: Sentence) -> HomeRequest | None:
        if self._lang == "en":
            return english.read(sentence, self._house, self._now())
        return self._translator.read(sentence.text, self._house) if self._translator else None

    def read_fragment(self, fragment: Sentence, earlier: HomeRequest) -> HomeRequest | None:
        if self._lang != "en" or self._house is _NO_HOUSE:
            return None
        return english.read_fragment(fragment, earlier, self._house, self._now())

    def in_context(self, request: HomeRequest, earlier: HomeRequest) -> HomeRequest:
        return english.in_context(request, earlier, self._house)

    def subjects_in(self, text: str) -> Sequence[Subject]:
        if self._lang != "en" or self._house is _NO_HOUSE:
            return ()
        text = text[:MOST_CHARACTERS]
        return [*english.subjects_in(text, self._house), *events_in(text)]

    def plan(self, request: HomeRequest) -> Plan | None:
        if request.command:
            reworded = self.read(Sentence(request.command, is_meant=True))
            return self.plan(replace(reworded, is_guess=True)) if reworded else None
        house = self._house
        if house is _NO_HOUSE:
            return self._why_there_is_no_house() if request.is_plain else None
        return self._planner(house, self._now()).plan(request)

    def lookup(self, sentence: Sentence) -> Lookup | None:
        if self._lang != "en" or not self._house.of_domain("calendar"):
            return None
        agenda = read_event_name(sentence.tidy, english.today_at(self._house, self._now()))
        return partial(self._find_event, agenda) if agenda else None

    def vocabulary(self) -> Sequence[str]:
        house = self._house
        names = [name for place in house.places for name in place.names]
        names += [name for entity in house.entities.values() for name in entity.names]
        commands = _COMMANDS.get(self._lang, "").split(", ")
        return list(dict.fromkeys(filter(None, commands + names)))

    @property
    def _house(self) -> House:
        return (self._home and self._home.house_from(self._room)) or _NO_HOUSE

    def _now(self) -> datetime:
        return datetime.fromtimestamp(self._schedule.now())

    def _why_there_is_no_house(self) -> Refusal:
        if self._home and self._lang == "en":
            return Refusal(self._home.trouble, lasts=True)
        return Refusal(_NOT_CONNECTED.get(self._lang, _NOT_CONNECTED["en"]), lasts=True)
