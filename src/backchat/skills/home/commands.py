"""Reads English commands to devices, in any order of words."""

import re

from backchat.skills.home.actions import STEPS, HomeAction
from backchat.skills.home.clause import SortedWords, clauses_of, sort_words, with_borrowed_kind
from backchat.skills.home.house import House, Words, singulars
from backchat.skills.home.request import Aim, Change, HomeRequest, Objection, Target, Unfinished, Wish
from backchat.skills.home.targets import is_of_a_home
from backchat.skills.home.timing import OF_TIME
from backchat.skills.home.verbs import is_verb, says_both_ways, wishes
from backchat.skills.parsing.words import has

_EXCEPT = r"\b(?:except|but not|but|not(?= the | in )|apart from|other than)\b"
_JOINING = {"and", "except", "but", "not", "apart", "other", "than"}
_OF_A_VOICE = "volume|sound|louder|quieter|softer|faster|slower|speed|your"
# "Turn out" with no article is more likely a misheard "turn on". "Keep the lights on" may ask for nothing,
# and "minus 5 percent" is no level.
_DOUBTFUL = "turn out(?! the| all| my| that| those)|keep|leave|minus"
_SWITCHING = r"(?:turn|switch)\b.*\b(?:on|off)"


def read_command(words: Words, house: House, is_meant: bool) -> HomeRequest | None:
    """Unless it `is_meant` for the home, it is a command only if every word is accounted for."""
    whole = sort_words(words, house)
    names_a_home_thing = is_of_a_home(whole.target, house)
    is_for_later = has(OF_TIME, whole.rest)
    unknown = set(whole.unknown) - _JOINING
    # "Turn off the cellar lights" is plain, though there is no cellar. So is "... when I leave".
    is_explained = is_for_later or unknown <= set(whole.stranger.split())
    if (
        unknown
        and not is_meant
        and not (is_explained and names_a_home_thing and has(f"^{_SWITCHING}", whole.rest))
    ):
        return None
    if _is_another_skills(whole):
        return None
    is_plain = names_a_home_thing or (
        is_meant and has(_SWITCHING, whole.rest) and bool(whole.target or unknown)
    )
    if not wishes(whole.rest):
        return _scene_by_name(words, house) or (
            _unfinished(whole) if is_meant and names_a_home_thing else None
        )
    if is_for_later:
        reason = "I can do that now, at a time of day or in so many minutes, but I can't tell when you mean."
        return HomeRequest(Objection(reason), is_plain=is_plain)
    parts = [_without_exceptions(clause, house) for clause in clauses_of(words, house, _EXCEPT)]
    clauses: list[tuple[Aim, Target]] = []
    for at, (clause, excepted) in enumerate(parts):
        others = [other for other, _ in parts[:at][::-1] + parts[at + 1 :]]
        # The "it" of "make it warmer" stands for nothing.
        is_pronoun = clause.is_only_a_pronoun and not clause.rest.startswith("make it")
        target = Target(
            () if is_pronoun else with_borrowed_kind(clause, others, house),
            tuple(each.target for each in excepted),
            stranger=clause.stranger,
            is_pronoun=is_pronoun,
        )
        clauses += [(aim, target) for aim in _each_setting(_aim(clause, excepted, others), clause.rest)]
    *before, (aim, target) = clauses
    if not (is_meant or any(target.words for _, target in clauses) or _needs_no_target(aim, target)):
        return None
    return HomeRequest(
        aim,
        target,
        before=tuple(before),
        is_guess=has(_DOUBTFUL, whole.rest)
        or any(clause.unknown for clause, _ in parts)
        or _may_be_another_door(aim, target, house),
        is_closed=len(parts) == 1 and _is_whole(words, whole, house),
        is_plain=is_plain or (is_meant and not unknown and _needs_no_target(aim, target)),
    )


def _may_be_another_door(aim: Aim, target: Target, house: House) -> bool:
    """The garage's may be the only door with a motor, but "shut the door" seldom means that one."""
    is_closing = isinstance(aim, Change) and aim.wishes[0].action is HomeAction.CLOSE
    doors = (entity for entity in house.entities.values() if "door" in entity.words)
    return is_closing and target.words == ("door",) and len(list(doors)) > 1


