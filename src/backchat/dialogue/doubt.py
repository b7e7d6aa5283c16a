"""Judges how likely the brain's answer to a question of fact is to be right, by its tokens' probabilities.

Only the first sentence counts, since it holds the answer, and in it only the words that the question lacks.
`scripts/fit_doubt.py` fits the weights.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from backchat.brain.brain import Token
from backchat.language.en.doubts import SLIGHT_DOUBTS, STRONG_DOUBTS
from backchat.language.words import words_of
from backchat.system.network import Floats, load_weights, probabilities_of

WEIGHTS_PATH = Path(__file__).with_suffix(".npz")
# A full stop after an initial or a title, as in "J. Smith" and "St. Lucia", ends no sentence.
FIRST_SENTENCE = re.compile(r"""(.*?(?<!\b[A-Z])(?<!\b[A-Z][a-z])[.!?]["\u201d]?)\s""", re.DOTALL)
_THOUGHT_ENDS = ("</think>", "<channel|>")
_OWN_DOUBT = re.compile(r"\bi(?:'m| am| do| really)* (?:not|can't|cannot|don't|have no|unable)\b")
_WORDING = frozenset(
    words_of(
        "a an the is are was were be been has have had do does did of in on at to for from with by as and or "
        "that which it its he his she her they their there about around approximately called known named"
    )
)
_STEM_LETTERS = 4  # enough to match "played" with "play"
_LEAST_PROBABILITY = 0.01


@dataclass(frozen=True)
class _Word:
    text: str
    probability: float  # given that the brain said something new here, and did not only word it differently
    lead: float  # the least margin by which one of its tokens beat a rival answer


def doubt_after(question: str, tokens: Sequence[Token], doubts_so_far: int) -> str:
    """The sentence that should follow the answer. It is empty if the answer can stand plainly."""
    if not tokens or admits_doubt(question, "".join(token.text for token in _first_sentence(tokens))):
        return ""
    weights = load_weights(WEIGHTS_PATH)
    chance = chance_of_being_right(question, tokens)
    if chance >= weights["plain_above"]:
        return ""
    doubts = SLIGHT_DOUBTS if chance >= weights["guess_below"] else STRONG_DOUBTS
    return doubts[doubts_so_far % len(doubts)]


def admits_doubt(question: str, reply: str) -> bool:
    """As "I don't know" does, unless those words are a title that the question named."""
    asked = " ".join(words_of(question))
    return any(match not in asked for match in _OWN_DOUBT.findall(" ".join(words_of(reply))))


def chance_of_being_right(question: str, tokens: Sequence[Token]) -> float:
    return probabilities_of(features_of(question, tokens), load_weights(WEIGHTS_PATH))[1]


def features_of(question: str, tokens: Sequence[Token]) -> Floats:
    tokens = _first_sentence(tokens)
    new_words = _new_words(question, tokens)
    words = new_words or [_Word("", 0.5, 0.0)]  # it has only said the question again
    names = [word for word in words if not word.text.islower()] or words  # and numbers
    logs = [_log(word.probability) for word in words]
    features = [
        logs[0],
        min(logs),
        sum(logs) / len(logs),
        max(logs),
        min(_log(word.probability) for word in names),
        words[0].lead,
        min(word.lead for word in words),
        min(word.lead for word in names),
        3 * sum(_log(token.probability) for token in tokens) / len(tokens),
        min(_log(token.probability) for token in tokens),
        math.log(len(words)),
        math.log(max(1, len(words_of(question))) / 7),
        any(word.text[:1].isdigit() for word in words),
        not new_words,
    ]
    return np.array(features, np.float32)


def _first_sentence(tokens: Sequence[Token]) -> Sequence[Token]:
    after_thoughts = [index + 1 for index, token in enumerate(tokens[:-1]) if token.text in _THOUGHT_ENDS]
    tokens = tokens[max(after_thoughts, default=0) :]
    text = ""
    for index, token in enumerate(tokens):
        text += token.text
        if index and FIRST_SENTENCE.match(text):
            return tokens[:index]
    return tokens


def _new_words(question: str, tokens: Sequence[Token]) -> list[_Word]:
    asked = {word[:_STEM_LETTERS] for word in words_of(question)}

    def is_new(text: str) -> bool:
        return any(word not in _WORDING and word[:_STEM_LETTERS] not in asked for word in words_of(text))

    words = []
    for pieces in _grouped_by_word(tokens):
        text = "".join(token.text for token in pieces).strip()
        if not is_new(text):
            continue
        probability, lead = 1.0, 1.0
        for token in pieces:
            own = token.probability + sum(p for rival, p in token.rivals if _is_same(rival, token.text))
            others = [(rival, p) for rival, p in token.rivals if not _is_same(rival, token.text)]
            # "The", where "Paris" was written, would only have put the same answer in other words.
            rewordings = [each for each in others if token is pieces[0] and not is_new(each[0])]
            total = max(1 - sum(p for _, p in rewordings), own, _LEAST_PROBABILITY)
            best_rival = max((each[1] for each in others if each not in rewordings), default=0.0)
            probability *= own / total
            lead = min(lead, (own - best_rival) / total)
        words.append(_Word(text, probability, lead))
    return words


def _grouped_by_word(tokens: Sequence[Token]) -> list[list[Token]]:
    """Spaces and marks that are tokens of their own are left out."""
    groups: list[list[Token]] = [[]]
    for token in tokens:
        if not token.text[:1].isalnum():
            groups.append([])
        if any(map(str.isalnum, token.text)):
            groups[-1].append(token)
    return groups


def _is_same(rival: str, text: str) -> bool:
    return rival.strip().lower() == text.strip().lower()


def _log(probability: float) -> float:
    return math.log(max(probability, _LEAST_PROBABILITY))
