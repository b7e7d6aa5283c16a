"""Which list a name means."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from backchat.skills.lists.keepers import KeptList
from backchat.skills.parsing.names import key_of

SHOPPING, TO_DO = "shopping", "to-do"
# Other names for the two lists that every household has.
_OTHER_NAMES = {
    SHOPPING: re.compile(r"(?:to do |food |grocery )?(?:shopping|grocer(?:y|ies))|(?:\w+ )?to[ -]buy", re.I),
    TO_DO: re.compile(r"(?:\w+ )??to[ -]?do'?s?|(?:task|chore|job)s?(?: to \w+)?", re.I),
}
_SOUNDS_ALIKE = 0.8  # "shipping" for "shopping" scores 0.88, and "packing" for "parking" 0.86


def usual_name(name: str) -> str:
    """ "Grocery" is "shopping". Any other name stays as it is."""
    return next((usual for usual, others in _OTHER_NAMES.items() if others.fullmatch(name)), name)


def called(name: str, lists: Sequence[KeptList]) -> list[KeptList]:
    """Those with just that name, or else with another name for it, or else with all its words in theirs."""
    key, usual = name_key(name), name_key(usual_name(name))
    exact = [each for each in lists if each.id == name or key in map(name_key, each.names)]
    kin = [each for each in lists if usual in (name_key(usual_name(bare(other))) for other in each.names)]
    wider = [each for each in lists if any(usual <= name_key(other) for other in each.names)]
    return (exact or kin)[:1] or wider


def sounding_like(name: str, names: Sequence[str]) -> str | None:
    def likeness(other: str) -> float:
        return SequenceMatcher(None, name.lower(), bare(other).lower()).ratio()

    nearest = max(names, key=likeness, default=None)
    return nearest if nearest and likeness(nearest) >= _SOUNDS_ALIKE else None


def holds_tasks(kept: KeptList) -> bool:
    return any(usual_name(bare(name)) == TO_DO or name_key(TO_DO) <= name_key(name) for name in kept.names)


def bare(name: str) -> str:
    return re.sub(r"\s+list$", "", name, flags=re.IGNORECASE)


def name_key(name: str) -> frozenset[str]:
    return key_of(bare(name))
