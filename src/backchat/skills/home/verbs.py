"""What an English command asks for, once the names have been taken out of it."""

import re
from dataclasses import replace

from backchat.skills.home.actions import STEPS, HomeAction
from backchat.skills.home.request import Wish
from backchat.skills.parsing.words import has

_A = HomeAction
_COLORS = (
    "(?:dark|light) (?:blue|green)|dark red|sky blue|hot pink|red|orange|yellow|green|blue|purple|pink|white|"
    "violet|magenta|cyan|turquoise|teal|gold|lime|indigo|lavender|crimson|brown"
)
_KELVIN = {"candlelight": 1900, "warm": 2700, "warmer": 2700, "soft white": 3000, "neutral": 4000}
_KELVIN |= {"cool": 5000, "cooler": 5000, "cold": 5000, "daylight": 6500}
_LEVELS = {"maximum": 100, "max": 100, "full": 100, "high": 100, "half": 50, "halfway": 50, "1/2": 50}
_LEVELS |= {"medium": 50, "low": 20, "minimum": 1, "min": 1, "brightest": 100, "lowest": 1}
_AJAR_PERCENT = 25
_SETTINGS = {
    _A.SET_BRIGHTNESS: _A.CHANGE_BRIGHTNESS,
    _A.SET_TEMPERATURE: _A.CHANGE_TEMPERATURE,
    _A.SET_POSITION: None,
    _A.SET_SPEED: _A.CHANGE_SPEED,
    _A.SET_VOLUME: _A.CHANGE_VOLUME,
    _A.SET_HUMIDITY: None,
}
# Words that say which setting is meant.
_ASPECTS = {
    _A.SET_BRIGHTNESS: "brightness|bright(?:er|en)?|dim(?:mer)?|darke[nr]",
    _A.SET_TEMPERATURE: "temp|temperature|degrees?|celsius|centigrade|fahrenheit|c|f|"
    "warmer|cooler|colder|hotter",
    _A.SET_POSITION: "position|open|close",
    _A.SET_SPEED: "speed|faster|slower",
    _A.SET_VOLUME: "volume|sound|louder|quieter|softer",
    _A.SET_HUMIDITY: "humidity",
}
_UP = "up|raise|increase|higher|boost|brighte[nr]|warmer|hotter|louder|faster"
_DOWN = "down|minus|lower|drop|decrease|reduce|dim(?:mer)?|darke[nr]|cooler|colder|quieter|softer|slower"
_SWITCH = "turn|switch|put|power|flip|shut|flick|pop|stick|whack|bung"
# The first that is found is the command. Those that come before the numbers' turn take no amount.
_BEFORE_AMOUNTS = {
    "unlock": [Wish(_A.UNLOCK)],
    "disarm": [Wish(_A.DISARM, needs_target=False)],
    "unmute": [Wish(_A.UNMUTE)],
    "mute|silence": [Wish(_A.MUTE)],
    "dock|charge|charger|charging|base|station|(?:send|return|go) (?:\\S+ ){0,4}home": [Wish(_A.DOCK)],
    "pause": [Wish(_A.PAUSE), Wish(_A.STOP)],
    "resume|unpause": [Wish(_A.RESUME), Wish(_A.TURN_ON)],
    "previous|last|go back": [Wish(_A.PREVIOUS)],
    "next|skip|go forward|go past": [Wish(_A.NEXT)],
    "(?:shut|power) down": [Wish(_A.TURN_OFF)],
    "(?:start|fire|power|light) up|^light(?= the)": [Wish(_A.TURN_ON)],
    "lock|secure|engage": [Wish(_A.LOCK)],
}
_OFF = [Wish(_A.TURN_OFF), Wish(_A.PAUSE), Wish(_A.DISARM)]
_AFTER_AMOUNTS = {
    "off|out|deactivate|disable|kill|cut": _OFF,
    "close|shut": [Wish(_A.CLOSE)],
    "open": [Wish(_A.OPEN), Wish(_A.UNLOCK)],
    "stop|halt": [Wish(_A.PAUSE), Wish(_A.STOP), Wish(_A.TURN_OFF)],
    "continue": [Wish(_A.RESUME)],
    "on|activate|enable|press": [Wish(_A.TURN_ON)],
    "start|run|launch|trigger": [Wish(_A.RUN), Wish(_A.TURN_ON)],
}
_DO = f"{_SWITCH}|set|make|change|adjust|send|return|bring|move|go|get|give|keep|leave|tell|crank|bump"
_DO += "|knock|pull|push|nudge|roll|jack|take"
_VERBS = "|".join([*_BEFORE_AMOUNTS, *_AFTER_AMOUNTS, _UP, _DOWN, _DO, "arm"])
_SAID_OF_VALUES = "|".join(
    [
        _COLORS.replace("(?:dark|light) (?:blue|green)", "dark|sky|hot"),
        *_KELVIN,
        *_LEVELS,
        *_ASPECTS.values(),
        r"soft|percent|kelvin|k|colou?r|mode|level|setting|auto|away|night|fire|forward|past|\d+(?:\.\d+)?",
    ]
)
_COMMAND_WORD = re.compile(f"{_VERBS}|{_SAID_OF_VALUES}")
_VERB = re.compile(_VERBS)