def _aim(clause: SortedWords, excepted: list[SortedWords], others: list[SortedWords]) -> Aim:
    """A clause with no verb borrows the nearest of the `others`': "open the hall and office blinds"."""
    if says_both_ways(clause.rest):
        return Objection("I heard it both ways, so I've left it as it is.")
    if any(each.unknown or not each.target for each in excepted):
        return Objection("I'm not sure what to leave out, so I've changed nothing.")
    wished = next(filter(None, (wishes(each.rest) for each in [clause, *others, *excepted])), [])
    # The amount at the end of "dim the hall and the office to 30 percent" is for both.
    for other in others if wished and wished[0].action in STEPS and not has(r"\d+", clause.rest) else ():
        if has(r"(?:to|by) \d+", other.rest) and not any(map(is_verb, other.rest.split())):
            return Change(tuple(wishes(f"{clause.rest} {other.rest}")))
    return Change(tuple(wished))


def _each_setting(aim: Aim, rest: str) -> list[Aim]:
    """ "Red at 50 percent" asks for two things."""
    wished = aim.wishes if isinstance(aim, Change) and has("percent|brightness", rest) else ()
    brightness = [wish for wish in wished if wish.action is HomeAction.SET_BRIGHTNESS]
    if brightness and wished[0].action in (HomeAction.SET_COLOR, HomeAction.SET_KELVIN):
        return [Change(wished[:1]), Change(tuple(brightness))]
    return [aim]


def _needs_no_target(aim: Aim, target: Target) -> bool:
    return isinstance(aim, Change) and not target.is_pronoun and any(not w.needs_target for w in aim.wishes)


def _scene_by_name(words: Words, house: House) -> HomeRequest | None:
    """A scene's name is a command by itself, if it is more than an everyday word."""
    scenes = [scene for scene in house.of_domain("scene", "script") if words in scene.spellings]
    if len(scenes) != 1 or len(words) == 1:
        return None
    # People also say these to each other, or only to be polite, and a script may do anything.
    is_a_greeting = words[0] == "good"
    target = Target(words, ids=(scenes[0].id,))
    return HomeRequest(Change((Wish(HomeAction.TURN_ON),)), target, is_guess=is_a_greeting)


def _unfinished(clause: SortedWords) -> HomeRequest | None:
    verb = clause.rest.partition(" ")[0]
    if clause.unknown or not is_verb(verb):
        return None
    question = "On or off?" if verb in ("turn", "switch") else "To what?"
    return HomeRequest(Unfinished(question), Target(clause.target), is_plain=True)


def _without_exceptions(words: Words, house: House) -> tuple[SortedWords, list[SortedWords]]:
    wanted, *rest = re.split(_EXCEPT, " ".join(words), maxsplit=1)
    excepted = clauses_of(tuple(rest[0].split()), house, _EXCEPT) if rest else []
    return sort_words(tuple(wanted.split()), house), [sort_words(each, house) for each in excepted]


def _is_another_skills(clause: SortedWords) -> bool:
    """The alarm clock, and the volume of the music or of the assistant's own voice."""
    stems = singulars(clause.target)
    if stems == ("alarm",):
        return not has("arm|disarm", clause.rest)
    return set(stems) <= {"all", "speaker"} and has(_OF_A_VOICE, clause.rest)


def _is_whole(words: Words, whole: SortedWords, house: House) -> bool:
    """ "Turn off the lights" may go on "in the office", and "set it to 20" may go on "5"."""
    stems = singulars(whole.target)
    names_one = any(stems[start:end] in house.names for end in range(len(stems) + 1) for start in range(end))
    ends_on_name = whole.rest.endswith("_") or words[-1] in whole.target
    ends_whole = ends_on_name or has(r"(?:percent|degrees|on|off)$", whole.rest) or ends_on_color(whole.rest)
    # "Turn on the kitchen" is as likely to go on "fan" as to stop.
    names_only_a_place = stems in house.places_by_name and ends_on_name
    return names_one and ends_whole and not names_only_a_place


def ends_on_color(rest: str) -> bool:
    return any(
        wish.action is HomeAction.SET_COLOR and rest.endswith(str(wish.value)) for wish in wishes(rest)
    )
