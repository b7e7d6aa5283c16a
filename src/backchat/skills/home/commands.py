"""Reads English commands to devices, in any order of words.

A command is acted on only if every word is accounted for. Otherwise the user is asked, or told why not.
"""

import re
from dataclasses import dataclass, replace
from functools import partial

from backchat.skills.home.actions import FOLLOW_THE_MUSIC, RECIPES, HomeAction, Value, can_do, describe, named
from backchat.skills.home.clause import PRONOUNS, SortedWords, names_in, sort_words
from backchat.skills.home.house import Entity, House, Words, plain_words, singular, singulars
from backchat.skills.home.meaning import (
    NOTHING_LIKE_THAT,
    Declined,
    HomeMeaning,
    Undecided,
    Understood,
    change_call,
)
from backchat.skills.home.targets import KINDS, Selection, select
from backchat.skills.home.verbs import Wish, says_both_ways, wishes
from backchat.skills.parsing.words import has, is_negated, is_question, tidy
from backchat.skills.wording import listed, sentence

_A = HomeAction
_LATER = (
    r"when(?:ever)?|if|unless|until|till|after|before|once|tomorrow|tonight|later|minutes?|hours?|seconds|"
    r"every (?:day|morning|night)|\d+(?: \d\d)? (?:am|pm|oclock)|at \d+ \d\d|noon|midnight|sunset|sunrise"
)
_EXCEPT = r"\b(?:except|but not|but|apart from|other than)\b"
_OF_A_VOICE = "volume|sound|louder|quieter|softer|faster|slower|speed|your"
_MUSIC = {"music", "song", "tune", "radio", "podcast"}
_WITH_MUSIC = {_A.TURN_ON: Wish(_A.RESUME), _A.TURN_OFF: Wish(_A.PAUSE)}
_ONLY_IN_HOMES = {"light", "lamp", "thermostat", "blind", "curtain", "door", "fan"}
_MOST_OFFERED = 4  # names in a question


@dataclass(frozen=True)
class _Step:
    action: HomeAction
    entities: tuple[Entity, ...]
    value: Value


def read_command(words: Words, house: House, is_ours: bool) -> HomeMeaning | None:
    """Unless it `is_ours`, it is a command only if it is plainly one."""
    whole = sort_words(words, house)
    if not is_ours and set(whole.unknown) - {"and", "except", "but", "not"}:
        return None
    if not wishes(whole.rest):
        return _bare_name(words, house)
    switches_at_a_time = has("on|off", whole.rest) and has(r"at \d+(?! percent| degrees)", whole.rest)
    if has(_LATER, whole.rest) or switches_at_a_time:
        return Declined("I can change things now, but not at a later time.")
    clauses = [_without_exceptions(clause, house) for clause in _split(words, house)]
    steps: list[_Step] = []
    for at, (clause, excepted) in enumerate(clauses):
        others = [other for other, _ in clauses[:at][::-1] + clauses[at + 1 :]]
        outcome = _step(clause, excepted, others, steps[-1] if steps else None, house, is_ours)
        if isinstance(outcome, Undecided) and len(clauses) > 1:
            return Declined("I'm not sure which you mean. Ask me for one thing at a time.")
        if not isinstance(outcome, _Step):
            return outcome
        if outcome not in steps:  # "skip this and play the next" is one skip
            steps.append(outcome)
    # People say "turn out the lights". With no article, it is more likely a misheard "turn on".
    may_be_opposite = has("turn out(?! the| all| my| that| those)", whole.rest)
    is_sure = not (may_be_opposite or any(clause.unknown for clause, _ in clauses))
    closed = len(clauses) == 1 and _is_whole(words, whole, house)
    return replace(_understood(steps, house), is_sure=is_sure, closed=closed)


def _understood(steps: list[_Step], house: House) -> Understood:
    orders = [describe(step.action, step.entities, step.value) for step in steps]
    return Understood(
        tuple(change_call(step.action, step.entities, step.value) for step in steps),
        listed([orders[0], *map(uncapitalised, orders[1:])]),
        then=partial(_sequel, steps[-1], house),
    )


def uncapitalised(order: str) -> str:
    return order[0].lower() + order[1:]


