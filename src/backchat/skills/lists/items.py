"""Parts what was dictated into items, and finds an item from other words for it."""

import re
from collections.abc import Sequence

from backchat.skills.lists.goods import CHORES, COUNTED, JOINED_BY_AND, KINDS, PAIRS, UNCOUNTED
from backchat.skills.parsing.names import key_of, singular, stems
from backchat.skills.parsing.numbers import in_digits

_LEADING_PADDING = re.compile(r"^(?:(?:some|any|more|also|and) )+(?=\S)", re.IGNORECASE)
_QUOTED = re.compile(r'["“]([^"“”\s][^"“”]*)["”]')
_ALL_QUOTED = re.compile(rf"(?:{_QUOTED.pattern},?(?: and)? ?)+")
_COMMA = re.compile(r"[,;](?!\d)|(?<=\w{4})\. ")
_AND = re.compile(rf"\b(?:{JOINED_BY_AND})\b|(?P<joint> (?:and|plus|as well as) )", re.IGNORECASE)
_PREPOSITIONS = frozenset({"of", "for", "with", "from", "in", "on", "at", "to", "without", "or"})
_POSITION = re.compile(
    r"(?:the )?(?:(?:item|number) (\d+)|(?:(\d+)\w\w|(second)|last) (?:1|item|thing|line))"
)


def matching(texts: Sequence[str], wanted: str) -> list[int]:
    """The positions of those with that name, or else of those whose names hold all its words."""
    key, keys = key_of(wanted), [key_of(text) for text in texts]
    if same := [at for at, other in enumerate(keys) if other == key]:
        return same
    if position := _POSITION.fullmatch(in_digits(wanted.lower())):
        number = int(position[1] or position[2] or (2 if position[3] else len(texts)))
        return [number - 1] if 0 < number <= len(texts) else []
    return [at for at, other in enumerate(keys) if stems(key) <= stems(other)]


def is_goods(item: str) -> bool:
    """Whether it is something that people are known to shop for."""
    last = singular(re.split(r" (?:for|from|at) ", item.lower())[0].split()[-1])
    return last in UNCOUNTED or last in COUNTED or last in KINDS


def is_chore(item: str) -> bool:
    return item.split()[0].lower() in CHORES and " " in item


def quoted(items: Sequence[str]) -> str:
    """Words that `split_items` turns back into just these items."""
    return ", ".join(f"“{item}”" for item in items)


def split_items(said: str, are_tasks: bool = False) -> list[str]:
    """Each keeps the user's own spelling."""
    if _ALL_QUOTED.fullmatch(said):
        return _QUOTED.findall(said)
    pieces = [piece.strip() for piece in _COMMA.split(said) if piece.strip()]
    items = [part for piece in pieces for part in _split_at_and(piece, are_tasks)]
    if len(pieces) == 1 and not are_tasks:
        runs = [part for item in items for part in _split_run(item)]
        # Two things would have had an "and" between them, so "coffee cream" stays whole.
        items = runs if len(runs) > 2 or _is_plural(runs[0].split()[-1].lower()) else items
    return list(dict.fromkeys(_LEADING_PADDING.sub("", item) for item in items))


def _split_at_and(piece: str, are_tasks: bool) -> list[str]:
    parts, start = [], 0
    for match in _AND.finditer(piece):
        before, after = piece[start : match.start()], piece[match.end() :]
        if not (match["joint"] and before.strip() and after.strip()):
            continue
        if are_tasks or is_chore(before):
            # "Call Mum and Dad" and "wash and dry the car" are one task each.
            is_joint = is_chore(after) and before.lower() not in CHORES
            is_joint = is_joint or (" " not in before + after and before.lower() not in CHORES)
        else:
            is_joint = True
        if is_joint:
            parts.append(before)
            start = match.end()
    return [*parts, piece[start:]]


def _split_run(item: str) -> list[str]:
    """Parts "bread peanut butter eggs"."""
    words = item.split()
    lower = [word.lower() for word in words]
    parts, start = [], 0
    for at in range(1, len(words)):
        word, following = lower[at - 1], singular(lower[at])
        ends_an_item = word in UNCOUNTED or _is_plural(word)
        goes_on = following in KINDS and word in UNCOUNTED
        goes_on = goes_on or f"{singular(word)} {following}" in PAIRS or lower[at] in _PREPOSITIONS
        is_more_to_come = any(map(is_goods, lower[at:]))
        if ends_an_item and is_more_to_come and not goes_on and lower[at] != "and":
            parts.append(" ".join(words[start:at]))
            start = at
    return [*parts, " ".join(words[start:])]


def _is_plural(word: str) -> bool:
    return singular(word) != word and is_goods(word)
