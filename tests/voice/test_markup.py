import pytest

from backchat.voice.markup import (
    MAX_CALL_CHARS,
    SET_VOICE,
    Control,
    MarkupFilter,
    matches,
    voice_request,
)

HAPPY = '<|tool_call>call:set_voice{speaker_id:<|"|>happy<|"|>}<tool_call|>'


def visible(stream, allow=()):
    markup = MarkupFilter(allow)
    parts = [part for character in stream for part in markup.feed(character)] + markup.finish()
    return "".join("[call]" if isinstance(part, Control) else part for part in parts)


@pytest.mark.parametrize(
    ("stream", "shown"),
    [
        ("<|channel>thought\nIs a < b? <b>Yes</b>.<channel|>Hi", "Hi"),
        ("<think>hm</think>Hi", "Hi"),
        ("Hi<think>never closed", "Hi"),
        ("<|channel>stopped here<turn|>Next", "\nNext"),
        (f"Hi {HAPPY}there", "Hi there"),
        ('<tool_call>\n{"name": "open"}\n</tool_call>Hi', "Hi"),
        ("<bos>Hel<0x0A>lo<turn|>", "Hello\n"),
        ('<a href="x y">link</a><br />on', "link\non"),
        ("<<bos>", "<"),
        ("Hi <|tool_ca", "Hi "),
        ("See <https://example.com> or <me@example.com>", "See https://example.com or me@example.com"),
    ],
)
def test_only_text_for_the_listener_is_left(stream, shown):
    assert visible(stream) == shown


@pytest.mark.parametrize(
    "text", ["a < b", "3 < 5 and 7 > 2", "a<b and c>d", "I <3 you", "x <", "x<5", "<>", "<" + "a" * 300 + ">"]
)
def test_a_lone_bracket_is_text(text):
    assert visible(text) == text


def test_only_allowed_calls_pass():
    other = "<|tool_call>call:unlock{}<tool_call|>"
    assert MarkupFilter([SET_VOICE]).feed(other + HAPPY + other) == [Control(HAPPY)]


@pytest.mark.parametrize(
    "stream",
    [
        f"<|channel>{HAPPY}<channel|>",
        "<|tool_call>call:set_voice{cut short",
        "<|tool_call>" + "x" * MAX_CALL_CHARS + "<tool_call|>",
    ],
    ids=["only thought of", "unfinished", "oversized"],
)
def test_calls_that_never_pass(stream):
    assert visible(stream, allow=["*"]) == ""


@pytest.mark.parametrize(
    ("pattern", "text", "fits"),
    [
        ("a*c", "ac", True),
        ("a*b*c", "a\nbbc", True),
        ("a*a", "a", False),
        ("a*b*b", "ab", False),
        ("a?[c]", "abc", False),
        ("a?[c]", "a?[c]", True),
        ("*a" * 30 + "*b", "a" * 1000, False),
    ],
)
def test_only_the_star_is_special(pattern, text, fits):
    assert matches(pattern, text) is fits


@pytest.mark.parametrize(
    ("call", "voice"),
    [
        (HAPPY, "happy"),
        ("<|tool_call>call:set_voice{speaker_id:3}<tool_call|>", "3"),
        ('<|tool_call>call:set_voice{voice: "en_GB-cori-medium"}<tool_call|>', "en_GB-cori-medium"),
        ('<|tool_call>call:set_voice{rate:2,speaker:<|"|>old man<|"|>}<tool_call|>', "old man"),
        ('<tool_call>{"name": "set_voice", "arguments": {"voice": "sad"}}</tool_call>', "sad"),
        ("<|tool_call>call:set_voice{}<tool_call|>", None),
        ('<|tool_call>call:set_voice{voice:<|"|><|"|>}<tool_call|>', None),
        ("<|tool_call>call:set_voice_mail{voice:3}<tool_call|>", None),
    ],
)
def test_voice_request(call, voice):
    assert voice_request(Control(call)) == voice
