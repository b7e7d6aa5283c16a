"""Takes what is not for the listener out of a model's raw stream: thoughts, tool calls, special tokens."""

import glob
import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

SET_VOICE = "<|tool_call>call:set_voice{*}<tool_call|>"

# Only so much is ever held back. A longer `<…>` is text, and a longer call is dropped.
MAX_TOKEN_CHARS = 256
MAX_CALL_CHARS = 16_384

_CALLS = {"<|tool_call>": "<tool_call|>", "<tool_call>": "</tool_call>"}
_SPANS = _CALLS | {
    "<|channel>": "<channel|>",
    "<think>": "</think>",
    "<thinking>": "</thinking>",
    "<|tool_response>": "<tool_response|>",
    "<tool_response>": "</tool_response>",
}
_TURN_ENDS = ("<turn|>", "<end_of_turn>", "<eos>", "<|im_end|>", "<|eot_id|>", "<|endoftext|>")
# A reply can be stopped in mid-thought, and the next one must not be swallowed with it.
_SPAN_ENDS = {
    opener: re.compile("|".join(map(re.escape, (closer, *_TURN_ENDS)))) for opener, closer in _SPANS.items()
}
_LONGEST_END_CHARS = max(map(len, (*_SPANS.values(), *_TURN_ENDS)))
_LINE_END = re.compile(r"<br ?/?>|</(?:p|li|div|tr|h[1-6])>", re.IGNORECASE)

# A token has no spaces, or is an HTML tag with quoted attributes: "a<b and c>d" is neither.
_TAG_SO_FAR = r"""<[A-Za-z]\w*+(?: [\w-]++=(?:"[^"<>\n]*+"|'[^'<>\n]*+'))*+"""
_TOKEN = re.compile(rf"<[^\s<>]++>|{_TAG_SO_FAR} ?/?>")
_TOKEN_SO_FAR = re.compile(rf"""<[^\s<>]*+|{_TAG_SO_FAR} ?(?:/|[\w-]++(?:=(?:"[^"<>\n]*+|'[^'<>\n]*+)?)?)?""")
_ADDRESS = re.compile(r"<(?:https?://.+|[\w.+-]+@[\w.-]+)>")  # Markdown's way to write a bare link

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


class MarkupFilter:
    """Turns a raw stream into visible text and allowed calls. The end of a turn becomes a line break."""

    def __init__(self, allow: Sequence[str] = (), notes: Sequence[str] = ()) -> None:
        self._allow = tuple(allow)
        self._held = ""  # may yet turn out to be a token, or the end of the open span
        self._opener: str | None = None
        self._call: list[str] = []
        self._call_chars = 0
        self._after_punctuation = False

    def feed(self, text: str) -> list[str | Control]:
        text, self._held = self._held + text, ""
        parts: list[str | Control] = []
        position = 0
        while position < len(text):
            if self._opener:
                position = self._read_span(self._opener, text, position, parts)
            elif text[position] == "<":
                position = self._read_token(text, position, parts)
            else:
                end = text.find("<", position)
                end = len(text) if end < 0 else end
                self._show(text[position:end], parts)
                position = end
        return parts

    def finish(self) -> list[str | Control]:
        """Ends the stream, and is ready for another. An open span or half a special token is dropped."""
        held = "" if self._opener or self._held.startswith("<|") else self._held
        self._held, self._opener, self._after_punctuation = "", None, False
        return [held] if held else []

    def _show(self, text: str, parts: list[str | Control]) -> None:
        parts.append(text)
        self._after_punctuation = text[-1] in ",;:.!?"

    def _read_token(self, text: str, start: int, parts: list[str | Control]) -> int:
        match = _TOKEN.match(text, start, start + MAX_TOKEN_CHARS)
        if not match:
            if len(text) - start < MAX_TOKEN_CHARS and _TOKEN_SO_FAR.fullmatch(text, start):
                self._held = text[start:]
                return len(text)
            self._show("<", parts)
            return start + 1
        token = match[0]
        if token in _SPANS:
            self._opener, self._call, self._call_chars = token, [], 0
            self._keep(token)
            if self._after_punctuation:  # "Sure.<think>" need not wait for the thought to end
                self._show(" ", parts)
        elif token in _TURN_ENDS or _LINE_END.fullmatch(token):
            self._show("\n", parts)
        elif _ADDRESS.fullmatch(token):
            self._show(token[1:-1], parts)
        return match.end()

    def _read_span(self, opener: str, text: str, start: int, parts: list[str | Control]) -> int:
        end = _SPAN_ENDS[opener].search(text, start)
        if not end:
            safe = max(start, len(text) - _LONGEST_END_CHARS)
            self._keep(text[start:safe])
            self._held = text[safe:]
            return len(text)
        self._keep(text[start : end.end()])
        self._opener = None
        if end[0] in _TURN_ENDS:
            self._show("\n", parts)
        elif self._call:
            call = "".join(self._call)
            if any(matches(pattern, call) for pattern in self._allow):
                parts.append(Control(call))
        return end.end()

    def _keep(self, text: str) -> None:
        if text and self._opener in _CALLS:
            self._call_chars += len(text)
            if self._call_chars <= MAX_CALL_CHARS:
                self._call.append(text)
            else:
                self._call.clear()
