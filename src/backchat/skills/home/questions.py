"""Reads English questions about devices and the weather. None of them can change anything."""

import re

from backchat.brain.brain import ToolCall
from backchat.skills.home.clause import sort_words
from backchat.skills.home.house import Entity, House, Words, singulars
from backchat.skills.home.meaning import LOOK, NOTHING_LIKE_THAT, WEATHER, Aspect, Declined, Understood
from backchat.skills.home.targets import KINDS, SCOPE_WORDS, select
from backchat.skills.home.verbs import is_command_word
from backchat.skills.parsing.words import has
from backchat.skills.wording import WEEKDAYS

_ASPECTS: dict[Aspect, str] = {
    "temperature": "temp|temperature|warm|hot|cold|degrees|set (?:to|at)$",
    "humidity": "humid(?:ity)?",
    "brightness": "bright(?:ness)?",
    "volume": "volume|loud",
    "playing": "playing|songs?|track|tune|listening|band|sings|singer",
}
_STATES = {"on": "on", "off": "off", "running": "on", "open": "open", "opened": "open", "closed": "closed"}
_STATES |= {"shut": "closed", "locked": "locked", "unlocked": "unlocked"}
_ASKING = re.compile(
    "what|whats|which|how|many|is|are|was|were|do|does|did|has|have|there|still|left|tell|know|check|see|if|"
    "whether|verify|confirm|state|status|current|reading|say|anyone|anything|someone|been|turned|switched|"
    f"or|name|who|called|isnt|arent|{'|'.join([*_STATES, *_ASPECTS.values()])}"
)
_DAYS = ("tomorrow", "weekend", *(day.lower() for day in WEEKDAYS), "week", "today")
_WHEN = (
    "|".join(_DAYS) + r"|tonight|morning|afternoon|evening|night|moment|next|this|\d+|days?|now|later|hours?"
)
_AT_HOME = "home|here|outside|town|area|city|location|forecast|store|weather|rain|snow|sun|me|us|work|a|an|it"


def read_question(words: Words, house: House, is_ours: bool) -> Understood | Declined | None:
    question = sort_words(words, house, lambda word: bool(_ASKING.fullmatch(word)) or is_command_word(word))
    if question.unknown and not is_ours:
        return None
    about: Aspect = next((name for name, said in _ASPECTS.items() if has(said, " ".join(words))), "state")
    asked = _state_asked(question.rest) if about == "state" else ""
    target = question.target
    # Without the router's word for it, "what is a garage door" is the brain's.
    is_plain = has("the|my|our|any|all", question.rest) and not has("an?|who|how", question.rest)
    if not (is_ours or (is_plain and (asked or singulars(target) in house.names))):
        return None
    if about == "playing" and question.unknown:
        target = ()  # "what is the title of this tune"
    elif question.stranger:
        return Declined(f"I don't know of any {question.stranger}.")
    is_aimless = not set(target) - SCOPE_WORDS or has("who", question.rest)
    if about == "state" and not asked and is_aimless:
        return Declined("I'm not sure what to check.")
    entities = _asked_about(target, about, asked, house)
    if not entities and about in ("temperature", "humidity") and {"outside", "outdoor"} & set(target):
        return read_weather(words, house)
    if not entities:
        return Declined(NOTHING_LIKE_THAT if target else "I have nothing that tells me.")
    arguments = {"devices": [entity.id for entity in entities], "about": about}
    return Understood((ToolCall(LOOK, arguments | ({"state": asked} if asked else {})),))


def read_bare_reading(words: Words, house: House) -> Understood | None:
    """A name and a measure with no verb, as in "kitchen temperature". One word may have been misheard."""
    said = sort_words(words, house)
    names_a_measure = has("temperature|humidity", " ".join(words))
    if not (names_a_measure and singulars(said.target) in house.names and len(said.unknown) <= 1):
        return None
    reading = read_question(words, house, is_ours=True)
    return reading if isinstance(reading, Understood) and not has("set|change", said.rest) else None


def _state_asked(rest: str) -> str:
    """The last, since the first "on" of "is the light on the porch on" is not it."""
    if has("lock", rest):
        return "locked"
    found = [_STATES[word] for word in re.sub(r"\bon (?:the|my|_) _", "", rest).split() if word in _STATES]
    return found[-1] if found else ""


def _asked_about(target: Words, about: Aspect, asked: str, house: House) -> tuple[Entity, ...]:
    able = [entity for entity in house.entities.values() if _tells(entity, about, asked)]
    if about == "playing":
        target = tuple(word for word in target if word not in KINDS)
    if about in ("temperature", "humidity") and not target:
        indoors = [entity for entity in able if not entity.words & {"outside", "outdoor"}]
        here = [entity for entity in indoors if house.room in entity.places]
        return tuple(here or [entity for entity in indoors if entity.domain == "climate"] or indoors)
    return select(target or ("all",), able, house).entities


def _tells(entity: Entity, about: Aspect, asked: str) -> bool:
    if about in ("temperature", "humidity"):
        domains = ("climate", "water_heater") if about == "temperature" else ("humidifier",)
        return entity.domain in domains or entity.device_class == about or about in entity.words
    if about != "state":
        return entity.domain == ("light" if about == "brightness" else "media_player")
    if asked in ("locked", "unlocked"):
        return "lock" in (entity.domain, entity.device_class)
    if asked in ("open", "closed"):
        return (
            entity.domain in ("cover", "valve", "lock", "binary_sensor") and entity.device_class != "motion"
        )
    return entity.domain not in ("scene", "todo", "weather", "button")


def read_weather(words: Words, house: House) -> Understood | Declined:
    stations = house.of_domain("weather")
    if not stations:
        return Declined("Home Assistant doesn't share any weather with me.")
    text = " ".join(words)
    everyday = {"weather", "forecast", "home"}
    named = [station for station in stations if any(has(" ".join(name), text) for name in station.spellings)]
    named = [station for station in named if station.words - everyday]
    place = re.search(
        rf"\b(?:in|at|for|near|of) (?:the |my |our )?(?!(?:the|my|our|{_WHEN}|{_AT_HOME})\b)(\w+)", text
    )
    if place and not named:
        named = [station for station in stations if place[1] in station.words]
        if not named:
            return Declined("I only have the weather for your home.")
    at_home = [station for station in stations if "home" in station.words] or stations
    arguments = {"place": named[0].id if named else at_home[0].id, "day": _day(text)}
    return Understood((ToolCall(WEATHER, arguments),))


def _day(text: str) -> str:
    if has(r"\d+ days?|weeks|weekly|next few days", text):
        return "week"
    if day := next((day for day in _DAYS if has(f"{day}s?", text)), None):
        return day
    return "today" if has("will|going to|forecast|tonight|later|need|should|high|low|chance", text) else "now"
