"""Takes what is not for the listener out of a model's raw stream: thoughts, tool calls, special tokens."""

import glob
import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

import regex

from backchat.voice.plumbing import SENTENCE_START, TAGGED, TURN_END, Form, Kind

SET_VOICE = "<|tool_call>call:set_voice{*}<tool_call|>"

# These bound how much text is held back. A longer `<…>` is treated as text, and a longer call is dropped.
MAX_TOKEN_CHARS = 256
MAX_CALL_CHARS = 16_384

_LONGEST_CLOSER_CHARS = 64
_CONTEXT_CHARS = 4  # as far back as an opener looks

# Where an opener may begin. Trying every form at every character would be a hundred times slower.
_CANDIDATE = re.compile(rf"<(?![\s<])|[\[{{(`\u25c1]|{SENTENCE_START}\S")
_TURN_END = regex.compile(TURN_END)
# If the stream ends on text that begins like this, it is markup that was cut short, and is dropped.
_CUT_SHORT = re.compile(r"""<[|\uff5c]|\[?\{\s*["']|\(\w+day, """)
_VOICE_ARGUMENT = re.compile(
    r"""\b(?:speaker_id|speaker|voice|name)["']?\s*[:=]\s*(?:<\|"\|>|["'])?([^<>"',{}]*)"""
)


@dataclass(frozen=True)
class Control:
    """An allowed tool call, verbatim."""

    text: str


def voice_request(control: Control) -> str | None:
    """The speaker or voice that a `set_voice` call names. A model wrote it, so never use it as a path."""
    call = re.search(r"""(?:call:|"name"\s*:\s*")set_voice\b""", control.text)
    argument = call and _VOICE_ARGUMENT.search(control.text, call.end())
    return (argument[1].strip() or None) if argument else None


def matches(pattern: str, text: str) -> bool:
    """Whether all of `text` fits `pattern`, in which `*` is any run and all else is literal."""
    return fnmatchcase(text, "*".join(map(glob.escape, pattern.split("*"))))


class _Span:
    """Markup that runs to a closer. A reply can be stopped in mid-thought, so a turn's end closes it too."""

    def __init__(self, form: Form, opener: regex.Match[str]) -> None:
        closer = form.closer.replace("TAG", re.escape(opener.groupdict().get("tag") or ""))
        self._end = re.compile(f"{closer}|(?={TURN_END})")
        self.is_closed = False
        # A call's text so far. None for a thought, and for a call that is too long or was cut short.
        self.call = opener[0] if form.kind is Kind.CALL else None

    def read(self, text: str, start: int) -> int:
        """Takes as much of `text` as surely belongs to it, and returns where it stopped."""
        end = self._end.search(text, start)
        stop = end.end() if end else max(start, len(text) - _LONGEST_CLOSER_CHARS)
        self.is_closed = bool(end)
        if self.call is not None:
            self.call += text[start:stop]
            was_cut_short = end and not end[0]
            if was_cut_short or len(self.call) > MAX_CALL_CHARS:
                self.call = None
        return stop


class _Brackets:
    """JSON or code, which runs until its brackets balance or the turn ends."""

    call = None

    def __init__(self) -> None:
        self.is_closed = False
        self._depth = 0
        self._quote = ""  # the quote that opened the current string, if inside one
        self._is_escaped = False

    def read(self, text: str, start: int) -> int:
        """Takes as much of `text` as surely belongs to it, and returns where it stopped."""
        for position in range(start, len(text)):
            if text[position] == "<" and (end := _TURN_END.match(text, position, partial=True)):
                self.is_closed = not end.partial
                return position
            self._step(text[position], follows_letter=text[position - 1].isalnum())
            if self.is_closed:
                return position + 1
        return len(text)

    def _step(self, character: str, follows_letter: bool) -> None:
        if self._is_escaped:
            self._is_escaped = False
        elif self._quote:
            self._is_escaped = character == "\\"
            if character == self._quote:
                self._quote = ""
        elif character in "\"'" and not follows_letter:
            self._quote = character
        elif character in "{[(":
            self._depth += 1
        elif character in "}])":
            self._depth -= 1
            self.is_closed = self._depth == 0


class MarkupFilter:
    """Turns a raw stream into visible text and allowed calls. The end of a turn becomes a line break.

    How the stream is split never changes the result: text that may yet open one of `forms` is held back.
    """

    def __init__(self, allow: Sequence[str] = (), forms: Sequence[Form] = TAGGED) -> None:
        self._allow = tuple(allow)
        self._forms = forms
        self._reset()

    def _reset(self) -> None:
        self._context = "\n"  # the last few characters that were read
        self._held = ""
        self._inside: _Span | _Brackets | None = None
        self._after_punctuation = False
        self._parts: list[str | Control] = []

    def feed(self, text: str) -> list[str | Control]:
        return self._read(text, is_last=False)

    def finish(self) -> list[str | Control]:
        """Ends the stream, and is ready for another. Markup that was cut short is dropped."""
        parts = self._read("", is_last=True)
        self._reset()
        return parts

    def _read(self, new: str, is_last: bool) -> list[str | Control]:
        text = self._context + self._held + new
        position = len(self._context)
        while position < len(text):
            if inside := self._inside:
                position = inside.read(text, position)
                if not inside.is_closed:
                    break
                self._close(inside)
            elif candidate := _CANDIDATE.match(text, position):
                after = self._open(text, candidate.start(), is_last)
                if after is None:
                    break
                position = after
            else:
                candidate = _CANDIDATE.search(text, position)
                end = candidate.start() if candidate else len(text)
                self._show(text[position:end])
                position = end
        self._context = text[max(0, position - _CONTEXT_CHARS) : position]
        self._held = text[position:]
        parts, self._parts = self._parts, []
        return parts

    def _open(self, text: str, start: int, is_last: bool) -> int | None:
        """Reads the opener at `start`, or else one character. None if only more text can tell which."""
        may_grow = len(text) - start < MAX_TOKEN_CHARS
        for form in self._forms:
            opener = form.opener.match(text, start, start + MAX_TOKEN_CHARS, partial=may_grow)
            if opener and not opener.partial:
                return self._apply(form, opener)
            if opener and (not is_last or _CUT_SHORT.match(text, start)):
                return None
        self._show(text[start])
        return start + 1

    def _apply(self, form: Form, opener: regex.Match[str]) -> int:
        if form.kind is Kind.LINE_END:
            self._show("\n")
        elif form.kind is Kind.TEXT:
            self._show(opener["text"])
        elif form.kind is not Kind.TOKEN:
            # End the clause now, so that "Sure.<think>" is spoken without waiting for the thought.
            if self._after_punctuation:
                self._show(" ")
            if form.kind is Kind.BRACKETED:
                self._inside = _Brackets()
                return opener.start()  # `_Brackets` must see the opening bracket too
            self._inside = _Span(form, opener)
        return opener.end()

    def _close(self, markup: _Span | _Brackets) -> None:
        self._inside = None
        if markup.call and any(matches(pattern, markup.call) for pattern in self._allow):
            self._parts.append(Control(markup.call))

    def _show(self, text: str) -> None:
        self._parts.append(text)
        self._after_punctuation = text[-1] in ",;:.!?"
