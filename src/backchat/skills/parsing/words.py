"""One plain spelling of a request, whether it was typed or transcribed, and what kind of sentence it is."""

import re
import unicodedata
from functools import lru_cache

from backchat.skills.parsing.numbers import NUMBER, in_digits

MOST_CHARACTERS = 400  # no command is longer, and the readers' work grows with the length
CUT = " | "  # stands where words were taken out, so that their neighbours do not join up

_SUGGESTING = r"\b(?:(?:would|do) you mind|how about) +"
_SPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"[\u2018\u2019`]", "'"),
        (r"\u2044", "/"),
        (r"[\u2212\u2013]", "-"),
        (r"(?<![a-z])([ap])\.? ?m\b\.?", r" \1m "),
        (r"\bo'? ?clock\b", " oclock "),
        (r"\b(?!(?<=\b(?:to|of|in|on|at) )its)(what|that|it|how|when|where|there|who)'?s\b", r"\1 is"),
        (r"\b(what (?:time|day|date))'s\b", r"\1 is"),
        (r"\b(what|it|that)'ll\b", r"\1 will"),
        (r"\b(do|did|is|does|ca)n'?t\b", r"\1n't"),
        (r"(?<=\d),(?=\d{3}\b)", ""),
        (r"(?<=\d),(?=\d\d?\b)", "."),
        (r"(?<![\w.])\.(?=\d)", "0."),
        (r"\$ ?([\d.]*\d)", r"\1 dollars"),
        (r"£ ?([\d.]*\d)", r"\1 pounds"),
        (r"€ ?([\d.]*\d)", r"\1 euros"),
        (r"(?<=\d)' ?(\d+)(\"|'')?", r" feet \1 inches"),
        (r"%|\bper cent\b", " percent "),
        (r"°", " degrees "),
        (r"&", " and "),
        (r"\*\*", "^"),
        (r"\u00d7", "*"),
        (r"÷", " divided by "),
        (r"√", " square root of "),
        (r"\b(km|m)/(h|s)\b", r"\1p\2"),
        (r"\b(\d[\d.]{0,30})e\+?(-?\d+)\b", r"(\1 * 10 ^ \2)"),
        (r"(?<=\d)(?!(?:st|nd|rd|th)\b)(?=[a-z])|(?<=[a-z])(?=\d)", " "),
        (r"(?<=[a-z])-+(?=\w)|-+(?=[a-z])|(?<=[a-z])-+|--+", " "),
        (r"(?<!\d)/|/(?!\d)", " / "),
        (r"([-+*^=(),])", r" \1 "),
        (r"(?<!\d)[.:]|[.:](?!\d)|[?!;…\u2014]", " , "),
        (r"[^\w\s.:/'+*^=(),-]|_|(?<!\w)'|'(?!\w)", " "),
        (r"\b(uh huh|u+g?[hm]+|e+r+m*|h+m+|a+h+|please|pls|kindly)\b", " "),
        (r"^ *(?:good )?(?:morning|afternoon|evening) +, +(?=(?:what|how|can|could|is|will|turn)\b)", ""),
        # "Would you mind closing it?" is "close it".
        (rf"{_SUGGESTING}(turn|switch|open|lock|unlock|start|add|play|remind|lower|check)ing\b", r"\1"),
        (rf"{_SUGGESTING}(put|set|shut|dim|stop|cancel|pop)[tmpl]?ing\b", r"\1"),
        (rf"{_SUGGESTING}(clos|mak|paus|rais|tak|chang|mut|wak)ing\b", r"\1e"),
        (r", +let's say +,", " "),
        (r"^ *(?:go|come) on\b(?: then)? *,?(?= +\w)(?! +(?:with|to|about)\b)", ""),  # it switches nothing on
        (r"\b(?:or thereabouts|give or take(?=\W*$)|or so(?=\W*$)|ish)\b", " "),
        (r"\b(tomm?orr?ow|tomoro)", "tomorrow"),
    )
]
_OPENERS = (
    r"hey|hi|hello|ok|okay|alright|all right|right|o+h+|eh|yo|so|well|now|and|also|then|just|yeah|yes|like|"
    r"quick(?:ly| question)?|excuse me|sorry|actually|backchat|gemma|alexa|siri|google|olly|computer|ai|"
    r"(?:can|could|would|will) (?:you|u)(?: mind| be able to| maybe| possibly)?|(?:can|could|may) (?:i|we)|"
    r"(?:i|we)(?:'d| would)? (?:like|want|need|wish|love)(?: for)?(?: you)? to|you (?:need to|must|can)|"
    r"i (?:wanna|gotta)|let'?s|go ahead and|do me a favou?r and|is it possible to|why don't you|"
    r"(?:(?:i|we|you)(?:'d| had)? )?better(?= (?:put|turn|switch|set|add|lock|close|shut|start|make) )|"
    r"(?:it is )?time to(?= (?:turn|switch|put|lock|close|shut|open) )|"
    r"i (?:was wondering|wonder(?:ed)?) (?:if|whether) you(?:'d| could| would| can| might)(?: mind)?|"
    r"be (?:so kind as|kind enough|good enough) to|be a (?:dear|love) and|"
    r"would it be possible (?:for you )?to|"
    r"(?:is there )?any chance (?:that )?(?:you|we|i) (?:could|can)|(?:i|we) (?:may|might) as well|"
    r"might as well|i think(?= (?:i|we)(?:'d| would| need| want| should))|"
    r"(?:i|we) should(?: probably| really)?(?= (?:turn|switch|lock|close|shut|put) )|"
    r"remind me(?= what (?:day|time) is it)|"
    r"do you (?:mind|think you could)"
)
_OPENING = re.compile(rf"^(?:(?:{_OPENERS}) )+")
_DICTATED_OPENING = re.compile(
    rf"^(?:(?:{_OPENERS}|please|kindly|(?:fine|good|great|cool|perfect|sure)(?=[,.!]))[,.!]? )+",
    re.IGNORECASE,
)
_DICTATED_CLOSING = re.compile(r"(?:[,.]? please|[,.] thanks|[,.] thank you)*[\s,.!?]*$", re.IGNORECASE)
_HESITATION = re.compile(r",? ?\b(?:[Uu]+[hm]+|[Ee]rm)\b,?|, please\b,?| please\b(?= (?:add|put)\b)")
_CLOSING = re.compile(r"(?: (?:thanks?(?: you)?(?: very much)?|cheers|for me|(?:will|would|can) you))+$")
# A sentence with one of these is about a thing, and does not ask for it.
TALK_ABOUT = (
    r"poem|haiku|joke|story|riddle|essay|invented|history|define|spell|translate|how (?:does|do) .* work"
)
CANCEL_VERBS = (
    r"cancell?(?:ing)?|council|counsel|delete|remove|clear|kill|end|abort|dismiss|discard|scrap|disable|"
    r"deactivate|erase|drop|ditch|silence|undo|stop|off|get rid of|(?<!don't )forget(?: about)?|"
    r"(?:don't|do not|won't|no longer) (?:need|want)"
)
ONCE_MORE = r"(?:(?:a|little|bit|even|some) )*(?:more|again|further)"  # another step of the same change
EXCEPT = r"except|but not|but|apart from|other than|besides"
# What people say between a slip and what they meant.
CORRECTION = r"(?:no|nope|sorry|wait|actually|oops|or rather|i meant?|i said|make (?:it|that)|scratch that)"
_SLIP = re.compile(rf"(?<![\d:.])\b{NUMBER}(?: {CORRECTION})+ (?=\d)")
_STAMMER = re.compile(r"\b(set|a|an|the|what|is|what is|set a|set an|for a|in|at|of|me) \1\b")
_QUESTION = re.compile(
    r"(?:^|\b(?:know|tell me|check|see|wonder|wondering) )"
    r"(?:what|when|how|which|why|who|where|whether|if|is|are|was|were|am|do|does|did|didn't|isn't|have|has|"
    r"should|shall|will|would|can)\b"
)
_ASIDE = re.compile(
    r"(?:no )?(?:stop(?: it| that| talking)?|never ?mind|silence|(?:a|1) (?:sec|second|moment)|"
    r"(?:wait|hold on|hang on)(?: (?:a|1) (?:sec|second|moment|minute))?)"
)
_NEGATION = re.compile(
    r"\b(?:don't|do not|never(?! mind)|no need to|not to|shouldn't)\b(?! (?:let me )?forget)"
)