def is_command_word(word: str) -> bool:
    return bool(_COMMAND_WORD.fullmatch(word))


def is_verb(word: str) -> bool:
    return bool(_VERB.fullmatch(word))


def says_both_ways(text: str) -> bool:
    """As in "turn on, no, off". The "on" of "the lights on the porch" is not one of the ways."""
    says_on = has(rf"(?:{_SWITCH}) on|on(?= off| no\b|$)", text)
    opposites = (("open", "close|shut"), ("unlock", "lock(?! *$)"), (_UP, _DOWN), ("arm", "disarm"))
    return (says_on and has("off", text)) or any(
        has(one, text) and has(other, text) for one, other in opposites
    )


def wishes(text: str) -> list[Wish]:
    """The likeliest first. In `text`, each word of a name is "_"."""
    if has("arm", text):
        mode = re.search(r"\b(home|night)\b(?! alarm| security)", text)
        return [Wish(_A.ARM, mode[1] if mode else "away", needs_target=False)]
    for pattern, found in _BEFORE_AMOUNTS.items():
        if has(pattern, text):
            return found
    if has("off", text):
        return _OFF
    if has("open", text) and has("little|bit|slightly", text) and not has(r"\d+|more", text):
        return [Wish(_A.SET_POSITION, _AJAR_PERCENT)]
    if settings := _colors_and_modes(text) + _amounts(text):
        return [replace(wish, scale=scale_in(text)) for wish in settings]
    for pattern, found in _AFTER_AMOUNTS.items():
        if has(pattern, text):
            return found
    return []


def scale_in(text: str) -> str:
    return "°F" if has("fahrenheit|f", text) else "°C" if has("celsius|centigrade|c", text) else ""


def _colors_and_modes(text: str) -> list[Wish]:
    found = []
    text = re.sub(r"\bfrom .+? (?=to\b)", "", text)  # what it was does not matter
    if kelvin := re.search(r"\b(\d{4,5}) (?:k|kelvin)\b", text):
        found.append(Wish(_A.SET_KELVIN, int(kelvin[1])))
    elif warmth := re.search(rf"\b({'|'.join(_KELVIN)})\b", text):
        found.append(Wish(_A.SET_KELVIN, _KELVIN[warmth[1]]))
    elif color := re.search(rf"\b(?:to|the) (light (?:blue|green))\b|\b(?!light )({_COLORS})\b", text):
        is_named = color[1] and color[0].startswith("to")
        found.append(Wish(_A.SET_COLOR, color[1] if is_named else color[2] or color[1].split()[1]))
    if mode := re.search(r"\bto (heat|cool|auto)(?:ing)?\b", text):
        found.append(Wish(_A.SET_MODE, mode[1]))
    # "Make the kitchen warmer" is about its heating, if it has any; `_amounts` comes back to the lights.
    return [] if has("warmer|cooler", text) else found


def _amounts(text: str) -> list[Wish]:
    said = [action for action, pattern in _ASPECTS.items() if has(pattern, text)]
    settings = said or list(_SETTINGS)
    if has("percent", text):
        settings = [setting for setting in settings if setting is not _A.SET_TEMPERATURE]
    needs_target = not said or said in ([_A.SET_POSITION], [_A.SET_VOLUME])
    sign = 1 if has(_UP, text) else -1 if has(_DOWN, text) else 0
    number = re.search(r"(?:\b(to|at|by) )?(?:level )?(?<![\w/])(\d+(?:\.\d+)?)(?![\w/])", text)
    if number and number[0] == "1" and not has("1 (?:percent|degrees?)", text):
        number = None  # as in "a brighter one"
    text = re.sub(r"\b(?:really|very|nice and) (?:dim|low)\b", "low", text)
    text = re.sub(r"\ball the way up\b|\bup all the way\b|\b(?:really|very) bright\b", "max", text)
    level = re.search(rf"\b({'|'.join(_LEVELS)})\b", text)
    # "Up 2 degrees" is a change, but "dim the lights 30%" is not.
    is_change = number and sign and (number[1] == "by" or (not number[1] and not has("dim", text)))
    if number and not is_change:
        return [Wish(setting, float(number[2]), needs_target) for setting in settings]
    if level and not number:
        percentages = [setting for setting in settings if setting is not _A.SET_TEMPERATURE]
        return [Wish(setting, _LEVELS[level[1]], needs_target) for setting in percentages]
    if not sign:
        return []
    changes = [change for setting in settings if (change := _SETTINGS[setting])]
    found = [
        Wish(each, sign * (float(number[2]) if number else STEPS[each]), needs_target) for each in changes
    ]
    if warmth := re.search(r"\b(warmer|cooler)\b", text):
        found.append(Wish(_A.SET_KELVIN, _KELVIN[warmth[1]]))
    if not said and not number and not has("shut", text):
        found.append(Wish(_A.OPEN if sign > 0 else _A.CLOSE))  # as blinds go up and down
    return found
