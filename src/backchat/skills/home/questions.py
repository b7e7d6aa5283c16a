"""Reads English questions about devices. None of them can change anything."""

import re

from backchat.skills.home.clause import SortedWords, clauses_of, sort_words, with_borrowed_kind
from backchat.skills.home.house import House, Words, singulars
from backchat.skills.home.request import Aim, Aspect, HomeRequest, Look, Target
from backchat.skills.home.targets import SCOPE_WORDS, is_of_a_home
from backchat.skills.home.verbs import is_command_word, scale_in
from backchat.skills.parsing.words import has

_ASPECTS: dict[Aspect, str] = {
    "temperature": "temp|temperature|warm(?:er)?|hot|cold(?:er)?|degrees",
    "humidity": "humid(?:ity)?",
    "brightness": "bright(?:ness)?",
    "volume": "volume|loud",
}
_STATES = {
    "on": "on",
    "off": "off",
    "running": "on",
    "going": "on",
    "open": "open",
    "opened": "open",
    "closed": "closed",
}
_STATES |= {"lit": "on", "shut": "closed", "close": "closed", "locked": "locked", "unlocked": "unlocked"}
_ASKING = re.compile(
    "what|whats|which|how|many|much|is|are|was|were|do|does|did|has|have|there|still|left|tell|know|check|see|"
    "if|whether|verify|confirm|state|status|current|reading|say|saying|anyone|anything|someone|been|turned|switched|"
    f"or|where|wonder|done|finished|cleaning|charging|working|"
    f"anybody|somebody|isnt|arent|{'|'.join([*_STATES, *_ASPECTS.values()])}"
)
_OPENS_A_QUESTION = "what|whats|which|how|where|is|are|was|were|do|does|did|has|have|isnt|arent"
CHECKING = "check|verify|confirm|see|tell (?:me|us)|status|state"
_INDOORS = "here|inside|indoors|house|home|room"


def read_question(words: Words, house: House, is_meant: bool) -> HomeRequest | None:
    whole = _sorted(words, house)
    unknown = set(whole.unknown) - {"and"}
    # "Who made this lamp?" is no question about its state, and "your battery" is not the home's.
    if (unknown and not is_meant) or has("who|your", whole.rest):
        return None
    about: Aspect = next((name for name, said in _ASPECTS.items() if has(said, " ".join(words))), "state")
    state = _state_asked(whole.rest) if about == "state" else ""
    if about == "state" and not state and has("any ?(?:one|1|body)|some(?:one|body)", whole.rest):
        about = "presence"
    # "Did I leave a window open?" is about the whole house.
    is_about_any = bool(state and whole.target) and has("an?|which", whole.rest) and "here" not in words
    wants_names = is_about_any or (bool(state) and has("which|what|any|anything", " ".join(words)))
    look = Look(about, state, wants_names, scale_in(whole.rest))
    # A remark such as "it's dark in the office" asks for no report, and neither does a bare name.
    if not (state or has(f"^(?:{_OPENS_A_QUESTION})|{CHECKING}|know", " ".join(words))):
        return None
    names_a_thing = bool(set(whole.target) - SCOPE_WORDS or {"outside", "outdoor"} & set(whole.target))
    is_indoor_climate = about in ("temperature", "humidity") and has(_INDOORS, " ".join(words))
    is_about_anything = bool(look.state) and has("anything|everything|what is", " ".join(words))
    if not (names_a_thing or is_indoor_climate or (is_meant and (about != "state" or is_about_anything))):
        return None
    # Without the router's word for it, "what is a garage door" is the brain's.
    is_definite = has("the|my|our|any|all|everything", whole.rest) or whole.rest.startswith(("is _", "are _"))
    is_particular = look != Look() or has("set to$", whole.rest) or singulars(whole.target) in house.names
    if not (is_meant or is_indoor_climate or (is_definite and is_particular and not has("an?", whole.rest))):
        return None
    parts = [_sorted(clause, house) for clause in clauses_of(words, house)]
    clauses: list[tuple[Aim, Target]] = [
        (
            look,
            Target(with_borrowed_kind(part, parts, house) + ("any",) * is_about_any, stranger=part.stranger),
        )
        for part in parts
    ]
    # The "it" of "how warm is it" stands for nothing, unlike that of "how bright is it".
    if whole.is_only_a_pronoun and about not in ("temperature", "humidity"):
        return None
    is_plain = is_of_a_home(whole.target, house) or (is_meant and is_indoor_climate)
    if unknown - set(whole.stranger.split()) and not (is_plain and look != Look()):
        return None
    return HomeRequest(*clauses[-1], before=tuple(clauses[:-1]), is_plain=is_plain)


def read_bare_reading(words: Words, house: House) -> HomeRequest | None:
    """A name and a measure with no verb, as in "kitchen temperature". One word may have been misheard."""
    said = sort_words(words, house)
    measures: tuple[Aspect, ...] = ("temperature", "humidity")
    about = next((measure for measure in measures if measure in words), None)
    is_bare = singulars(said.target) in house.names and len(said.unknown) <= 1 and not said.stranger
    if about is None or not is_bare or has("set|change", said.rest):
        return None
    return HomeRequest(Look(about), Target(said.target))


def _sorted(words: Words, house: House) -> SortedWords:
    return sort_words(words, house, lambda word: bool(_ASKING.fullmatch(word)) or is_command_word(word))


def _state_asked(rest: str) -> str:
    """The last, since the first "on" of "is the light on the porch on" is not it."""
    if has("lock", rest):
        return "locked"
    if position := re.search(r"_ (up|down)$", rest):  # as blinds are
        return "open" if position[1] == "up" else "closed"
    without_places = re.sub(r"\bon (?:the|my|our) \S+", "", rest) if not rest.endswith(" on") else rest
    found = [_STATES[word] for word in without_places.split() if word in _STATES]
    if not found and has("(?:leave|left|turn|switch) on", rest):
        return "on"
    return found[-1] if found else ""
