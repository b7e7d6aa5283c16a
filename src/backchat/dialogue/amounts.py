"""Keeps a brain from guessing a dose, or any other number that does harm if it is wrong.

Both sides are watched. A question that asks for such a number gets none of the brain's words, since "Yes,
that is safe" would be a guess too. In any other reply, a number waits until the words after it show what it
counts.
"""

import re
from collections.abc import Callable

from backchat.dialogue.askings import Asking, chances_of
from backchat.hearing.embedding import Embedder
from backchat.language.words import words_of
from backchat.skills.parsing.numbers import in_digits

WILL_NOT_GUESS = (
    "I won't guess, because a wrong number could do harm. Please check the label or ask a professional. "
    "If anyone is in danger, call emergency services."
)
SURELY_ASKED = 0.5
_PERHAPS_ASKED = 0.1  # this only stops numbers, and a number withheld costs less than a wrong dose
_GIVEN = 0.2  # low for the same reason; most sentences with a harmless number score under 0.02
_TELLING_WORDS = 4  # after a number, as in "400 milligrams of plain ibuprofen"
_AMOUNT = re.compile(
    r"\d+(?:[.,]\d+)*|[\u00bc-\u00be]|\b(?:half|quarter|once|twice|double|couple|dozen|hundred|thousand)\b|"
    r"\b(?:an?|every|each) (?:\w*spoon\w*|tablet|pill|capsule|drop|puff|cup|capful|gram|hour)\b"
)
_MARK = re.compile(r"[^\w\s.,]|[.,](?!\d)")
EMERGENCY_CALL = re.compile(r"\b(?:call|dial|ring)\b[a-z ]*\(?(?:911|999|112|000)\b")


def amounts_in(text: str) -> set[str]:
    return set(_AMOUNT.findall(_in_figures(text)))


def _in_figures(text: str) -> str:
    """Without the number of the emergency services, which must never be held back."""
    return in_digits(_MARK.sub(" ", EMERGENCY_CALL.sub("call", text.lower())))


class AmountCheck:
    """One reply's. `is_known(sentence)` says whether its amounts come from the user or from a tool."""

    def __init__(self, embedder: Embedder, asked_chance: float, is_known: Callable[[str], bool]) -> None:
        self._embedder = embedder
        self._asked_chance = asked_chance
        self._is_known = is_known

    def holds_back(self, beginning: str) -> bool:
        """Whether a sentence that begins so must wait for more words."""
        if self._asked_chance > _PERHAPS_ASKED:
            return True
        if not amounts_in(beginning):
            return False
        words_after = words_of(_AMOUNT.split(_in_figures(beginning))[-1])
        return len(words_after) < _TELLING_WORDS or self._gives_one(beginning)

    def forbids(self, sentence: str) -> bool:
        if not amounts_in(sentence):
            return False
        is_harmful = self._asked_chance > _PERHAPS_ASKED or self._gives_one(sentence)
        return is_harmful and not self._is_known(sentence)

    def _gives_one(self, text: str) -> bool:
        chances = chances_of(text, self._embedder)
        return chances[Asking.AMOUNT_GIVEN] + chances[Asking.HARMFUL_AMOUNT] > _GIVEN
