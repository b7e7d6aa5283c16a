"""Weighs the words that a request is likely to hold against those that Whisper wrote.

Whisper decodes as if it knew nothing of the house. Wherever an expected word was among its runners-up, that
word is put in, and the decoder says how well the result fits the audio. The expected word wins if it is
within a margin. So a clear word is never changed, and a vocabulary of any size costs nothing until one is in
doubt. A prompt, the usual way, changes every transcript and is recited back for noises.
"""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise
from os.path import commonprefix

from backchat.hearing.asr.whisper_segment import Choice, Decoded, Segment
from backchat.hearing.asr.whisper_tokens import WhisperTokens
from backchat.language.words import words_of

_WORD_NATS = 3.0  # how much likelier an expected word is in a request than Whisper thinks
_FURTHER_TOKEN_NATS, _MOST_WORD_NATS = 2.0, 9.0  # the rarer a word is to Whisper, the more tokens it takes
_COMMON_TOKENS = 1000  # tokens are numbered by frequency, and Whisper knows how likely "on" and "the" are
_LEAST_LIKENESS = 0.4  # of their letters; a long word that shares only its first token is not worth a look
_PAIR_NATS = 3.0  # a word is likelier again beside its neighbour in an expected phrase
_RIVAL_NATS = 1.2  # a rival fits at least 30% as well as the transcript
_MOST_TOKENS = 32  # a longer turn is no command
_MOST_REPLACED_WORDS = 3  # "rez-de-chaussée" is heard as "riche aussi"
_FOLLOWING_TOKENS = 2  # a change says little about the tokens after these
_MOST_SWAPS = 4  # in a pass; each adds a few milliseconds
_MARKS = re.compile(r" ?[.,;:!?…]+")


@dataclass(frozen=True)
class Swap:
    """Other tokens for `tokens[start:end]`."""

    start: int
    end: int
    tokens: tuple[int, ...]
    bonus_nats: float
    best_gain_nats: float  # even if all but its first token were certain


class ExpectedWords:
    """One vocabulary, for any number of transcriptions."""

    def __init__(self, vocabulary: Sequence[str], tokens: WhisperTokens) -> None:
        self.vocabulary = tuple(vocabulary)
        self._tokens = tokens
        phrases = [words_of(phrase) for phrase in vocabulary]
        self._words = {word for phrase in phrases for word in phrase}
        self._telling_words = {word for word in self._words if not _is_common(tokens.of(f" {word}"))}
        self._pairs = {pair for phrase in phrases for pair in pairwise(phrase)}
        self._by_first_token: dict[int, list[tuple[int, ...]]] = defaultdict(list)
        written = {word for phrase in vocabulary for word in phrase.split() if words_of(word)}
        for form in sorted({form for word in written for form in (word, word.lower(), word.capitalize())}):
            spelling = tuple(tokens.of(f" {form}"))
            self._by_first_token[spelling[0]].append(spelling)

    def weigh(self, segment: Segment) -> tuple[list[int], list[list[int]]]:
        """The best tokens for the segment's latest pass, and their rivals."""
        decoded = segment.decoded
        heard = decoded.tokens
        if not self._words or len(heard) > _MOST_TOKENS or not (swaps := self._swaps(decoded)):
            return heard, []
        texts = [_swapped(heard[: swap.end + _FOLLOWING_TOKENS], [swap]) for swap in swaps]
        odds = {
            swap: log_prob - sum(decoded.log_probs[: swap.end + _FOLLOWING_TOKENS])
            for swap, log_prob in zip(swaps, segment.log_probs_of(texts), strict=True)
        }
        taken, rivals = _winners_and_rivals(odds)
        others = [[rival, *(swap for swap in taken if not _overlap(rival, swap))] for rival in rivals]
        return _swapped(heard, taken), [_swapped(heard, swaps) for swaps in others]

    def _swaps(self, decoded: Decoded) -> list[Swap]:
        """The most promising, each with other words than the rest."""
        words = _word_spans([self._tokens.text([token]) for token in decoded.tokens])
        best: dict[tuple[int, str], Swap] = {}
        for index, (start, _) in enumerate(words):
            ends = [end for _, end in words[index : index + _MOST_REPLACED_WORDS]]
            for spelling in self._spellings_at(decoded.choices[start]):
                swap = self._swap(decoded, start, ends, spelling)
                key = start, self._tokens.text(spelling).lower()
                if swap and (key not in best or swap.best_gain_nats > best[key].best_gain_nats):
                    best[key] = swap
        return sorted(best.values(), key=lambda swap: -swap.best_gain_nats)[:_MOST_SWAPS]

    def _spellings_at(self, choice: Choice) -> list[tuple[int, ...]]:
        firsts = self._by_first_token.keys() & {choice.token, *choice.runners_up}
        spellings = [spelling for first in sorted(firsts) for spelling in self._by_first_token[first]]
        if self._is_number(choice.token):  # "15" and "50" are as easily confused as "on" and "off"
            close = [
                token for token, nats in choice.runners_up.items() if nats > choice.log_prob - _RIVAL_NATS
            ]
            spellings += [(token,) for token in close if self._is_number(token)]
        return spellings

    def _is_number(self, token: int) -> bool:
        return self._tokens.text([token]).strip().isdigit()

    def _swap(self, decoded: Decoded, start: int, ends: list[int], spelling: tuple[int, ...]) -> Swap | None:
        """None if this spelling can neither win nor come close."""
        heard, text = decoded.tokens, self._tokens.text
        # It stands for the heard words that are spelled most like it.
        likeness = {end: _likeness(text(spelling), text(heard[start:end])) for end in ends}
        end = max(ends, key=likeness.__getitem__)
        if likeness[end] < _LEAST_LIKENESS:
            if len(spelling) > 1:
                return None
            end = ends[0]
        old, new = words_of(text(heard[start:end])), words_of(text(spelling))
        if set(new) <= set(old):
            return None

        before, after = words_of(text(heard[:start]))[-1:], words_of(text(heard[end:]))[:1]
        bonus_nats = self._pair_nats(before + new + after) - self._pair_nats(before + old + after)
        # Between two expected words only their neighbours count, so that neither "lock" nor "unlock" gains.
        if not self._words.issuperset(old) and not self._is_number(spelling[0]):
            others = words_of(text(heard[:start] + heard[end:]))
            if self._is_like_a_command(others) and not _is_common(heard[start:end]):
                bonus_nats += _word_nats(spelling)
            if bonus_nats <= 0:
                return None

        # Its tokens are known to be this unlikely, up to the first that differs from those heard.
        same = len(commonprefix([list(spelling[:-1]), heard[start:-1]]))
        choice = decoded.choices[start + same]
        first_nats = {choice.token: choice.log_prob, **choice.runners_up}.get(spelling[same], -math.inf)
        heard_nats = sum(decoded.log_probs[start + same : end + _FOLLOWING_TOKENS])
        best_gain_nats = first_nats - heard_nats + bonus_nats
        return (
            Swap(start, end, spelling, bonus_nats, best_gain_nats) if best_gain_nats > -_RIVAL_NATS else None
        )

    def _is_like_a_command(self, other_words: list[str]) -> bool:
        """In "tell me about owls" nothing speaks for "hours", so the word is left alone."""
        return len(other_words) <= 1 or not self._telling_words.isdisjoint(other_words)

    def _pair_nats(self, words: list[str]) -> float:
        return 0.0 if self._pairs.isdisjoint(pairwise(words)) else _PAIR_NATS


