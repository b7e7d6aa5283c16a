"""Reads the other languages, with the grammars of Home Assistant's own assistant, and answers in them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

from hassil import RecognizeResult, SlotList
from hassil.expression import Alternative, Expression, Group, RuleReference, Sentence, TextChunk
from hassil.intents import TextSlotList, WildcardSlotList
from jinja2 import TemplateError

from backchat.language.words import words_of
from backchat.skills.grammar import Grammar, load_grammar
from backchat.skills.home.actions import FOLLOW_THE_MUSIC, STEPS, HomeAction, Value, can_do
from backchat.skills.home.house import Entity, EntityState, House, plain_words, singulars
from backchat.skills.home.request import Change, HomeRequest, Look, Objection, Target, Wish
from backchat.skills.home.spelling import Speller

_A = HomeAction
# Home Assistant turns a lock "on" to lock it, and a cover "on" to open it.
_SWITCHING = {
    "HassTurnOn": {"lock": _A.LOCK, "cover": _A.OPEN, "valve": _A.OPEN, "": _A.TURN_ON},
    "HassTurnOff": {"lock": _A.UNLOCK, "cover": _A.CLOSE, "valve": _A.CLOSE, "": _A.TURN_OFF},
}
# For each other intent, the actions that it may mean, by the slot that holds the value.
_ACTIONS = {
    "HassLightSet": {"brightness": _A.SET_BRIGHTNESS, "color": _A.SET_COLOR, "temperature": _A.SET_KELVIN},
    "HassSetPosition": {"position": _A.SET_POSITION},
    "HassFanSetSpeed": {"percentage": _A.SET_SPEED},
    "HassClimateSetTemperature": {"temperature": _A.SET_TEMPERATURE},
    "HassSetVolume": {"volume_level": _A.SET_VOLUME},
    "HassSetVolumeRelative": {"volume_step": _A.CHANGE_VOLUME},
    "HassMediaPause": {"": _A.PAUSE},
    "HassMediaUnpause": {"": _A.RESUME},
    "HassMediaNext": {"": _A.NEXT},
    "HassMediaPrevious": {"": _A.PREVIOUS},
    "HassMediaPlayerMute": {"": _A.MUTE},
    "HassMediaPlayerUnmute": {"": _A.UNMUTE},
    "HassVacuumStart": {"": _A.TURN_ON},
    "HassVacuumReturnToBase": {"": _A.DOCK},
}
_QUESTIONS = {"HassGetState", "HassClimateGetTemperature", "HassGetWeather"}
_DOMAINS = {
    "HassClimateGetTemperature": "climate",
    "HassGetWeather": "weather",
    "HassVacuumStart": "vacuum",
    "HassMediaPause": "media_player",
}
_INTENTS = frozenset({*_SWITCHING, *_ACTIONS, *_QUESTIONS})
# The grammars take "all the lights" to mean this room's, or lack it. These are its words in the commonest.
_ALL = re.compile(r"\b(?:tous|toutes|alle|tod[ao]s|tutt[ei]) ", re.IGNORECASE)
_UNSAID = "\0"  # the area, where a sentence names none
_NO_WORD = frozenset({""})
_CLEAR_LEAD = 2  # edits by which one command must be nearer than the next, as "verrouille" to "déverrouille"


@cache
def reader_for(lang: str) -> "TranslatedReader | None":
    """None if the language has no grammar."""
    grammar = load_grammar(lang, _INTENTS)
    return TranslatedReader(grammar) if grammar else None


class TranslatedReader:
    def __init__(self, grammar: Grammar) -> None:
        self._grammar = grammar
        self._words = _grammar_words(grammar)
        self._for_house = lru_cache(maxsize=2)(self._index)

    def prepare(self, house: House) -> None:
        # The grammar indexes a list of names when a sentence first reaches it.
        slot_lists, _, _ = self._for_house(house.original)
        for example in self._grammar.examples("HassTurnOn", per_template=1):
            self._match(example, slot_lists)

    def read(self, text: str, house: House) -> HomeRequest | None:
        slot_lists, speller, known = self._for_house(house.original)
        if match := self._match(text, slot_lists):
            return self._request(match, text, house)
        nearest: HomeRequest | None = None
        fewest_edits = 0
        words = words_of(text.replace("%", " PERCENT"))
        for respelling in speller.respell(words, lambda word: word in known or word[0].isdigit()):
            if nearest and respelling.edits >= fewest_edits + _CLEAR_LEAD:
                break
            respelt = " ".join(respelling.words).replace(" percent", "%")
            match = self._match(respelt, slot_lists)
            request = self._request(match, respelt, house) if match else None
            if not request or isinstance(request.aim, Objection):
                continue
            if nearest is None:
                nearest, fewest_edits = replace(request, is_guess=not respelling.is_sure), respelling.edits
            elif (request.aim, request.target) != (nearest.aim, nearest.target):
                nearest = replace(nearest, is_guess=True)
        return nearest or self._about_something_unknown(text)

    def error(self, key: str = "handle_error") -> str:
        return self._grammar.error(key)

    def confirmation(self, wording: Mapping[str, Any], entities: Sequence[Entity]) -> str:
        """What to say once the entities have been changed."""
        states = [EntityState(entity.id, entity.name, entity.domain, "", {}) for entity in entities]
        return self.answer(wording, states)

    def answer(self, wording: Mapping[str, Any], states: Sequence[EntityState]) -> str:
        """What Home Assistant's own assistant would say. `wording` is from a call that `read` made."""
        matched = [state for state in states if wording["state"] in (None, state.state)]
        unmatched = [state for state in states if state not in matched]
        attributes = {state.entity_id: state.attributes for state in states}
        try:
            return self._grammar.response(
                wording["intent"],
                wording["response"],
                slots=wording["slots"],
                state=next(iter(matched + unmatched), None),
                query={"matched": matched, "unmatched": unmatched},
                state_attr=lambda entity_id, name: attributes[entity_id].get(name),
            )
        except (TemplateError, TypeError, ValueError, LookupError):
            return ""

    def _match(self, text: str, slot_lists: dict[str, SlotList]) -> RecognizeResult | None:
        for said in dict.fromkeys([text, _ALL.sub("", text)]):
            if match := self._grammar.best(said, slot_lists, {"area": _UNSAID}):
                return match
        return None

    def _index(self, house: House) -> tuple[dict[str, SlotList], Speller, set[str]]:
        entities = [
            (" ".join(words_of(name)), name, {"domain": entity.domain, "device_class": entity.device_class})
            for entity in house.entities.values()
            for name in entity.names
        ]
        places = {name: place.is_floor for place in house.places for name in place.names}
        slot_lists: dict[str, SlotList] = {
            "name": _slot_list(entities),
            "area": _slot_list((" ".join(words_of(name)), name, {}) for name in places if not places[name]),
            "floor": _slot_list((" ".join(words_of(name)), name, {}) for name in places if places[name]),
        }
        names = {tuple(words_of(name)) for name in [*places, *(name for _, name, _ in entities)]}
        known = self._words | {word for name in names for word in name} | {"percent"}
        return slot_lists, Speller(names | {(word,) for word in known}), known

    def _request(self, match: RecognizeResult, text: str, house: House) -> HomeRequest:
        intent = match.intent.name
        slots = {name: entity.value for name, entity in match.entities.items() if entity.value != _UNSAID}
        wording = {
            "intent": intent,
            "response": match.response,
            "slots": {name: match.entities[name].text.strip() or value for name, value in slots.items()},
            "state": slots.get("state"),
            "said": _as_sentence(text),
        }
        entities = _targets(intent, slots, house)
        action, value = _action(intent, slots, entities)
        if action:
            entities = [entity for entity in entities if can_do(entity, action)]
        is_particular = bool(slots.keys() & {"name", "area", "floor"})
        means_this_room = "area" in match.entities and not is_particular and not _ALL.search(text)
        if house.room and means_this_room:
            here = [entity for entity in entities if house.room in entity.places]
            may_be_elsewhere = action is None or action in FOLLOW_THE_MUSIC
            entities = entities if may_be_elsewhere and not here else here
        if not entities:
            return _refused(self._grammar.error("no_entity", entity=slots.get("name", text)))
        if len(entities) > 1 and "name" in slots:
            return _refused(self._grammar.error("duplicate_entities", entity=slots["name"]))
        return HomeRequest(
            Change((Wish(action, value),)) if action else Look(),
            Target(ids=tuple(entity.id for entity in entities)),
            is_closed=is_particular and not text.rstrip(" .!")[-1:].isdigit(),
            is_plain=True,
            wording=wording,
        )

    def _about_something_unknown(self, text: str) -> HomeRequest | None:
        """It has the shape of a command, with a room or a lock that is not in the house."""
        anything = WildcardSlotList(None)
        slot_lists = {"name": anything, "area": anything, "floor": _slot_list(())}
        for match in self._grammar.matches(text, slot_lists, {"area": _UNSAID, "domain": "lock"}):
            intent = match.intent.name
            # In some grammars, other intents are little but a name, and would take any sentence.
            if (
                intent not in (*_SWITCHING, "HassLightSet", "HassGetWeather")
                and "state" not in match.entities
            ):
                continue
            if name := match.entities.get("name"):
                return _refused(self._grammar.error("no_entity", entity=name.text))
            if area := match.entities.get("area"):
                return _refused(self._grammar.error("no_area", area=area.text))
        return None


