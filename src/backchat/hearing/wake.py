"""Finds a wake phrase in what the transcriber heard, by how it sounds and how likely it is.

Spelling says little: "Jemma" is right and "Emma" is wrong. So words that sound close to the phrase are only
candidates, and the transcriber is then asked how well the phrase itself explains the same audio.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

from piper_tts import PhonemeType, PiperConfig, PiperVoice

from backchat.errors import BackchatError
from backchat.hearing.asr.transcriber import Transcription
from backchat.settings.hearing import Kwd
from backchat.settings.load import read_text

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff"  # Thai, kana and Han, where each sign counts as a word
_LETTERS = rf"[^\W_{_UNSPACED}]+"
_WORD = re.compile(rf"[{_UNSPACED}]|{_LETTERS}(?:['\u2019]{_LETTERS})?")
_SPACED_WORD = re.compile(r"[^\W_]+(?:['\u2019][^\W_]+)?")
_ESPEAK_VOICES = {"en": "en-us", "zh": "cmn", "no": "nb", "nn": "nb"}  # the others go by their codes
_UNVOICED_MARKS = frozenset(" \u02c8\u02cc\u02d0")  # space, the two stresses, length
_VOWELS = frozenset("aeiouy\u00e6\u0250\u0251\u0252\u0254\u0259\u025a\u025b\u025c\u026a\u028a\u028c\u1d7b")
_FURTHEST = 0.6  # of the phrase's phonemes; anything further off is not worth a decoder step
_FURTHEST_AT_END = 0.35  # there the step would hold up the reply, and a miss wakes nobody
_EVEN_ODDS = -4.0  # a name is rarer text than the words it is mistaken for, by about this many nats
_ODDS_SCALE = 2.0
_SOUND_ALONE_SLOPE = 4  # with no odds to go by, one wrong phoneme in eight scores a half
_EXTRA_WORDS = 2  # a name may be heard as several words


class PhrasePlace(Enum):
    """Where in a transcript to look."""

    ANYWHERE = auto()
    START = auto()
    END = auto()


@dataclass(frozen=True)
class Match:
    score: float  # 0 to 1
    text: str  # the whole transcript
    start: int  # of the phrase in it
    end: int

    @property
    def heard(self) -> str:
        return self.text[self.start : self.end]

    @property
    def before(self) -> str:
        """What was said before the phrase, without the comma between them."""
        before = self.text[: self.start].rstrip(" ,;:-\u2014")
        return before if _WORD.search(before) else ""

    @property
    def rest_start(self) -> int:
        """Where the words after the phrase begin."""
        word = _WORD.search(self.text, self.end)
        return word.start() if word else len(self.text)


def wake_phrases(settings: Kwd) -> list[str]:
    lines = read_text(settings.wake).splitlines() if settings.wake else [settings.phrase]
    phrases = [" ".join(_SPACED_WORD.findall(line.partition("#")[0])) for line in lines]
    if not any(phrases):
        raise BackchatError(f"{settings.wake or '--kwd-phrase'} holds no wake phrase; --kwd-off needs none")
    return [phrase for phrase in phrases if phrase]


class WakeSpotter:
    def __init__(self, phrases: Sequence[str], lang: str) -> None:
        self.phrases = phrases
        self._espeak = _espeak(lang)
        self._sounds = lru_cache(4096)(self._phonemes)

    def find(self, text: str, transcription: Transcription, place: PhrasePlace) -> Match | None:
        """The best candidate in `text`, which is the latest that `transcription` gave."""
        words = list(_WORD.finditer(text))
        sounds = [self._sounds(word[0].lower()) for word in words]
        best: Match | None = None
        for phrase in self.phrases:
            phrase_words = _WORD.findall(phrase.lower())
            target = "".join(map(self._sounds, phrase_words))
            spans = _spans(len(words), len(phrase_words) + _EXTRA_WORDS, place)
            distances = [
                (_distance(target, "".join(sounds[first:last])), first, last) for first, last in spans
            ]
            distance, first, last = min(distances, default=(math.inf, 0, 0))
            if distance > (_FURTHEST_AT_END if place is PhrasePlace.END else _FURTHEST):
                continue
            start, end = words[first].start(), words[last - 1].end()
            score = _score(distance, text[start:end], phrase, transcription)
            if not best or score > best.score:
                best = Match(score, text, start, end)
        return best

    def _phonemes(self, word: str) -> str:
        sentences = self._espeak.phonemize(word)
        return "".join(p for sentence in sentences for p in sentence if p not in _UNVOICED_MARKS)


def _espeak(lang: str) -> PiperVoice:
    """Piper's wrapper, which holds the lock that the one espeak in this process needs."""
    voice = _ESPEAK_VOICES.get(lang, lang)
    espeak = PiperVoice(None, PiperConfig(0, 1, 0, voice, {}, PhonemeType.ESPEAK))
    try:
        espeak.phonemize("a")
    except RuntimeError:  # it lacks some of Whisper's languages, and English rules still group like spellings
        if lang == "en":
            raise
        return _espeak("en")
    return espeak


def _spans(word_count: int, longest: int, place: PhrasePlace) -> Iterator[tuple[int, int]]:
    for first in range(min(word_count, 1) if place is PhrasePlace.START else word_count):
        for last in range(first + 1, min(first + longest, word_count) + 1):
            if place is not PhrasePlace.END or last == word_count:
                yield first, last


def _score(distance: float, heard: str, phrase: str, transcription: Transcription) -> float:
    if distance == 0:
        return 1.0
    first, _, others = phrase.lower().partition(" ")
    spellings = {
        phrase.title(),
        f"{first.title()}, {others.title()}".strip(", "),
        f"{first} {others.title()}".strip(),
    }
    odds = transcription.log_odds(heard, sorted(spellings))
    if odds is None:
        return max(0.0, 1 - _SOUND_ALONE_SLOPE * distance)
    return 0.5 + 0.5 * math.tanh((odds - _EVEN_ODDS) / (2 * _ODDS_SCALE))  # the logistic curve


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