def _bare_name(words: Words, house: House) -> Understood | None:
    """A scene's name is a command by itself, if it is more than an everyday word."""
    scenes = [scene for scene in house.of_domain("scene", "script") if words in scene.spellings]
    if len(scenes) == 1 and len(words) > 1:
        return _understood([_Step(_A.TURN_ON, (scenes[0],), None)], house)
    return None


def _split(words: Words, house: House) -> list[Words]:
    """At each "and" that is neither part of a name nor of a list of exceptions."""
    in_names = names_in(words, house)
    clauses: list[list[str]] = [[]]
    for at, word in enumerate(words):
        if word == "and" and at not in in_names and not re.search(_EXCEPT, " ".join(clauses[-1])):
            clauses.append([])
        else:
            clauses[-1].append(word)
    return [tuple(clause) for clause in clauses if clause]


def _without_exceptions(words: Words, house: House) -> tuple[SortedWords, list[SortedWords]]:
    wanted, *rest = re.split(_EXCEPT, " ".join(words), maxsplit=1)
    excepted = _split(tuple(rest[0].split()), house) if rest else []
    return sort_words(tuple(wanted.split()), house), [sort_words(each, house) for each in excepted]


def _step(
    clause: SortedWords,
    excepted: list[SortedWords],
    others: list[SortedWords],
    previous: _Step | None,
    house: House,
    is_ours: bool,
) -> _Step | HomeMeaning | None:
    """A clause borrows what it lacks from the `others`, nearest first: "open the hall and office blinds"."""
    if not is_ours and _is_another_skills(clause):
        return None
    if says_both_ways(clause.rest) and (is_ours or clause.target):
        return Declined("I heard it both ways, so I've left it as it is.")
    if clause.stranger:
        return Declined(f"I don't know of any {clause.stranger}.")
    wished = next(filter(None, (wishes(each.rest) for each in [clause, *others])), [])
    target = clause.target + _borrowed_kind(clause, others, house)
    if not target and previous:
        cannot = sentence(f"{named(previous.entities)} can't do that")
        return _again(wished, previous.entities) or Declined(cannot)
    if target and set(singulars(target)) <= _MUSIC:
        wished = [_WITH_MUSIC.get(wish.action, wish) for wish in wished]
    for wish in wished:
        selection = _select(wish, target, house)
        if not selection.entities:
            continue
        if excepted:
            return _all_but(wish, selection, excepted, house)
        if selection.is_ambiguous and wish.action not in FOLLOW_THE_MUSIC:
            return _which(wish, selection.entities, house)
        return _Step(wish.action, selection.entities, wish.value)
    if target:
        return _nothing_fits(target, house, is_ours)
    return Declined("Which device?", unfinished=clause.rest) if is_ours else None


def _is_another_skills(clause: SortedWords) -> bool:
    """The alarm clock, and the assistant's own voice."""
    stems = singulars(clause.target)
    if stems == ("alarm",):
        return not has("arm|disarm", clause.rest)
    return set(stems) <= {"all", "speaker"} and has(_OF_A_VOICE, clause.rest)


def _borrowed_kind(clause: SortedWords, others: list[SortedWords], house: House) -> Words:
    """For a clause that names only a place, the kind of thing from one that shares its verb."""
    if singulars(clause.target) not in house.places_by_name:
        return ()
    for other in others:
        shares_a_verb = not (wishes(clause.rest) and wishes(other.rest))
        kinds = tuple(word for word in other.target if singular(word) in KINDS)
        if shares_a_verb and kinds:
            return kinds
    return ()


def _select(wish: Wish, target: Words, house: House) -> Selection:
    if not target and wish.needs_target:
        return Selection()
    # A place alone stands for its lights, if the action suits lights.
    domains = RECIPES[wish.action].services
    place_means = "light" if "light" in domains else ""
    if wish.action in FOLLOW_THE_MUSIC and not target:
        place_means = "media_player"
    able = [entity for entity in house.entities.values() if can_do(entity, wish.action)]
    if not target:  # "the temperature" is the room's, not the hot water's
        able = [entity for entity in able if entity.domain != "water_heater"]
    return select(target, able, house, place_means)


def _again(wished: list[Wish], entities: tuple[Entity, ...]) -> _Step | None:
    for wish in wished:
        if able := tuple(entity for entity in entities if can_do(entity, wish.action)):
            return _Step(wish.action, able, wish.value)
    return None


