"""Rewrites everyday English about a home in the plainer words that the readers know."""

import re

from backchat.skills.home.house import House, plain_words, singular, singulars
from backchat.skills.home.verbs import is_verb
from backchat.skills.parsing.dates import MONTH, WEEKDAY
from backchat.skills.parsing.words import has, is_question, is_resuming, tidy

_BRIEFLY = r"(?:just )?(?:for )?(?:a|1) (?:sec|second|moment|minute|bit)"
_COOLING = r"the (?:ac|a / c|air ?con(?:ditioning|ditioner)?)"
_ENSURING = {"locked": "lock", "closed": "close", "shut": "close", "on": "turn on", "off": "turn off"}
_ENSURING |= {"set": "set"}
_IDIOMS = (
    (r"^(?:get|set) (.+) (?:going|started|running|brewing|lit)$", r"start \1"),
    (r"^(?:have|get) (the \w+) (?:to )?(?:start \w+|clean(?: up)?|do a (?:\w+ )?clean)$", r"start \1"),
    (
        r"^(?:have|get|make|set|i (?:want|need)) (.+?) (?:to )?(?:come|go|turn|switch|shut) (on|off)\b",
        r"turn \2 \1",
    ),
    (r"^can (the .+?) (?:come|go|be turned|be switched) (on|off)\b", r"turn \2 \1"),
    (r"^(?:keep|leave) (.+ on (?:for|until|till) .+)", r"turn \1"),
    (r"\b(?:less|not (?:so|as)) bright\b", "dimmer"),
    (r"\bmore (bright|warm|cool|dark)\b", r"\1er"),
    (r"^(?:warm|heat) (?:up (.+?)|(.+?) up)( a (?:little|bit))*$", r"make \1\2 a degree warmer"),
    (r"^cool (?:down (.+?)|(.+?) down)( a (?:little|bit))*$", r"make \1\2 a degree cooler"),
    (r"^(?:draw|pull) (?:back (.+)|(.+) (?:back|open))$", r"open \1\2"),
    (r"^(?:draw|pull) (.*(?:curtain|blind|drape|shade)s?)(?: to| across)?( in .+)?$", r"close \1\2"),
    (r"^(?:hit|get) (the lights?(?: in [a-z ]+)?)$", r"switch \1"),
    (r"^water (?:the |my )?(?:lawn|grass|garden|yard)\b", "turn on the sprinklers"),
    (
        r"^(?:do the (?:vacuuming|hoovering)|(?:vacuum|hoover)(?: the (?:house|floors?))?)$",
        "start the vacuum",
    ),
    (r"^(?:make|brew)(?: me| us)?(?: a| some| the)?(?: (?:pot|cup) of)? coffee$", "start the coffee"),
    (rf"^((?:mute|pause) .+?) {_BRIEFLY}$", r"\1"),
    (r"^(what is .+) (?:on|at)$(?<!what is on)(?<!still on)(?<!left on)(?<!ed on)(?<!ly on)", r"\1 set to"),
    (r" than (?:that|this)$| for now$| for (?:me|us|him|her|the (?:kids|children|dog|cat|guests))$", ""),
    (r" for (?:breakfast|lunch|dinner|supper|bed|reading|the (?:movie|film|night|party))$", ""),
    (r"(?<!^make )\b(lamp|light)(s?) (?:by|beside|next to) (?:the|my) bed\b", r"bedside \1\2"),
    (r"\babout (?=\d|half)", ""),
    (r"(?<!\d )- (?=\d)", "minus "),
    (r"\ba couple (?:of )?(?=degrees)", "2 "),
    (r"\ba few (?=degrees)", "3 "),
    (r"\b(plug|socket|outlet|switch|light|lamp|fan|blind)(?:e?s)? (\d+) and (\d+)\b", r"\1 \2 and \1 \3"),
    (r"^lock (?:up|(?:up )?(?:the house|everything)(?: up)?)$", "lock all"),
    (r"(?<=set to) (?:right )?now$", ""),
    (r"^(?:(?:put|turn) )?(?:the )?sound back on\b", "unmute"),
    (r"^send (.+) (?:out|off)(?: again)?$", r"start \1"),
    (r"^goodnight$", "good night"),
    (r"^all the way$", "max"),  # after "halfway"
    (r"(?<!up )\ball the way\b(?! up)", "fully"),  # its "all" is not every device
)
# A name that the house lacks stands for the first of its kind that the house has.
_OTHER_NAMES = (
    ("living room", "lounge", "sitting room", "front room", "family room"),
    ("bathroom", "toilet", "restroom", "washroom", "loo"),
    ("hallway", "hall", "corridor", "entryway", "foyer"),
    ("office", "study"),
    ("garden", "yard", "backyard", "back yard", "back garden"),
    ("bedroom", "master bedroom", "main bedroom", "our room"),
    ("ceiling", "overhead", "main", "big"),
    ("washing machine", "washer", "laundry"),
    ("coffee maker", "coffee machine", "coffee pot", "coffeemaker"),
    ("fridge", "refrigerator"),
    ("christmas", "xmas"),
    ("extractor", "exhaust"),
    ("curtains", "drapes"),
    ("night light", "nightlight"),
)
_COMPLAINT = re.compile(
    r"(?:(?:it is|this is|i am|i'm|we are|we're)|(?P<thing>the [a-z ]+?)(?:'s| is| are))"
    r"(?: (?:way|far|much|a|bit|little|really|so|very|getting|pretty|kind of|rather|quite))*(?P<too> too)? "
    r"(?P<state>[a-z]+)(?P<place> here| (?:in|down|up) [a-z' ]+)?"
)
_REMEDIES = {"bright": "dimmer", "dark": "brighter", "dim": "brighter", "loud": "quieter", "quiet": "louder"}
_REMEDIES |= dict.fromkeys(("cold", "chilly", "freezing"), "2 degrees warmer")
_REMEDIES |= dict.fromkeys(("hot", "boiling", "stuffy"), "2 degrees cooler")


