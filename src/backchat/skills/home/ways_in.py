"""Decides which changes may let someone into the home, so that the user is asked first. In doubt, they may.

A class proves little: many garage doors are a `shutter` or a `window` to Home Assistant, and many gates are a
plain relay. So every name of an entity counts too, and so does everything that the entity moves.
"""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cache

from hassil.intents import TextSlotList
from hassil.sample import sample_expression

from backchat.skills.grammar import load_grammar
from backchat.skills.home.actions import SHADING, HomeAction
from backchat.skills.home.house import Entity, plain_words, singular, word_set

_A = HomeAction
_CLASSES = ("door", "garage", "gate")
_OPENING = {_A.TURN_ON, _A.RUN, _A.OPEN, _A.SET_POSITION}
# Either way counts for these, since switching a magnetic lock off releases it.
_TOGGLES = {"switch", "input_boolean", "automation"}
_ONLY_NAMED_FOR_A_PLACE = word_set(
    "binary_sensor sensor camera climate fan humidifier lawn_mower media_player notify tts vacuum "
    "water_heater"
)
# Home Assistant's grammars have most languages' words for a door, a gate and a garage. These are the rest.
_MORE_WORDS = {
    "en": "lock unlock unlatch latch deadbolt maglock strike alarm disarm buzzer intercom opener entrance "
    "barrier hatch garage carport doorway",
    "de": "haustür tuer garage garagentor hoftor öffner oeffner schloss schranke summer einfahrt alarmanlage",
    "es": "garaje cerradura cerrojo barrera alarma",
    "fr": "garage portillon serrure verrou gâche barrière alarme",
    "it": "portone serratura sbarra allarme",
    "nl": "voordeur achterdeur slot slagboom",
    "pt": "garagem fechadura",
    "af": "deur hek motorhuis",
    "bn": "দরজা গেট গ্যারেজ",
    "fa": "در درب دروازه گاراژ پارکینگ",
    "gu": "દરવાજો બારણું ગેટ",
    "hi": "दरवाज़ा दरवाजा गेट फाटक गैराज",
    "id": "pintu gerbang pagar garasi",
    "ja": "ドア 扉 門 ゲート 玄関 ガレージ 車庫 鍵 錠",
    "ka": "კარი ჭიშკარი ავტოფარეხი",
    "kn": "ಬಾಗಿಲು ಗೇಟ್",
    "lv": "durvis vārti",
    "mn": "хаалга гараж",
    "sw": "mlango lango geti",
    "te": "తలుపు గేటు",
    "tr": "kapı kapısı garaj",  # noqa: RUF001
}
# Names in these languages count in every home, whatever language it is set to.
_COMMON_LANGUAGES = ("de", "en", "es", "fr", "it", "nl", "pt")
# Endings that only look like a compound of "door", "gate", "lock", "Tor" or "Tür", and "summer" the season.
_LOOK_ALIKES = re.compile(r"(?:outdoor|indoor|igate|clock|block|[aick]tor|motor|atur|\bsummer)s?\b")
# Thai, Korean, Japanese and Chinese put no space after a word.
_UNSPACED = re.compile("[\u0e00-\u0e7f\u1100-\u11ff\u3040-\u9fff]")
_APPLIANCES = word_set("light lamp lighting fan heater")
_ROOMS = re.compile(r"(?<![a-z])(?:garage[mn]?|garaje|carport|entrance|doorway)(?![a-z])", re.IGNORECASE)
_HANGINGS = SHADING - {"shutter"}  # A roller shutter may itself be the door.
_JOINS_TWO_THINGS = re.compile(r"[&+/,]|(?<![a-z])(?:and|with|plus|then|open|unlock)(?![a-z])", re.IGNORECASE)


class WaysIn:
    """`languages` are the codes of those that the home speaks."""

    def __init__(self, languages: Iterable[str]) -> None:
        self._words = _pattern(frozenset({"en", *(code.partition("-")[0] for code in languages)}))

    def opened_by(self, action: HomeAction, entity: Entity) -> bool:
        if action in (_A.UNLOCK, _A.DISARM):
            return True
        if action in _OPENING or (action is _A.TURN_OFF and entity.domain in _TOGGLES):
            return any(map(self._is_one, (entity, *entity.reach)))
        return False

    def _is_one(self, entity: Entity) -> bool:
        if entity.domain in ("lock", "alarm_control_panel") or entity.device_class in _CLASSES:
            return entity.domain != "binary_sensor"
        if entity.domain in _ONLY_NAMED_FOR_A_PLACE:
            return False
        if entity.domain == "light":
            # A relay can be shown as a light, but it cannot dim.
            return not entity.features and self._is_named_so(_without_rooms(entity), _APPLIANCES)
        if entity.domain == "cover":
            is_unexplained = not entity.device_class and not entity.words & {*SHADING, "window"}
            return is_unexplained or self._is_named_so(entity, _HANGINGS)
        return self._is_named_so(entity, _APPLIANCES if entity.domain == "switch" else ())

    def _is_named_so(self, entity: Entity, harmless_nouns: Iterable[str]) -> bool:
        """A name that ends in a harmless noun, as "Garage Light" does, only says where the thing is."""
        names = [*entity.names, *entity.other_names, entity.id.partition(".")[2]]
        harmless = [name for name in names if _last_noun(name) in harmless_nouns]
        # The device "Garage Door" adds nothing to the name "Garage Door Light".
        explained = {name for name in entity.other_names if any(name in whole for whole in harmless)}
        return any(self._names_one(name) for name in names if name not in {*harmless, *explained})

    def _names_one(self, name: str) -> bool:
        return bool(self._words.search(_LOOK_ALIKES.sub("", _plain(name))))


def _without_rooms(light: Entity) -> Entity:
    """Lights are often named only for their room, as "Garage" and "Garage Spots" are."""

    def roomless(name: str) -> str:
        return _ROOMS.sub("", name)

    names, other_names = tuple(map(roomless, light.names)), tuple(map(roomless, light.other_names))
    return replace(light, id=roomless(light.id), names=names, other_names=other_names)


def _last_noun(name: str) -> str:
    """Empty if the name is of several things, as "Gate And Lights" is."""
    words = [word for word in plain_words(name) if not word.isdigit() and word not in ("switch", "relay")]
    return singular(words[-1]) if words and not _JOINS_TWO_THINGS.search(name) else ""


def _plain(name: str) -> str:
    """ "GateRelay2" is "gate relay 2"."""
    return " ".join(plain_words(re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=\D)(?=\d)", " ", name)))


@cache
def _pattern(languages: frozenset[str]) -> re.Pattern[str]:
    """In the home's own languages a word may also end a compound, as in "Hoftor" or "frontdoor"."""
    patterns = {rf"\b{re.escape(word)}s?\b" for code in _COMMON_LANGUAGES for word in _words(code)}
    for word in (word for code in languages for word in _words(code)):
        patterns.add(re.escape(word) + ("" if _UNSPACED.search(word) else r"s?\b"))
    return re.compile("|".join(patterns))


@cache
def _words(language: str) -> frozenset[str]:
    words = _MORE_WORDS.get(language, "").split()
    if grammar := load_grammar(language, frozenset()):
        intents = grammar.intents
        for slot_list in intents.slot_lists.values():
            for value in slot_list.values if isinstance(slot_list, TextSlotList) else ():
                if value.value_out in _CLASSES:
                    words += sample_expression(value.text_in, expansion_rules=intents.expansion_rules)
    return frozenset(filter(None, map(_plain, words)))