def _refused(reason: str) -> HomeRequest:
    return HomeRequest(Objection(reason), is_plain=True)


def _targets(intent: str, slots: Mapping[str, Any], house: House) -> list[Entity]:
    entities = list(house.entities.values())
    if "name" in slots:
        entities = [entity for entity in entities if slots["name"] in entity.names]
    for key in slots.keys() & {"area", "floor"}:
        place = house.places_by_name.get(singulars(plain_words(slots[key])))
        entities = [entity for entity in entities if place in entity.places]
    if domain := slots.get("domain") or _DOMAINS.get(intent):
        entities = [entity for entity in entities if entity.domain in _listed(domain)]
    if "device_class" in slots:
        entities = [entity for entity in entities if entity.device_class in _listed(slots["device_class"])]
    return entities


def _action(intent: str, slots: Mapping[str, Any], entities: list[Entity]) -> tuple[HomeAction | None, Value]:
    if by_domain := _SWITCHING.get(intent):
        return by_domain.get(entities[0].domain if entities else "", by_domain[""]), None
    for slot, action in _ACTIONS.get(intent, {}).items():
        if not slot or slot in slots:
            value = slots.get(slot)
            if value in ("up", "down"):
                value = STEPS[action] if value == "up" else -STEPS[action]
            return action, value
    return None, None


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _as_sentence(text: str) -> str:
    text = text.strip(" .!?¿¡")
    return text[:1].upper() + text[1:]