@lru_cache(maxsize=32)
def tidy(text: str) -> str:
    """Writes "Um, could you set a five-minute timer, please?" as "set a 5 minute timer"."""
    text = text.replace("²", " squared").replace("³", " cubed").replace("º", "°")
    text = re.sub(r"([¼-¾⅐-⅞])", r" \1", text)
    text = re.sub(r"(?<=\d)!(?= *(?:[?=+*/-]|is\b))", " factorial", text)
    text = unicodedata.normalize("NFKC", text).lower()
    for pattern, replacement in _SPELLINGS:
        text = pattern.sub(replacement, text)
    text = " ".join(in_digits(text).replace(",", " ").split())
    text = _SLIP.sub("", _STAMMER.sub(r"\1", text))
    return _CLOSING.sub("", _OPENING.sub("", text))


def is_resuming(text: str) -> bool:
    """Whether tidy text asks for something to play on, and does not say what."""
    return bool(re.fullmatch(r"(?:carry on|keep|continue|resume|start) playing(?: again)?|play again", text))


def as_dictated(text: str) -> str:
    """Without the words around a request, but otherwise as it was written, for what is to be stored."""
    text = " ".join(_HESITATION.sub(" ", text.replace("\u2019", "'")).split())
    return _DICTATED_CLOSING.sub("", _DICTATED_OPENING.sub("", text), count=1)


