"""Finds a wake phrase in what the transcriber heard, by how it sounds and how likely it is.

Spelling says little: "Jemma" is right and "Emma" is wrong. So words that sound close to the phrase are only
candidates, and the transcriber is then asked how well the phrase itself explains the same audio.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from piper import PhonemeType, PiperConfig, PiperVoice

from backchat.errors import BackchatError
from backchat.hearing.asr.transcriber import Transcription
from backchat.settings.hearing import Kwd
from backchat.settings.load import read_text

_WORD = re.compile(r"[^\W_]+(?:['\u2019][^\W_]+)?")
_UNVOICED_MARKS = frozenset(" \u02c8\u02cc\u02d0")  # space, the two stresses, length
_VOWELS = frozenset("aeiouy\u00e6\u0250\u0251\u0252\u0254\u0259\u025a\u025b\u025c\u026a\u028a\u028c\u1d7b")
_FURTHEST = 0.6  # of the phrase's phonemes; anything further off is not worth a decoder step
_EVEN_ODDS = -4.0  # a name is rarer text than the words it is mistaken for, by about this many nats
_ODDS_SCALE = 2.0


@dataclass(frozen=True)
class Match:
    score: float  # 0 to 1
    heard: str
    rest: str  # what was said after it


def wake_phrases(settings: Kwd) -> list[str]:
    lines = read_text(settings.wake).splitlines() if settings.wake else [settings.phrase]
    phrases = [" ".join(_WORD.findall(line.partition("#")[0])) for line in lines]
    if not any(phrases):
        raise BackchatError(f"{settings.wake or '--kwd-phrase'} holds no wake phrase; --kwd-off needs none")
    return [phrase for phrase in phrases if phrase]


class WakeSpotter:
    def __init__(self, phrases: Sequence[str], lang: str) -> None:
        self.phrases = phrases
        # Piper's wrapper holds the lock that the one espeak in this process needs.
        config = PiperConfig(0, 1, 0, "en-us" if lang == "en" else lang, {}, PhonemeType.ESPEAK)
        self._espeak = PiperVoice(None, config)
        self._sounds = lru_cache(4096)(self._phonemes)
        self._spellings = {phrase: "".join(map(self._sounds, phrase.split())) for phrase in phrases}

    def find(self, text: str, transcription: Transcription, leading: bool) -> Match | None:
        """The best candidate in `text`. With `leading`, only its first words are considered."""
        words = list(_WORD.finditer(text))
        best: Match | None = None
        for phrase, target in self._spellings.items():
            longest = len(phrase.split()) + 2
            spans = [
                (_distance(target, "".join(self._sounds(word[0].lower()) for word in words[a:b])), a, b)
                for a in range(min(len(words), 1) if leading else len(words))
                for b in range(a + 1, min(a + longest, len(words)) + 1)
            ]
            distance, first, last = min(spans, default=(math.inf, 0, 0))
            if distance > _FURTHEST:
                continue
            heard = text[words[first].start() : words[last - 1].end()]
            score = _score(distance, heard, phrase, transcription)
            if not best or score > best.score:
                best = Match(score, heard, re.sub(r"^[\W_]+", "", text[words[last - 1].end() :]))
        return best

    def _phonemes(self, word: str) -> str:
        sentences = self._espeak.phonemize(word)
        return "".join(p for sentence in sentences for p in sentence if p not in _UNVOICED_MARKS)


def _score(distance: float, heard: str, phrase: str, transcription: Transcription) -> float:
    if distance == 0:
        return 1.0
    first, _, others = phrase.lower().partition(" ")
    spellings = {
        phrase.title(),
        f"{first.title()}, {others.title()}".strip(", "),
        f"{first} {others.title()}".strip(),
    }
    odds = [found for spelling in spellings if (found := transcription.log_odds(heard, spelling)) is not None]
    if not odds:
        return max(0.0, 1 - 4 * distance)
    return 1 / (1 + math.exp(-(max(max(odds), -100) - _EVEN_ODDS) / _ODDS_SCALE))


@lru_cache(4096)
def _distance(target: str, heard: str) -> float:
    """Edits per phoneme of `target`. Vowels vary with accent, so they count half."""
    row = [0.0]
    for sound in heard:
        row.append(row[-1] + _weight(sound))
    for wanted in target:
        diagonal, row[0] = row[0], row[0] + _weight(wanted)
        for index, sound in enumerate(heard, 1):
            swap = 0 if sound == wanted else max(_weight(sound), _weight(wanted))
            edits = min(diagonal + swap, row[index] + _weight(wanted), row[index - 1] + _weight(sound))
            diagonal, row[index] = row[index], edits
    return row[-1] / max(sum(map(_weight, target)), 1)


def _weight(sound: str) -> float:
    return 0.5 if sound in _VOWELS else 1.0
