"""Sorts the words of an English request into those that name things, those that command, and the unknown."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from backchat.skills.home.house import House, Words, singular, singulars, word_set
from backchat.skills.home.targets import KINDS, SCOPE_WORDS
from backchat.skills.home.verbs import is_command_word, wishes

_PRONOUNS = {"it", "them", "that", "those", "they", "these"}
_FILLERS = _PRONOUNS | word_set(
    "the a an my our your this of in into at to for from by with inside on upon over around i we you me us "
    "need want like id would could can will be sure remember dont forget help now right just again back "
    "also too then only so as well way bit little lot more some very instead slightly completely fully "
    "whole entire interior smart robot cleaner device area currently roughly approximately really touch "
    "tad notch smidge much even though its nice quick quickly maybe turned switched yet already"
)
_LONGEST_NAME = 8  # words


@dataclass(frozen=True)
class SortedWords:
    target: Words  # what it is about
    rest: str  # the sentence, with "_" for each word of a name
    unknown: Words
    stranger: str  # a thing or place that it names and the house lacks, such as "closet light"

    @property
    def is_only_a_pronoun(self) -> bool:
        """Its object is "it", "them all" or "both"."""
        has_pronoun = "both" in self.target or not _PRONOUNS.isdisjoint(self.rest.split())
        return set(self.target) <= {"all", "both"} and has_pronoun


def rejoined(words: Words, house: House) -> Words:
    """ "Heat pump" is one word, in a house that has a HeatPump."""
    joined: list[str] = []
    for word in words:
        pair = (*joined[-1:], word)
        are_own_words = all(singular(each) in house.words for each in pair) or pair[0] in _FILLERS
        if joined and not are_own_words and len(word) > 1 and singular("".join(pair)) in house.words:
            joined[-1] += word
        else:
            joined.append(word)
    return tuple(joined)


def names_in(words: Words, house: House) -> set[int]:
    """The positions of the words that make up the house's names, however much like commands they look."""
    stems = singulars(words)
    positions: set[int] = set()
    for start in range(len(words)):
        for end in range(start + 2, min(len(words), start + _LONGEST_NAME) + 1):
            if stems[start:end] in house.names:
                positions.update(range(start, end))
    return positions


def clauses_of(words: Words, house: House, opens_a_list: str = "$^") -> list[Words]:
    """Splits at each "and" that is neither part of a name nor after the words that `opens_a_list` matches."""
    in_names, after_commas = names_in(words, house), _between_rooms(words, house)
    clauses: list[list[str]] = [[]]
    for at, word in enumerate(words):
        if word == "and" and at not in in_names and not re.search(opens_a_list, " ".join(clauses[-1])):
            clauses.append([])
        elif at in after_commas:
            clauses.append([word])
        else:
            clauses[-1].append(word)
    return [tuple(clause) for clause in clauses if clause]


def _between_rooms(words: Words, house: House) -> set[int]:
    """Where one room's name follows another's, as in "the kitchen, hall and office lights"."""
    stems = singulars(words)
    if "and" not in words:
        return set()
    spans = [
        (start, start + len(name))
        for name, place in house.places_by_name.items()
        for start in range(len(words))
        if not place.is_floor and stems[start : start + len(name)] == name
    ]
    return {start for start, _ in spans} & {end for _, end in spans}


def with_borrowed_kind(clause: SortedWords, others: list[SortedWords], house: House) -> Words:
    """A clause that names only a place takes the kind of thing from one that shares its verb."""
    for other in others if singulars(clause.target) in house.places_by_name else ():
        shares_a_verb = not (wishes(clause.rest) and wishes(other.rest))
        if shares_a_verb and (kinds := kinds_in(other.target, house)):
            return clause.target + kinds
    return clause.target


def kinds_in(words: Words, house: House) -> Words:
    """The words for kinds of thing, but not one that is also a place, as "garage" may be."""
    return tuple(word for word in words if singular(word) in KINDS and (word,) not in house.places_by_name)


def sort_words(
    words: Words, house: House, is_grammar: Callable[[str], bool] = is_command_word
) -> SortedWords:
    """`is_grammar` knows the words that make a sentence a command, or a question."""
    in_names = names_in(words, house)
    target, rest, unknown = [], [], []
    for at, word in enumerate(words):
        if at in in_names or _is_noun_here(words, at, house):
            target.append(word)
            rest.append("_")
            continue
        rest.append(word)
        if word in _FILLERS or word == "ones" or is_grammar(word) or _commands_here(words, at):
            continue
        if _describes(word, house):
            target.append(word)
        else:
            unknown.append(at)
    return SortedWords(
        tuple(target), " ".join(rest), tuple(words[at] for at in unknown), _stranger(words, unknown, house)
    )


def _describes(word: str, house: House) -> bool:
    return singular(word) in KINDS or word in SCOPE_WORDS or singular(word) in house.words


def _is_noun_here(words: Words, at: int, house: House) -> bool:
    """A word that could be part of a command, and here is not: "the lock", "the blue lamp", "lamp 2"."""
    word, before, after = words[at], words[:at], words[at + 1 : at + 2]
    follows_article = bool(before) and before[-1] in ("the", "my", "our")
    if word in ("lock", "switch"):
        return follows_article or (bool(before) and _describes(before[-1], house) and before[-1] != "lock")
    if word.isdecimal():
        follows_kind = bool(before) and before[-1] in KINDS and singular(before[-1]) == before[-1]
        is_numbered = follows_kind and any(
            name[-2:-1] == before[-1:] and name[-1].isdecimal() for name in house.names
        )
        return is_numbered and after not in (("percent",), ("degrees",))
    if follows_article and after in ((), ("1",), ("ones",)) and word in _FILLERS:  # "and the back?"
        return word in house.words
    precedes_kind = bool(after) and singular(after[0]) in KINDS
    return follows_article and precedes_kind and word in house.words


def _commands_here(words: Words, at: int) -> bool:
    """A word that could name a thing, and here does not: "set it to heat", "light the hall"."""
    if at == 0 and words[:2] == ("light", "the"):
        return True
    if words[at] == "home" and not {"arm", "send", "return", "go"}.isdisjoint(words):
        return True
    nearby = " ".join(words[max(0, at - 1) : at + 2])
    return bool(re.match(r"to (heat(ing)?|cooling|light (blue|green))\b", nearby))


def _stranger(words: Words, unknown: list[int], house: House) -> str:
    """Unknown words before a kind of thing, or after "in the", say which one is meant."""
    for at in unknown:
        end = at
        while end in unknown:
            end += 1
        if end < len(words) and _describes(words[end], house):
            return " ".join(words[at : end + 1])
        if re.search(r"\b(in|on|of|at|the|my|our)$", " ".join(words[:at])):
            return " ".join(words[at:end])
    return ""
