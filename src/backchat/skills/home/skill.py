"""The home skill: acts on what is sure, asks about what is not, and says so when there is no home."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from backchat.language import language_for
from backchat.language.words import words_of
from backchat.skills.home.commands import uncapitalised
from backchat.skills.home.english import EnglishReader, either
from backchat.skills.home.house import House, plain_words, singulars, word_set
from backchat.skills.home.meaning import HomeReader, Undecided, Understood
from backchat.skills.legacy import Plan, Request
from backchat.skills.parsing.words import as_answer, is_negated, is_question, tidy
from backchat.tools.tool import Tool

if TYPE_CHECKING:
    from backchat.skills.home.connection import HomeConnection

_NAME = "home"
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
    "en": "turn on, turn off, lights, the lights, lock, unlock, open, close, dim, brightness, pause, "
    "resume, next, previous, mute, unmute, arm, disarm, blinds, curtains, thermostat, shopping list, "
    "set the, to red, to green, to blue, to white, percent, temperature, the weather",
    "de": "schalte, ein, aus, an, Licht, öffne, schließe, Rollladen, Helligkeit, Pause",
    "es": "enciende, apaga, la luz, las luces, abre, cierra, persianas, bloquea, desbloquea, pausa",
    "fr": "allume la, allume le, allume toutes, éteins la, éteins le, éteins toutes, lumière, lumières, "
    "ouvre, ferme, volets, rideaux, verrouille, déverrouille, pause, lecture, combien fait-il",
}
# What an answer holds besides its choice.
_PADDING = word_set("the one 1 in i mean meant said no just please it them turn")
_EVERY_ONE = word_set("all both every everywhere")


class HomeSkill:
    """One conversation's. Give it no `home` if there is none, or if this caller may not use it."""

    name = _NAME

    def __init__(self, home: "HomeConnection | None", lang: str = "en") -> None:
        self._home = home
        self._language = language_for(lang)
        self._reader: HomeReader | None = EnglishReader()
        translator = None
        if lang != "en":
            from backchat.skills.home.translated import reader_for

            self._reader = translator = reader_for(lang)
        self._translator = translator
        self.tools: Sequence[Tool] = ()
        if home:
            from backchat.skills.home.tools import HomeTools  # which brings an HTTP client with it

            self.tools = HomeTools(home, self._language, translator).all
            if self._reader:
                self._reader.prepare(self._house)

    def vocabulary(self) -> Sequence[str]:
        house = self._house
        names = [name for place in house.places for name in place.names]
        names += [name for entity in house.entities.values() for name in entity.names]
        commands = _COMMANDS.get(self._language.code, "").split(", ")
        return list(dict.fromkeys(filter(None, commands + names)))

    def plan(self, request: Request) -> Plan | None:
        house = self._house
        meaning = self._reader.read(request.text, request.topic, house) if self._reader else None
        if house is _NO_HOUSE:
            return Plan(_NAME, say=self._why_there_is_no_house()) if meaning else None
        if isinstance(meaning, Undecided):
            return self._ask(meaning)
        if isinstance(meaning, Understood):
            return self._weigh(meaning, self._rivals(request, house) if meaning.effects else [])
        # What was written makes no sense in this house, but something that sounds the same may.
        if rivals := self._rivals(request, house):
            return self._confirm(rivals[0])
        if meaning is None:
            return None
        follow_up = partial(self._complete, meaning.unfinished) if meaning.unfinished else None
        return Plan(_NAME, say=meaning.reason, follow_up=follow_up)

    def _complete(self, unfinished: str, answer: Request) -> Plan | None:
        tidied = [tidy(text) for text in (answer.text, *answer.rivals)]
        if is_question(tidied[0]):
            return None
        text, *rivals = [f"{unfinished} {as_answer(each)}" for each in tidied]
        return self.plan(Request(text, tuple(rivals)))

    @property
    def _house(self) -> House:
        return (self._home and self._home.house) or _NO_HOUSE

    def _why_there_is_no_house(self) -> str:
        if self._home and not self._translator:
            return self._home.trouble
        return _NOT_CONNECTED.get(self._language.code, _NOT_CONNECTED["en"])

    def _rivals(self, request: Request, house: House) -> list[Understood]:
        """The other transcripts that are plainly requests too."""
        readings = [self._reader.read(text, "", house) for text in request.rivals if self._reader]
        return [each for each in readings if isinstance(each, Understood) and each.is_sure and each.summary]

    def _weigh(self, meaning: Understood, rivals: list[Understood]) -> Plan:
        others = [rival for rival in rivals if rival.effects != meaning.effects]
        if others and not self._translator:
            return self._ask(either(meaning, others[0]))
        is_backed_by_a_rival = len(others) < len(rivals)
        if not meaning.effects or (not others and (meaning.is_sure or is_backed_by_a_rival)):
            return self._do(meaning)
        return self._confirm(meaning)

    def _do(self, meaning: Understood) -> Plan:
        follow_up = partial(self._sequel, meaning) if meaning.then else None
        return Plan(_NAME, meaning.calls, closed=meaning.closed and meaning.is_sure, follow_up=follow_up)

    def _sequel(self, last: Understood, request: Request) -> Plan | None:
        readings = [last.then(text) for text in (request.text, *request.rivals) if last.then]
        if readings[0] is None:
            return None
        return self._weigh(readings[0], [reading for reading in readings[1:] if reading])

    def _confirm(self, meaning: Understood) -> Plan:
        tools = {tool.schema.name: tool for tool in self.tools}
        if not meaning.effects or all(tools[c.name].needs_consent(c.arguments) for c in meaning.calls):
            return self._do(meaning)  # the conversation asks before such a call, and a look does no harm
        summary = meaning.summary
        question = f"Did you mean: {uncapitalised(summary)}?"
        if self._translator:
            question = (self._language.phrases.confirm or "{action}?").format(action=summary)
        return self._ask(Undecided(question, {"": meaning}))

    def _ask(self, undecided: Undecided) -> Plan:
        return Plan(_NAME, say=undecided.question, follow_up=partial(self._take_answer, undecided))

    def _take_answer(self, undecided: Undecided, request: Request) -> Plan | None:
        words = words_of(request.text)
        if self._language.is_no(words):
            return Plan(_NAME, say=self._language.phrases.not_done or "OK.")
        if self._language.is_yes(words):
            only, *others = undecided.options.values()
            return self._ask(undecided) if others else self._do(only)
        chosen = _chosen(undecided, request.text)
        if chosen is None:
            return None
        is_contested = any(_chosen(undecided, rival) not in (None, chosen) for rival in request.rivals)
        return self._confirm(chosen) if is_contested else self._do(chosen)


def _chosen(undecided: Undecided, answer: str) -> Understood | None:
    """The option whose label holds all the answer's words, with the fewest to spare."""
    tidied = tidy(answer)
    if is_question(tidied) or is_negated(tidied):
        return None
    said = set(singulars(plain_words(tidied)))
    said = (said - _PADDING) or said
    if said & _EVERY_ONE and said <= _EVERY_ONE | {"of"}:
        return undecided.every
    options = list(undecided.options.values())
    if len(options) == 2 and said in ({"1st"}, {"second"}):
        return options[0] if said == {"1st"} else options[1]
    labels = {label: set(singulars(plain_words(label))) for label in undecided.options}
    fitting = [label for label, words in labels.items() if said and said <= words]
    exact = [label for label in fitting if labels[label] - _PADDING == said]
    chosen = exact or fitting
    return undecided.options[chosen[0]] if len(chosen) == 1 else None
