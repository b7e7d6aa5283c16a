"""What a transcript means for who has the floor."""

import re
from enum import Enum, auto

from backchat.language import Language
from backchat.language.words import words_of
from backchat.turns.events import Clarity, Transcribed

# Unlike "ah" or "hm", these mean that more words are coming.
_FILLED_PAUSE = re.compile(r"u+[hm]+|e+r+m*|euh|äh+m?")


class Meaning(Enum):
    NOTHING = auto()  # a noise, a laugh
    HESITATION = auto()  # "um": more is coming
    AGREEMENT = auto()  # "mm-hm": said over a reply, it means "go on"
    WAIT = auto()  # "hold on": the user wants the floor, and has nothing to say yet
    STOP = auto()
    WORDS = auto()

    @property
    def is_empty(self) -> bool:
        return self in (Meaning.NOTHING, Meaning.HESITATION)

    @property
    def asks_for_silence(self) -> bool:
        return self in (Meaning.WAIT, Meaning.STOP)


def meaning_of(heard: Transcribed, language: Language) -> Meaning:
    words = words_of(heard.text)
    if not words or heard.clarity is Clarity.INVENTED:
        return Meaning.NOTHING
    agreement = Meaning.WORDS if heard.over_question else Meaning.AGREEMENT
    if language.is_hum(words):
        return agreement
    if all(language.is_hesitation(word) or language.is_laugh(word) for word in words):
        hesitates = _FILLED_PAUSE.fullmatch(words[-1]) and heard.clarity is Clarity.CLEAR
        return Meaning.HESITATION if hesitates else Meaning.NOTHING
    if language.is_stop(words):
        return Meaning.STOP
    if heard.echoed:
        return Meaning.NOTHING
    if language.is_wait(words):
        return Meaning.WAIT
    return agreement if language.is_agreement(words) else Meaning.WORDS


def is_echo(heard: str, played: str) -> bool:
    """Whether `heard` repeats words that were just played, as when the canceller lets some echo through.

    A single word does not count, since it could be the user's answer.
    """
    words = words_of(heard)
    return len(words) > 1 and f" {' '.join(words)} " in f" {' '.join(words_of(played))} "