def is_question(text: str) -> bool:
    """Whether tidy text asks, and so must change nothing. "Could you" is gone by then."""
    return bool(_QUESTION.search(text)) and not text.startswith(
        ("how about", "what about", "have a ", "have an ")
    )


def is_report(text: str) -> bool:
    """Whether it tells of something and does not ask for it: "I set a timer and it never rang"."""
    return bool(
        re.match(
            r"(?:i|we|you|she|he|they)(?:'ve| have| had| just| already| never)* (?:set|\w+[^e]ed) ", text
        )
    )


def only_enquires(text: str) -> bool:
    """Nothing may be changed for it. "How do I set a timer" is best answered by setting one, though."""
    return is_report(text) or (is_question(text) and not text.startswith("how do i set"))


def is_aside(text: str) -> bool:
    """It is about the conversation: "wait a minute" is no length of time, and "stop" cancels nothing."""
    return bool(_ASIDE.fullmatch(text))


def carries_on(untidied: str) -> bool:
    """Whether a request adds to the last one, as "and thirty seconds" does."""
    return bool(re.match(r"\W*and\b", untidied, re.IGNORECASE))


def is_negated(text: str) -> bool:
    return bool(_NEGATION.search(text))


def has(pattern: str, text: str) -> bool:
    """Whether the pattern matches whole words somewhere in the text."""
    return bool(_whole_words(pattern).search(text))


def without(pattern: str, text: str) -> str:
    return " ".join(_whole_words(pattern).sub(" ", text).split())


def cut(text: str, start: int, end: int) -> str:
    return " ".join(f"{text[:start]}{CUT}{text[end:]}".split())


@lru_cache(maxsize=1024)
def _whole_words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w'])(?:{pattern})(?![\w'])")


def as_answer(text: str) -> str:
    """Tidy text without the words that lead into an answer or a correction: "no make it 5" is "5"."""
    lead = rf"{CORRECTION}|oh|not that|change (?:it|that) to|set it|(?:how|what) about|say|maybe|do|try|it is"
    text = re.sub(r"^(?:no )?not .+? (?=\d)|(?<=\w) not \d.*| instead$", "", text)
    return re.sub(rf"^(?:(?:{lead}) )+", "", text)
