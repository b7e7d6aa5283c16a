"""What a transcriber may have meant by words that are not known, in any language."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from backchat.skills.home.house import Words, plain_words

# As shares of the letters replaced. "Bathroom" is 3 edits in 7 from "bedroom", and must not be taken for it.
_SURELY_MEANT = 1 / 3
_PERHAPS_MEANT = 1 / 2
_MOST_OF_A_SENTENCE = 1 / 4  # or any short remark could be turned into a command
_LONGEST_SPAN = 3  # words
_MOST_UNKNOWN = 3
_MOST_TRIED = 10  # each costs a parse


@dataclass(frozen=True)
class Respelling:
    words: Words
    edits: int
    is_sure: bool


def _sound(words: Iterable[str]) -> str:
    """The letters, without what cannot be heard: spaces, accents and doubling."""
    return re.sub(r"(.)\1", r"\1", "".join(plain_words(" ".join(words))))


class Speller:
    def __init__(self, phrases: Iterable[Words]) -> None:
        self._phrases: dict[str, list[Words]] = {}
        for phrase in sorted(phrases):
            self._phrases.setdefault(_sound(phrase), []).append(phrase)
        self._sounds = list(self._phrases)

    def respell(self, words: Sequence[str], is_known: Callable[[str], bool]) -> list[Respelling]:
        """The nearest sentences in which one run of words, which holds all the unknown ones, is replaced."""
        unknown = [at for at, word in enumerate(words) if not is_known(word)]
        if not 0 < len(unknown) <= _MOST_UNKNOWN:
            return []
        most_edits = int(len(_sound(words)) * _MOST_OF_A_SENTENCE)
        found: dict[Words, Respelling] = {}
        for start in range(max(0, unknown[-1] + 1 - _LONGEST_SPAN), unknown[0] + 1):
            for end in range(unknown[-1] + 1, min(len(words), start + _LONGEST_SPAN) + 1):
                for phrase, edits, share in self._near(words[start:end], most_edits):
                    respelt = (*words[:start], *phrase, *words[end:])
                    if respelt not in found or edits < found[respelt].edits:
                        found[respelt] = Respelling(respelt, edits, share <= _SURELY_MEANT)
        return sorted(found.values(), key=lambda respelling: respelling.edits)[:_MOST_TRIED]

    def _near(self, span: Sequence[str], most_edits: int) -> list[tuple[Words, int, float]]:
        heard = _sound(span)
        near = []
        for sound, edits, _ in process.extract(
            heard, self._sounds, scorer=Levenshtein.distance, score_cutoff=most_edits, limit=_MOST_TRIED
        ):
            if re.findall(r"\d", heard) != re.findall(r"\d", sound):
                continue
            for phrase in self._phrases[sound]:
                # Words that are in both say nothing of how alike the rest is: "Tom lamp" is not "Ann lamp".
                shared = _sound(word for word in span if word in phrase)
                share = edits / max(1, max(len(heard), len(sound)) - len(shared))
                if share <= _PERHAPS_MEANT:
                    near.append((phrase, int(edits), share))
        return near
