"""What keeps a model of a hundred million parameters on the subject. It copies whatever is in its context.

These rules only close ways of going wrong; every word is still the model's. `benchmarks/answers.py` checks
them.
"""

import re
from collections.abc import Callable, Iterable, Sequence

from backchat.brain.brain import Message, Part

_REFUSAL = re.compile(r"\bI (can.?t|cannot|don.t have)\b|\bsorry\b|\bas an? AI\b", re.I)
_ASKS_THE_TIME = re.compile(r"\b((what|which)\b.{0,16}|the |current )\b(time|date|day|month|year)\b", re.I)
_ASKS_TO_KNOW = re.compile(
    r"\b(what|who|why|how|where|when|which|tell|explain|name|describe)\b|\A(is|are|do|does|did)\b"
    r"|(^|[.?!:] )(is|are|was|were|do|does|did|has|have)\b[^.?!]*\?",
    re.I | re.M,
)
_OPENING = re.compile(r"(\(.*?\)\s*)*")  # the clock and the note
_LISTS = ("\n", "\n\n", " \n", " following")
_PROMISES = ("'m", "'ll", "'ve")  # "I'm sorry", "I'll do it", "I've done it"
_AGREEMENTS = ("Sure", "Okay", "OK", "Certainly", "Of", "Done", "Here")
_SENTENCE_END = re.compile(r"(?:[!?]|(?<![A-Z])(?<![A-Z][a-z])(?<!Mrs)(?<!\s\d)\.)[\"')]?(?=\s+[\"A-Z])")
_ENOUGH_WORDS = 10  # a shorter sentence, such as "Hello!" or a joke's question, may have a second
_LOOP_WORDS = 3  # a sentence that has them three times will never end
_TOO_MANY_WORDS = 30  # a sentence this long is going round in circles


def is_refusal(reply: str) -> bool:
    """After reading a few of these in its history, the model refuses everything."""
    return bool(_REFUSAL.search(reply))


def asks_the_time(parts: Iterable[Part]) -> bool:
    """Shown a clock at any other time, the model works it into the answer."""
    return bool(_ASKS_THE_TIME.search(_text(parts)))


def shunned(messages: Sequence[Message]) -> list[str]:
    """Texts whose first token the reply may not use. A word with no space before it can only open one."""
    said = _OPENING.sub("", _text(messages[-1].parts), count=1).strip()
    texts = [*_LISTS, *_PROMISES, *_AGREEMENTS]
    if not _ASKS_TO_KNOW.search(said):
        texts += ["I", "Yes", "Your"]  # it may have been asked to act, and these would say that it did
    if not (_ASKS_TO_KNOW.search(said) or "thank" in said.lower()):
        texts.append("You")  # "You're welcome" becomes its answer to everything
    # It would say a request back, as if carrying it out. A greeting may be returned.
    if (word := _first_word(said)) not in ("", "Good", "Hello", "Hi"):
        texts += [word, word.removesuffix("e") + "ing", word + word[-1] + "ing"]
    if len(messages) > 1 and (word := _first_word(_text(messages[-2].parts))) not in ("", "Yes", "No"):
        texts.append(word)  # an answer that starts like the last one tends to become it
    return texts


def _text(parts: Iterable[Part]) -> str:
    return "".join(part for part in parts if isinstance(part, str))


def _first_word(text: str) -> str:
    match = re.match(r"[A-Z][a-z]*", text)
    return match[0] if match else ""


def _is_looping(text: str) -> bool:
    words = text.lower().split()
    runs = [words[at : at + _LOOP_WORDS] for at in range(len(words) - _LOOP_WORDS + 1)]
    return bool(runs) and text[-1].isalpha() and runs.count(runs[-1]) > 2


class Brevity:
    """Ends a reply after a sentence or two, since the model cannot be talked into stopping there."""

    def __init__(self, on_text: Callable[[str], None]) -> None:
        self._on_text = on_text
        self._text = ""
        self.is_over = False

    def take(self, piece: str) -> None:
        text = self._text + piece
        ends = [match.end() for match in _SENTENCE_END.finditer(text)]
        if ends and (len(ends) > 1 or len(text[: ends[0]].split()) >= _ENOUGH_WORDS):
            self.is_over = True
            piece = text[len(self._text) : ends[-1]]
        elif (piece.startswith(",") and len(self._text.split()) >= _TOO_MANY_WORDS) or (
            piece.startswith(" ") and _is_looping(self._text)
        ):
            self.is_over, piece = True, "."
        self._text = text
        if piece:
            self._on_text(piece)
