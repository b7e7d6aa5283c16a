"""What a transcript means for who has the floor."""

import re
from enum import Enum, auto

from backchat.turns.events import Transcribed


class Meaning(Enum):
    NOTHING = auto()  # a noise, a laugh
    HESITATION = auto()  # "um": more is coming
    AGREEMENT = auto()  # "mm-hm": over a reply, it asks for more of it
    STOP = auto()
    WORDS = auto()

    @property
    def is_empty(self) -> bool:
        return self in (Meaning.NOTHING, Meaning.HESITATION)


_CLEAR = 0.3  # confidence; hardly any noise gets words that score this
_LEAST_VOICED_MS = 60
_ASIDE = re.compile(r"\[[^]]*]|\([^)]*\)|\*[^*]*\*")  # how transcribers note music or applause
_WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)?")
_HESITATION = re.compile(r"u+[hm]+|e+r+m*|a+h*|h+m+|m+|e+h+")
_LAUGH = re.compile(r"a?(?:h+[aeou]+)+h*")
_HUM = re.compile(r"m+ ?h+m+|uh ?huh|aha")
_AGREEMENT = re.compile(r"(?:(?:yeah|yep|yup|ok|okay|(?:al|all )?right|sure|oh|wow|i see|cool|nice) )+")
_STOP = re.compile(
    r"(?:(?:ok|okay|oh|no|please|just|hey|alright) )*"
    r"(?:(?:stop(?: it| that| talking)?|(?:be )?quiet|shut up|shush|(?:that's )?enough|cancel|never ?mind) )+"
    r"(?:(?:please|now|thanks|thank you) )*"
)
# No English sentence ends on these, whatever mark the transcriber puts after them.
_NEVER_LAST = frozenset(
    "a an the and or but because if than my your our their its of whose although unless whether "  # noqa: SIM905
    "i'm i'd i'll i've we're we'd we'll you're they're let's what's where's who's how's very every "
    "into".split()
)
# These end only questions and a few set phrases: "What is it for?", "I'd like to."
_SELDOM_LAST = frozenset(
    "to for with at from by about as i we they is are was were am have has had can could would should will "  # noqa: SIM905
    "some any like get want need when where which".split()
)


def words_of(text: str) -> list[str]:
    return _WORD.findall(_ASIDE.sub(" ", text).lower().replace("\u2019", "'"))


def meaning(heard: Transcribed, voiced_ms: int, faint: bool, english: bool) -> Meaning:
    words = words_of(heard.text)
    if not words or _invented(heard, doubted=faint or voiced_ms < _LEAST_VOICED_MS):
        return Meaning.NOTHING
    if _HUM.fullmatch(" ".join(words)):
        return Meaning.AGREEMENT
    if not english:
        return Meaning.NOTHING if heard.echoed else Meaning.WORDS
    said = "".join(
        f"{word} " for word in words if not (_HESITATION.fullmatch(word) or _LAUGH.fullmatch(word))
    )
    if not said:
        hesitates = words[-1] in ("um", "umm", "uh", "er", "erm") and heard.confidence > _CLEAR
        return Meaning.HESITATION if hesitates else Meaning.NOTHING
    if _STOP.fullmatch(said):
        return Meaning.STOP
    if heard.echoed:
        return Meaning.NOTHING
    return Meaning.AGREEMENT if _AGREEMENT.fullmatch(said) else Meaning.WORDS


def is_echo(heard: str, played: str) -> bool:
    """A canceller leaks when the speaker is moved or turned up. One word could as well be an answer."""
    words = words_of(heard)
    return len(words) > 1 and f" {' '.join(words)} " in f" {' '.join(words_of(played))} "


def _invented(heard: Transcribed, doubted: bool) -> bool:
    """Whisper finds words in any noise, but unsurely, and while doubting that anyone spoke."""
    if doubted:  # the words must speak for themselves
        return heard.confidence < _CLEAR or heard.no_speech > 0.55
    return heard.confidence < (0.4 if heard.no_speech > 0.7 else 0.12 if heard.no_speech > 0.35 else 0.05)


def ends_mid_thought(text: str, english: bool) -> bool:
    words = words_of(text)
    if not words or text.endswith(("...", "\u2026", "-", "\u2014")):
        return True
    if len(words) > 1 and text.endswith((",", "\uff0c", "\u3001", ":", ";")):
        return True
    last = words[-1]
    if not english or (len(words) == 1 and last in ("to", "for")):  # as likely "two" and "four"
        return False
    if last in _SELDOM_LAST:
        # A question that asks what or who has its missing word at the front.
        return not (text.endswith("?") and any(word.startswith(("wh", "how")) for word in words[:-1]))
    return last in _NEVER_LAST or bool(_HESITATION.fullmatch(last))


def is_punctuated(text: str) -> bool:
    return text.rstrip("\"'\u201d)").endswith(
        (".", "?", "!", "\u3002", "\uff1f", "\uff01", "\u061f", "\u0964")
    )