def _slot_list(values: Iterable[tuple[str, str, dict[str, Any]]]) -> TextSlotList:
    """Each name can be said as it is written, or without its marks."""
    both = [(said, name, context) for plain, name, context in values for said in {plain, name.lower()}]
    return TextSlotList.from_tuples(both, allow_template=False)


def _grammar_words(grammar: Grammar) -> set[str]:
    """Every word that the grammar can spell, as "allum(e|er)" spells two."""
    intents = grammar.intents
    words: set[str] = set()

    def walk(expression: Expression, begun: frozenset[str], rules: Mapping[str, Sentence]) -> frozenset[str]:
        """Takes the words that may be under way before the expression, and returns those after it."""
        if isinstance(expression, TextChunk):
            first, *others = re.split(r"[ -]", expression.text.lower())
            begun = frozenset(start + first for start in begun)
            if not others:
                return begun
            words.update(begun, others[:-1])
            return frozenset(others[-1:])
        if isinstance(expression, Alternative):
            return frozenset().union(*(walk(item, begun, rules) for item in expression.items))
        if isinstance(expression, Group):
            for item in expression.items:
                begun = walk(item, begun, rules)
            return begun
        if isinstance(expression, RuleReference):
            return walk(rules[expression.rule_name].expression, begun, rules)
        words.update(begun)  # a list, whose words are walked below
        return _NO_WORD

    blocks = [block for intent in intents.intents.values() for block in intent.data]
    for block in blocks:
        for sentence in block.sentences:
            words.update(walk(sentence.expression, _NO_WORD, intents.expansion_rules | block.expansion_rules))
    for slot_list in intents.slot_lists.values():
        for value in slot_list.values if isinstance(slot_list, TextSlotList) else ():
            words.update(walk(value.text_in, _NO_WORD, intents.expansion_rules))
    return {word for each in [*words, *intents.skip_words] for word in words_of(each)}