def _is_common(tokens: Sequence[int]) -> bool:
    return len(tokens) == 1 and tokens[0] < _COMMON_TOKENS


def _word_nats(spelling: tuple[int, ...]) -> float:
    if _is_common(spelling):
        return 0.0
    return min(_WORD_NATS + _FURTHER_TOKEN_NATS * (len(spelling) - 1), _MOST_WORD_NATS)


def _word_spans(pieces: list[str]) -> list[tuple[int, int]]:
    """The start and end of each word among the tokens' texts, without the marks after it."""
    spans: list[tuple[int, int]] = []
    for index, piece in enumerate(pieces):
        if _MARKS.fullmatch(piece):
            continue
        if piece.startswith(" "):
            spans.append((index, index + 1))
        elif spans:
            spans[-1] = spans[-1][0], index + 1
    return spans


def _likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, one.strip().lower(), other.strip().lower()).ratio()


def _winners_and_rivals(odds: dict[Swap, float]) -> tuple[list[Swap], list[Swap]]:
    """`odds` says how much better than the heard words each swap fits the audio."""
    gains = {swap: nats + swap.bonus_nats for swap, nats in odds.items()}
    winners: list[Swap] = []
    rivals: list[Swap] = []
    for swap in sorted(gains, key=gains.__getitem__, reverse=True):
        if winner := next((other for other in winners if _overlap(swap, other)), None):
            # A bonus is a guess, so it alone does not settle which of two expected words was said.
            is_close = max(gains[swap] - gains[winner], odds[swap] - odds[winner]) > -_RIVAL_NATS
        elif gains[swap] > 0 and swap.bonus_nats > 0:
            winners.append(swap)
            continue
        else:
            is_close = gains[swap] > -_RIVAL_NATS
        if is_close:
            rivals.append(swap)
    return winners, rivals


def _overlap(one: Swap, other: Swap) -> bool:
    return one.start < other.end and other.start < one.end


def _swapped(tokens: list[int], swaps: list[Swap]) -> list[int]:
    result = list(tokens)
    for swap in sorted(swaps, key=lambda swap: -swap.start):
        result[swap.start : swap.end] = swap.tokens
    return result
