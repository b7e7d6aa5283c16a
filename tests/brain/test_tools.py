"""Tools on the embedded brain, with the small profile's real weights."""

from contextlib import closing
from dataclasses import replace

import pytest

from backchat.brain.brain import Message, Outcome, ToolResult
from backchat.brain.open import open_brain
from backchat.models.profiles import PROFILES
from backchat.models.store import Store
from backchat.settings import Settings
from backchat.settings.brain import Llm
from benchmarks.tools import asked, tool
from tests.brain.support import never, opened, user

pytestmark = pytest.mark.slow

TOOLS = [
    tool("robot.move", "Drive the robot to a room", room="string"),
    tool("add_note", "Save a note", text="string"),
]


@pytest.fixture(scope="module")
def small():
    settings = Settings(profile="small", llm=Llm(predict_tokens=40))
    with closing(open_brain(settings, PROFILES["small"], Store(), tools=TOOLS)) as brain:
        yield brain


@pytest.fixture
def chat(small):
    with closing(small.chat()) as chat:
        yield chat


def test_it_calls_a_tool_and_reads_the_result_with_its_prompt_still_cached(small, chat):
    assert small.traits.calls_tools
    messages = [*small.preamble, user("Drive to the attic.")]
    text, (call,), stats = asked(chat, messages)
    assert (text, call.name, call.arguments["room"].lower()) == ("", "robot.move", "attic")
    assert stats.prompt_tokens < 20
    call = replace(call, id="1")
    result = ToolResult(call, Outcome.FAILED, "The stairs are in the way.")
    text, calls, stats = asked(chat, [*messages, Message("assistant", (call,)), Message("tool", (result,))])
    assert "stairs" in text and not calls
    assert stats.prompt_tokens < 100 < stats.cached_tokens


@pytest.mark.parametrize(
    ("said", "answer"), [("What is the capital of Japan?", "Tokyo"), ("Order me a pizza.", "can't")]
)
def test_what_no_tool_is_made_for_is_answered_in_words(small, chat, said, answer):
    chat.prefill([*small.preamble, user(said)], never)
    text, calls, _ = asked(chat, [*small.preamble, user(said)])
    assert answer in text and not calls


def test_the_medium_brain_calls_a_tool_late_in_a_conversation_with_its_history_still_cached():
    if not Store().find("smollm3-3b"):
        pytest.skip("it needs `backchat models fetch smollm3-3b`")
    settings = Settings(profile="medium", llm=Llm(predict_tokens=40))
    with closing(open_brain(settings, PROFILES["medium"], Store(), tools=TOOLS)) as brain:
        assert brain.traits.calls_tools and not brain.traits.small
        chat = brain.chat()
        messages = [*brain.preamble, user("(Monday, May 3, 2027, 9:03 PM)\nWhat is the capital of Japan?")]
        text, calls, _ = asked(chat, messages)
        assert "Tokyo" in text and not calls
        messages += [
            Message("assistant", (text,)),
            user("(Monday, May 3, 2027, 9:04 PM)\nDrive the robot to the attic."),
        ]
        text, (call,), stats = asked(chat, messages)
        assert (text, call.name, call.arguments["room"].lower()) == ("", "robot.move", "attic")
        assert stats.prompt_tokens < 50 < stats.cached_tokens


def test_a_model_whose_template_has_no_tools_is_offered_none(gemma):
    with opened(model=gemma.model, threads=1) as brain:
        assert not brain.traits.calls_tools