def _all_but(wish: Wish, selection: Selection, excepted: list[SortedWords], house: House) -> _Step | Declined:
    kept = selection.entities
    for exception in excepted:
        spared = select((*exception.target, "all"), selection.entities, house).entities
        if exception.unknown or not exception.target or not spared:
            return Declined("I'm not sure what to leave out, so I've changed nothing.")
        kept = tuple(entity for entity in kept if entity not in spared)
    return _Step(wish.action, kept, wish.value) if kept else Declined("That leaves nothing to change.")


def _which(wish: Wish, entities: tuple[Entity, ...], house: House) -> Undecided:
    def on(*chosen: Entity) -> Understood:
        return _understood([_Step(wish.action, chosen, wish.value)], house)

    rooms = {entity.places[0].names[0]: entity.places[0] for entity in entities if entity.places}
    options = {label(entity): on(entity) for entity in entities}
    options |= {name: on(*(e for e in entities if place in e.places)) for name, place in rooms.items()}
    return Undecided(which_question(entities), options, every=on(*entities))


def label(entity: Entity) -> str:
    """The words by which an answer may pick it."""
    return " ".join([*entity.names, *(name for area in entity.places[:1] for name in area.names)])


def which_question(entities: tuple[Entity, ...]) -> str:
    names = [entity.name for entity in entities]
    if len(set(names)) < len(names):
        return "In which room?"
    if len(names) > _MOST_OFFERED:
        return f"Which one? There are {len(names)}, such as the {names[0]} and the {names[1]}."
    return f"Which one: {listed([f'the {name}' for name in names], 'or')}?"


def _nothing_fits(target: Words, house: House, is_ours: bool) -> Declined | None:
    """ "Open the house" or "stop here" may have nothing to do with the home."""
    stems = singulars(target)
    if not (is_ours or _ONLY_IN_HOMES.intersection(stems) or stems in house.names):
        return None
    if found := select(target, list(house.entities.values()), house).entities:
        return Declined(sentence(f"{named(found)} can't do that"))
    return Declined(NOTHING_LIKE_THAT)


def _is_whole(words: Words, whole: SortedWords, house: House) -> bool:
    """ "Turn off the lights" may go on "in the office", and "set it to 20" may go on "5"."""
    stems = singulars(whole.target)
    names_one = any(stems[start:end] in house.names for end in range(len(stems) + 1) for start in range(end))
    ends_on_name = whole.rest.endswith("_") or words[-1] in whole.target
    ends_whole = ends_on_name or has(r"(?:percent|degrees|on|off)$", whole.rest) or _ends_on_color(whole.rest)
    # "Turn on the kitchen" is as likely to go on "fan" as to stop.
    names_only_a_place = stems in house.places_by_name and ends_on_name
    return names_one and ends_whole and not names_only_a_place


def _ends_on_color(rest: str) -> bool:
    return any(wish.action is _A.SET_COLOR and rest.endswith(str(wish.value)) for wish in wishes(rest))


def _sequel(last: _Step, house: House, text: str) -> Understood | None:
    """ "Make them blue", "no, off", "and the office": what is left unsaid is as it was."""
    tidied = tidy(text)
    if is_question(tidied) or is_negated(tidied):
        return None
    said = re.sub(r"^(?:(?:no|nope|not that one|i meant?|i said) )+| instead$", "", tidied)
    clause = sort_words(plain_words(said), house)
    wished = wishes(clause.rest)
    if clause.unknown or says_both_ways(clause.rest):
        return None
    step = None
    if not clause.target:
        # A lone "stop" or "last" has other uses, and so has a lone number.
        is_about_it = bool(PRONOUNS & set(clause.rest.split())) or said != tidied
        is_adjustment = has("on|off|percent|degrees|[a-z]+er", clause.rest) or _ends_on_color(clause.rest)
        if (is_about_it or is_adjustment) and not has("go on|keep on|on you go", clause.rest):
            step = _again(wished, last.entities)
    elif not wished and re.match(r"\W*(no|and|also|i meant?|i said)\b|.*\b(too|as well)\W*$", text.lower()):
        selection = _select(Wish(last.action), clause.target, house)
        if selection.entities and not selection.is_ambiguous:
            step = _Step(last.action, selection.entities, last.value)
    return _understood([step], house) if step else None
