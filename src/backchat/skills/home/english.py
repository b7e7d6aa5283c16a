"""Reads English: decides what kind of request it is, and mends what the transcriber misspelt."""

import math
import re
from dataclasses import replace
from functools import lru_cache

from backchat.skills.home.actions import HomeAction, can_do, describe
from backchat.skills.home.clause import names_in, rejoined, sort_words
from backchat.skills.home.commands import label, read_command, uncapitalised, which_question
from backchat.skills.home.house import House, Words, plain_words, singulars
from backchat.skills.home.list_requests import read_list_request
from backchat.skills.home.meaning import Declined, HomeMeaning, Undecided, Understood, change_call
from backchat.skills.home.questions import read_bare_reading, read_question, read_weather
from backchat.skills.home.spelling import Speller
from backchat.skills.home.targets import KINDS, select
from backchat.skills.home.verbs import is_verb
from backchat.skills.parsing.words import has, is_negated, is_question, tidy

_ADVICE = r"why|how (?:do|does|can|could|would|should|to)|should (?:i|we)(?! .*\b(?:wear|bring|take))|explain"
_PLAIN_WEATHER = re.compile(
    r"(?:(?:what|how) is )?(?:the )?(?:weather|forecast)(?: like)?(?: today| tomorrow)?"
)
_ENSURING = {
    "locked": "lock",
    "closed": "close",
    "shut": "close",
    "on": "turn on",
    "off": "turn off",
    "set": "set",
}
_CHECKING = "check|verify|confirm|see|tell|status|state"
_STATING = "is|are|was|were|has|been|did|isnt|arent"


class EnglishReader:
    def prepare(self, house: House) -> None:
        _speller(house)

    def read(self, text: str, topic: str, house: House) -> HomeMeaning | None:
        tidied = tidy(text)
        is_ours = topic.partition(".")[0] == "home"
        if has(_ADVICE, tidied):
            return None
        words = rejoined(plain_words(tidied), house)
        if topic == "home.weather" or _PLAIN_WEATHER.fullmatch(tidied):
            # "What's the outdoor humidity" may be a sensor's name.
            reading = read_question(words, house, is_ours=False)
            return reading if isinstance(reading, Understood) else read_weather(words, house)
        if topic == "home.list" or has("lists?", tidied):
            return read_list_request(tidied, house, topic == "home.list")
        if order := _as_an_order(tidied):
            tidied, words = order, rejoined(plain_words(order), house)
        is_asked = _is_asked(text, tidied, words, house)
        if is_negated(tidied) and not is_asked:
            return Declined("Okay, I'll leave it as it is.") if is_ours else None
        read = read_question if is_asked else read_command
        meaning = read(words, house, is_ours)
        if isinstance(meaning, Undecided) or (isinstance(meaning, Understood) and meaning.is_sure):
            return meaning
        if meaning is None and not is_asked and (reading := read_bare_reading(words, house)):
            return reading
        if not words or not (is_ours or is_verb(words[0])):
            return meaning
        if topic == "home.media" and not is_asked and words[0] == "play" and not has("next|previous", tidied):
            return _play(words[1:], house)
        respelt = _respelt(words, house, is_asked, is_ours)
        return respelt or meaning or (_not_understood(tidied) if is_ours else None)


def _as_an_order(tidied: str) -> str:
    """ "Make sure the doors are locked" is "lock the doors"."""
    wanted = re.fullmatch(rf"make sure (?:that )?(.+) (?:is|are) ({'|'.join(_ENSURING)})\b(.*)", tidied)
    return f"{_ENSURING[wanted[2]]} {wanted[1]}{wanted[3]}" if wanted else ""


def _not_understood(tidied: str) -> Declined:
    if has("set|change|adjust", tidied) and not has("to", tidied):
        return Declined("To what?", unfinished=f"{tidied} to")
    if tidied.startswith(("turn ", "switch ")):
        return Declined("On or off?", unfinished=tidied)
    return Declined("I'm not sure what to do there.")


def _is_asked(text: str, tidied: str, words: Words, house: House) -> bool:
    """A statement, such as "the lights are on", is taken as a question too, since that is harmless."""
    in_names = names_in(words, house)
    rest = " ".join(word for at, word in enumerate(words) if at not in in_names)
    if is_question(tidied) or has(_CHECKING, rest):
        return True
    if has(_STATING, rest):
        return not has("when|if|once|until|after", rest)
    starts_with_verb = bool(words) and is_verb(words[0])
    return text.rstrip().endswith("?") and not starts_with_verb


@lru_cache(maxsize=2)
def _speller(house: House) -> Speller:
    names = {name for entity in house.entities.values() for name in entity.spellings}
    words = {word for name in [*names, *house.places_by_name] for word in name} | set(KINDS)
    plurals = {f"{kind}s" for kind in ("light", "lamp", "blind", "curtain", "fan", "door", "window")}
    return Speller({*names, *house.places_by_name, *((word,) for word in words | plurals)})


def _respelt(words: Words, house: House, is_asked: bool, is_ours: bool) -> HomeMeaning | None:
    read = read_question if is_asked else read_command
    heard = sort_words(words, house)
    unknown = set(heard.unknown) - set(words[:2] if is_asked else ())
    options: dict[str, Understood] = {}
    fewest_edits = math.inf
    for respelling in _speller(house).respell(words, lambda word: word not in unknown):
        is_likely = respelling.is_sure or is_ours
        if respelling.edits > fewest_edits or not (is_likely and _is_fair(words, respelling.words, house)):
            continue
        meaning = read(respelling.words, house, False)
        if isinstance(meaning, Undecided) and respelling.is_sure and not options:
            return meaning
        if isinstance(meaning, Understood) and meaning.is_sure:
            fewest_edits = respelling.edits
            options.setdefault(meaning.summary, replace(meaning, is_sure=respelling.is_sure))
    if len(options) > 1:
        return either(*list(options.values())[:2])
    return next(iter(options.values()), None)


def _is_fair(words: Words, respelt: Words, house: House) -> bool:
    """Verbs are never mended, so the action is the one that was heard. And one near word is too little to go
    on, unless it makes a whole name: "shut the hell up" is not about the Hall Window.
    """
    keeps_verbs = list(filter(is_verb, words)) == list(filter(is_verb, respelt))
    is_whole_name = singulars(sort_words(respelt, house).target) in house.names
    return keeps_verbs and (is_whole_name or bool(sort_words(words, house).target))


def either(first: Understood, second: Understood) -> Undecided:
    question = f"{first.summary}, or {uncapitalised(second.summary)}?"
    return Undecided(question, {first.summary: first, second.summary: second})


def _play(words: Words, house: House) -> HomeMeaning:
    """ "Play some jazz in the kitchen"."""
    players = [entity for entity in house.entities.values() if can_do(entity, HomeAction.PLAY)]
    if not players:
        return Declined("None of your players can search for music.")
    wanted, where = words, Words()
    for at, word in enumerate(words):
        tail = sort_words(words[at:], house)
        if at and word in ("on", "in") and tail.target and not tail.unknown:
            wanted, where = words[:at], tail.target
            break
    query = re.sub(r"^(?:(?:me|some|a|the song|the album) )+", "", " ".join(wanted))
    found = select(where, players, house).entities
    if not found or not query:
        return Declined("I can't search for music there.")
    options = {
        label(player): Understood(
            (change_call(HomeAction.PLAY, [player], query),), describe(HomeAction.PLAY, [player], query)
        )
        for player in found
    }
    return Undecided(which_question(found), options) if len(found) > 1 else options[label(found[0])]
