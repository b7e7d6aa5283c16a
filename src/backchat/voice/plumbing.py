"""The forms in which models write what is not for the listener: thoughts, tool calls, tokens, copied notes.

Rules are tried in order. An opener must end on a character of its own, never on a lookahead or an
optional part, so that it matches the same whether or not more text has arrived.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

import regex


class Kind(Enum):
    TOKEN = auto()  # the opener alone is dropped
    LINE_END = auto()  # it becomes a line break
    TEXT = auto()  # its group `text` is kept
    THOUGHT = auto()  # dropped up to its closer
    CALL = auto()  # the same, unless the caller allows it
    BRACKETED = auto()  # dropped until its brackets balance


@dataclass(frozen=True)
class Form:
    kind: Kind
    opener: regex.Pattern[str]
    closer: str = ""  # a pattern, in which TAG stands for the opener's group `tag`


def _form(kind: Kind, opener: str, closer: str = "") -> Form:
    return Form(kind, regex.compile(opener), closer)


_BAR = r"[|\uff5c]"  # DeepSeek's tokens have the full-width bar
TURN_END = (
    r"<turn\|>|<end_of_turn>|<eos>|</s>|<\|(?:im_end|eot_id|eom_id|eot|endoftext|end_of_text|return)\|>"
    r"|<\uff5cend\u2581of\u2581sentence\uff5c>"
)
_ATTRIBUTES = r"""(?: [\w-]++=(?:"[^"<>\n]*+"|'[^'<>\n]*+'))*+"""
_THOUGHT_TAGS = r"think|thinking|thoughts?|reasoning|reflection|analysis|scratch_?pad|inner_monologue"
_CALL_TAGS = r"(?:tool|function)[_-]?(?:calls?|use|code|response|results?|output)|tools?|function|invoke"
# Some makers put their name first, as in <seed:think>.
_MAKER = rf"(?:\w+:|{_BAR}DSML{_BAR})?"

# Forms that never occur in ordinary text.
TAGGED = (
    _form(Kind.LINE_END, rf"{TURN_END}|(?i:<br ?/?>|</(?:p|li|div|tr|h[1-6])>)"),
    _form(Kind.THOUGHT, rf"(?i)<(?P<tag>{_MAKER}(?:{_THOUGHT_TAGS})){_ATTRIBUTES}>", "(?i:</TAG>)"),
    _form(Kind.CALL, rf"(?i)<(?P<tag>{_MAKER}(?:{_CALL_TAGS})){_ATTRIBUTES}>", "(?i:</TAG>)"),
    # Llama and Qwen Coder write <function=name>, and some fine-tunes put the whole call inside the tag.
    _form(Kind.CALL, r"<(?:function|tool)(?:_?call)?(?:=|[ :]*\{)", r"</(?:function|tool)\w{0,5}>|\} ?/?>"),
    # Gemma
    _form(Kind.THOUGHT, r"<\|(?P<tag>channel|tool_response)>", r"<TAG\|>"),
    _form(Kind.CALL, r"<\|tool_call>", r"<tool_call\|>"),
    _form(Kind.CALL, r"<start_(?P<tag>function_(?:call|response))>", "<end_TAG>"),
    _form(Kind.THOUGHT, "<unused94>", "<unused95>"),
    # gpt-oss, whose answer is in the channel "final"
    _form(Kind.THOUGHT, r"<\|channel\|>final", r"<\|message\|>"),
    _form(Kind.THOUGHT, r"<\|channel\|>", r"<\|(?:end|call)\|>"),
    _form(Kind.THOUGHT, r"<\|start\|>", r"(?=<\|channel\|>)|<\|message\|>"),
    # DeepSeek, Kimi, LFM, InternLM, Llama 4, Command, and models tuned on OpenThoughts
    _form(
        Kind.CALL,
        rf"<{_BAR}(?P<tag>(?:tool|action|python)[\w\u2581]*?)(?:begin|start){_BAR}>",
        rf"<{_BAR}TAGend{_BAR}>",
    ),
    _form(Kind.THOUGHT, r"<\|START_(?P<tag>THINKING|ACTION)\|>", r"<\|END_TAG\|>"),
    _form(Kind.THOUGHT, r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),
    _form(Kind.THOUGHT, "\u25c1think\u25b7", "\u25c1/think\u25b7"),
    # Mistral and LM Studio. Like Llama's and Granite's, a call of Mistral's may run to the end of the turn.
    _form(Kind.THOUGHT, r"\[(?P<tag>THINK|TOOL_RESULTS?)\]", r"\[(?:/|END_)TAG\]"),
    _form(Kind.CALL, r"\[(?P<tag>TOOL_CALLS?|TOOL_REQUEST)\]", r"\[(?:/|END_)TAG\]"),
    _form(Kind.CALL, r"<\|(?P<tag>python_tag|tool_call)\|>", r"<\|/TAG\|>"),
    _form(Kind.CALL, r"```(?:tool_\w+|function_call|homeassistant)\s", "```"),
    # The heading of a turn names its role.
    _form(Kind.TOKEN, r"(?:<\|im_start\|>|<start_of_turn>|<\|turn>)(?:assistant|model)"),
    _form(Kind.THOUGHT, r"<\|(?:start_header_id|start_of_role)\|>", r"<\|(?:end_header_id|end_of_role)\|>"),
    # Markdown's bare links, then a key or a type, as in "press <Enter>"
    _form(Kind.TEXT, r"<(?P<text>https?://[^\s<>]+|[\w.+-]+@[\w.-]+)>"),
    _form(Kind.TOKEN, "<(?:Answer|Response|Output)>"),
    _form(Kind.TEXT, r"(?P<text><[A-Z][a-z]*>)"),
    # Any other token has no spaces, or is an HTML tag with quoted attributes: "a<b and c>d" is neither.
    _form(Kind.TOKEN, rf"<(?:[A-Za-z/!]|{_BAR}|0x)[^\s<>]*+>|<[A-Za-z]\w*+{_ATTRIBUTES} ?/?>"),
)

# The start of a line or a sentence, or what follows other markup.
SENTENCE_START = r"(?:(?<=[\n>\]}])|(?<=[\n.!?>)\]}] ))"
_TOOL_NAME = r"(?:[a-z]+(?:[_A-Z]|\.\w)[\w.]*|(?:Hass|Get)[A-Z]\w+)"  # never an ordinary word
_ARGUMENTS = r"""\(\s*(?:[){"']|\w+ ?[=:])"""
_OBJECT = r"""(?:\[\s*)?\{\s*["']"""
_CALL_KEYS = r"tool\w*|function\w*|action|arguments|parameters|service"
_DAY = r"\((?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day, \w+ \d\d?, \d{4}"
_TIME = r",? (?:at )?\d\d?:\d\d ?[AP]M"

# Forms that could be a real answer in writing, but that nobody wants to hear. In the middle of a sentence,
# JSON and code are dropped only if they have the shape of a tool call.
_UNTAGGED = (
    _form(Kind.THOUGHT, r"```(?:json)?\s*[\[{]", "```"),
    _form(Kind.BRACKETED, rf"""{SENTENCE_START}{_OBJECT}[\w-]+["']\s*:"""),
    _form(Kind.BRACKETED, rf"""{_OBJECT}(?:{_CALL_KEYS})["']\s*:"""),
    _form(
        Kind.BRACKETED,
        rf"""{_OBJECT}(?:name|type)["']\s*:\s*["'](?:Hass|function|[\w.-]+["'],\s*["'](?:{_CALL_KEYS}|args))""",
    ),
    _form(Kind.BRACKETED, rf"\[(?:{_TOOL_NAME}{_ARGUMENTS}|\w+\(\w+=)"),
    _form(Kind.BRACKETED, rf"{SENTENCE_START}(?:{_TOOL_NAME}{_ARGUMENTS}|{_TOOL_NAME} ?\{{|[a-z]+\(\w+=)"),
    # What is left of Phi's, Gemma's and gpt-oss's forms when a server strips their special tokens
    _form(Kind.BRACKETED, rf"{SENTENCE_START}(?:functools\[|call:\w+\{{)"),
    _form(Kind.THOUGHT, rf"{SENTENCE_START}(?:analysis[A-Z]|commentary to=)", "assistantfinal"),
    # The date and time that Backchat puts before a user's turn. After "it is" it is kept, since it is then
    # the answer.
    _form(Kind.TOKEN, rf"(?<!\bis |['\u2019]s ){_DAY}{_TIME}\)|{SENTENCE_START}{_DAY}\)"),
)


def unspeakable(notes: Sequence[str] = ()) -> tuple[Form, ...]:
    """Every form. `notes` are texts that a prompt holds, and that a model may copy."""
    forms = [*TAGGED, *_UNTAGGED]
    for note in filter(None, map(str.strip, notes)):
        # A note in plain words could also be part of a real sentence, so it is dropped only at a sentence's
        # start.
        place = "" if note[0] in "([{<" else SENTENCE_START
        forms.insert(0, _form(Kind.TOKEN, f"{place}(?i:{regex.escape(note)})"))
    return tuple(forms)
