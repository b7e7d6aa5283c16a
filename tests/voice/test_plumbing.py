"""Thoughts, tool calls and copied notes are never spoken, and prose that looks like them still is."""

import pytest

from backchat.voice.clauses import ClauseSplitter
from backchat.voice.markup import MarkupFilter

CALL = '{"name": "HassTurnOn", "arguments": {"name": "Jo\'s \\"big}\\" lamp"}}'
BAR, GAP = "\uff5c", "\u2581"

CLOSED = [
    "<reasoning>The user wants a greeting.</reasoning>",
    "<THINK>\nHm, yes.\n</think>",
    '<thought type="plan">Hm.</thought>',
    "<seed:think>Hm.</seed:think>",
    "[THINK]Hm, yes.[/THINK]",
    "\u25c1think\u25b7Hm.\u25c1/think\u25b7",
    "<|START_THINKING|>Hm.<|END_THINKING|><|START_RESPONSE|>",
    "<|begin_of_thought|>Hm.<|end_of_thought|>",
    "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>",
    '<|channel|>commentary to=functions.on <|constrain|>json<|message|>{"a": 1}<|call|>',
    "analysisThe user greets us.assistantfinal",
    "<|start_header_id|>assistant<|end_header_id|>",
    "<|im_start|>assistant\n",
    '{"name":"HassLightTurnOn","parameters":{"entity_id":"lamp"}}',
    '{\n  "entity_id": "lamp"\n}',
    "{'name': 'on', 'arguments': {}}",
    f"[{CALL}, {CALL}]",
    f"```json\n{CALL}\n```",
    "```tool_code\nprint(lights.on())\n```",
    '<functioncall {"name": "HassTurnOn"}>',
    f"<function=on>{CALL}</function>",
    "<tool_call>\n<function=on>\n<parameter=name>\nlamp\n</parameter>\n</function>\n</tool_call>",
    '<minimax:tool_call><invoke name="on"><parameter name="a">lamp</parameter></invoke></minimax:tool_call>',
    f"<TOOLCALL>[{CALL}]</TOOLCALL>",
    f"<{BAR}tool{GAP}calls{GAP}begin{BAR}>on<{BAR}tool{GAP}sep{BAR}>{{}}<{BAR}tool{GAP}calls{GAP}end{BAR}>",
    "<|tool_calls_section_begin|><|tool_call_begin|>on:0<|tool_call_end|><|tool_calls_section_end|>",
    '<|tool_call_start|>[on(name="lamp")]<|tool_call_end|>',
    "<start_function_call>call:on{name:<escape>lamp<escape>}<end_function_call>",
    f"[TOOL_REQUEST]{CALL}[END_TOOL_REQUEST]",
    '<|python_tag|>search.call(query="lamps")<|eom_id|>',
    f"functools[{CALL}]",
    "call:turn_on{name:O'Hare}",
    '[turn_on(name="lamp :)"), get_time()]',
    'HassTurnOn(name="lamp")',
    "get_weather(city: Oslo)",
    "(Saturday, January 2, 2027, 1:50 PM)",
    "(Interrupting)",
]
UNCLOSED = [
    f"[TOOL_CALLS][{CALL}]",
    '[TOOL_CALLS]on[ARGS]{"name": "lamp"}',
    f"<functioncall> {CALL}",
    f"<|tool_call|>[{CALL}]",
    "<reasoning>The user wants",
    '{"name": "HassTurnOn", "argu',
    '{"nam',
    "(Saturday, January 2, 20",
]
PROSE = [
    "The set {1, 2, 3} has three members.",
    "{a, b} is a set.",
    'In JSON you write {"name": "Ada", "age": 36} for that.',
    "Press <Enter> if x<5,y>3 or a < b.",
    'Call print(end="") to stay on the line.',
    "f(x) = 2x [in metres] (roughly).",
    "iPhones (the new ones) are thin.",
    "Get(s) it. analysis of it is hard.",
    "I think the function of reasoning is analysis.",
    "It is (Saturday, January 2, 2027, 1:50 PM).",
    "We met (Monday, I believe) at noon.",
    "Stop interrupting (please",
]


def spoken(stream):
    """What is left of it, which must be the same wherever the stream is split."""
    results = set()
    for pieces in (list(stream), *([stream[:cut], stream[cut:]] for cut in range(len(stream)))):
        splitter = ClauseSplitter(notes=["(interrupting)"])
        clauses = [clause for piece in pieces for clause in splitter.feed(piece)] + splitter.finish()
        results.add(" ".join(clause.text for clause in clauses))
    (result,) = results
    return result


@pytest.mark.parametrize("markup", CLOSED)
def test_only_the_words_around_markup_are_spoken(markup):
    assert spoken(markup) == ""
    assert spoken(f"{markup}Hello.") == "Hello."
    assert spoken(f"Sure. {markup} It is on.") == "Sure. It is on."


@pytest.mark.parametrize("markup", UNCLOSED)
def test_markup_that_never_closes_is_not_spoken(markup):
    assert spoken(f"Sure. {markup}") == "Sure."


@pytest.mark.parametrize("markup", UNCLOSED[:6])
def test_the_next_turn_is_not_swallowed(markup):
    assert spoken(f"{markup}<|im_end|>Hello.") == "Hello."


def test_a_call_is_dropped_in_mid_sentence_too():
    assert spoken(f"I will use {CALL} now") == "I will use now"


@pytest.mark.parametrize("text", PROSE)
def test_prose_is_spoken(text):
    assert spoken(text) == text


def test_a_note_in_plain_words_is_dropped_only_where_a_sentence_starts():
    splitter = ClauseSplitter(notes=["Cutting in:", ""])
    clauses = splitter.feed("Cutting in: Try cutting in: it works") + splitter.finish()
    assert [clause.text for clause in clauses] == ["Try cutting in:", "it works"]


def test_a_reader_is_still_shown_json():
    assert "".join(MarkupFilter().feed(f"<think>Hm.</think>{CALL}\n")) == f"{CALL}\n"