def reworded(said: str, house: House) -> str:
    """Tidy text, in the house's own names."""
    said = re.sub(r"\b(on|off),(?= (?!I |we |it |no\b)[\w' ]+ (?:on|off)\b)", r"\1 and", said)  # two orders
    text = tidy(_without_whom_it_is_for(said, house))
    if house.words.isdisjoint({"ac", "air", "aircon"}):  # the thermostat may last have been heating
        text = re.sub(
            rf"^(?:turn|switch|put) (?:on {_COOLING}|{_COOLING} on)$", "set the thermostat to cool", text
        )
    if wanted := re.fullmatch(
        rf"make sure (?:that )?(.+?)(?: is| are|'s) (?:all )?({'|'.join(_ENSURING)})\b(.*)", text
    ):
        text = f"{_ENSURING[wanted[2]]} {wanted[1]}{wanted[3]}"
    is_a_wish = re.search(r"(?i)\b(?:(?:can|could|may) (?:i|we)|let'?s|like to) have\b", said)
    if is_a_wish and text.startswith("have "):
        text = "put" + text.removeprefix("have")
    for pattern, replacement in _IDIOMS:
        text = re.sub(pattern, replacement, text)
    for names in _OTHER_NAMES:
        lacking = [name for name in names if not _is_in(house, name)]
        own = next((name for name in names if name not in lacking), None)
        if own and lacking:
            text = re.sub(rf"\b(?:{'|'.join(lacking)})\b(?! room)", own, text)
    return text


def remedy_for(text: str) -> tuple[str, bool] | None:
    """The command that "the lamp is too bright" hints at, and whether the hint leaves no doubt."""
    match = None if is_question(text) else _COMPLAINT.fullmatch(text)
    if not match or match["state"] not in _REMEDIES or any(map(is_verb, (match["place"] or "").split()[1:])):
        return None
    is_about_a_room = match["place"] or text.startswith(("i am", "i'm", "we")) or match["too"]
    if not (match["too"] if match["thing"] else is_about_a_room):
        return None
    if (
        text.startswith(("i", "we"))
        and not text.startswith("it")
        and "degrees" not in _REMEDIES[match["state"]]
    ):
        return None  # people are cold or hot, but only things are too bright
    if match["state"] in ("loud", "quiet") and not match["thing"]:
        return None
    place = "" if has("here", match["place"] or "") else match["place"] or ""
    return f"make {match['thing'] or 'it'} {_REMEDIES[match['state']]}{place}", bool(match["thing"])


def as_adjustment(text: str) -> str:
    """Reads "that's too bright", said of the last change, as "dimmer". Other text stays as it is."""
    if is_resuming(text):
        return "continue"
    match = re.fullmatch(
        r"(?:(?:that|it) is |they're )?(?:(?:way|far|much|still|a|bit|little) )*(?:too|bit) (\w+)", text
    )
    return _REMEDIES.get(match[1], text) if match else text


def _without_whom_it_is_for(said: str, house: House) -> str:
    """As in "put the porch light on for Tom"."""
    match = re.search(r" for ([A-Z][a-z]+)\W*$", said)
    name = match[1].lower() if match else ""
    is_a_person = match and singular(name) not in house.words and not has(f"{WEEKDAY}|{MONTH}", name)
    return said[: match.start()] if match and is_a_person else said


def _is_in(house: House, name: str) -> bool:
    words = " ".join(singulars(plain_words(name)))
    return f" {words} " in house.phrases
