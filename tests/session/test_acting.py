"""Exchanges that act: skills, tools and a program's own brain, with real ears and a real voice."""

import threading
from dataclasses import replace

import pytest

from backchat.brain.brain import Outcome, ToolCall, ToolResult, ToolSchema
from backchat.brain.simple import SimpleBrain
from backchat.errors import BackchatError
from backchat.session.events import Committed, End, Start, Text, TimersChanged, ToolRequested, ToolUsed
from backchat.session.inputs import CancelReply
from backchat.session.options import ConversationOptions
from backchat.tools import executor
from backchat.tools.tool import Effects, Tool
from tests.session.scene import Scene

FEED = ToolCall("feed", {"who": "cat"})


def used(scene):
    return [(event.result.call.name, dict(event.result.call.arguments)) for event in scene.all(ToolUsed)]


def with_tool(engines, run, effects=Effects.ALLOWED, **options):
    """A scene whose brain calls the tool when it is asked to, and says what came of it."""

    def reply(on_text):
        last = scene.brain.asked[-1][-1]
        if last.role == "tool":
            on_text(f"The tool said {last.parts[0].content}.")
        else:
            on_text(FEED if "feed" in str(last.parts).lower() else "Very well.")

    tool = Tool(ToolSchema("feed", "Feed a pet.", {"type": "object"}), run, effects)
    scene = Scene(engines, reply, options=ConversationOptions(tools=[tool], skills=False), **options)
    scene.brain.traits = replace(scene.brain.traits, calls_tools=True)
    return scene


@pytest.mark.parametrize("lag_s", [0, 0.1])
def test_an_afterthought_starts_one_timer(engines, lag_s):
    scene = Scene(engines, lag_s=lag_s).run("Set a timer for ten minutes.", 0.6, "And thirty seconds.")
    assert used(scene) == [("timer.start", {"seconds": 630})]
    assert [[round(timer.left_s, -1) for timer in event.timers] for event in scene.all(TimersChanged)] == [
        [630]
    ]


def test_a_timers_reply_does_not_wait_for_its_commit(engines):
    scene = Scene(engines).run("Set a timer for ten minutes.")
    assert scene.all(Start) == [Start("timer")]
    assert scene.sounding[0] < scene.times(Committed)[0] <= scene.times(ToolUsed)[0] <= scene.times(End)[0]
    assert not scene.brain.asked
    assert "10 minutes" in scene.history()[-1]


@pytest.mark.parametrize("lag_s", [0, 0.1])
def test_a_simple_brain_is_asked_once_for_a_request_with_pauses(engines, lag_s):
    class Waiter(SimpleBrain):
        def answer(self, messages):
            orders.append(messages[-1].parts[-1].lower())
            yield "Coming up."

    orders, scene = [], Scene(engines, lag_s=lag_s, skills_off=True)
    scene.engines.brain = Waiter()
    scene.run("I would like some tea.", 0.6, "With milk.", 0.6, "And some honey.")
    (order,) = orders
    assert "tea" in order and "milk" in order and "honey" in order


def test_a_brains_call_runs_once_and_its_result_is_answered(engines):
    calls = []
    scene = with_tool(engines, lambda arguments: calls.append(arguments) or "purr")
    scene.run("Please feed the cat.", 0.6, "And do it now.")
    assert calls == [FEED.arguments]
    assert [turn.said for turn in scene.completed] == ["The tool said purr."]
    assert [message.role for message in scene.brain.asked[-1][1:]] == ["user", "assistant", "tool"]


@pytest.mark.parametrize(("answer", "runs"), [("Yes.", 1), ("No.", 0), ("What day is it?", 0)])
def test_a_tool_that_is_not_allowed_needs_a_yes(engines, answer, runs):
    calls = []
    scene = with_tool(engines, lambda arguments: calls.append(arguments) or "purr", Effects.CONFIRMED)
    scene.run(scene.typed("Feed the cat."), scene.typed(answer), scene.typed("Yes."))
    assert scene.completed[0].said.endswith("?")
    assert len(calls) == runs


@pytest.mark.parametrize(
    ("error", "outcome"),
    [
        (BackchatError("The bowl is stuck."), Outcome.FAILED),
        (KeyError("who"), Outcome.UNKNOWN),
        (None, Outcome.UNKNOWN),
    ],
)
def test_a_call_that_fails_or_hangs_is_never_retried_or_called_done(engines, monkeypatch, error, outcome):
    def run(arguments):
        calls.append(arguments)
        if error:
            raise error
        over.wait()

    if not error:
        monkeypatch.setattr(executor, "TIMEOUT_S", 1.5)
    calls, over = [], threading.Event()
    scene = with_tool(engines, run)
    scene.run(scene.typed("Feed the cat."))
    over.set()
    assert ([event.result.outcome for event in scene.all(ToolUsed)], len(calls)) == ([outcome], 1)
    assert "tool said" not in scene.completed[0].said
    assert error or scene.completed[0].said.startswith("One moment")


def test_a_cut_neither_stops_a_call_nor_erases_it(engines):
    def run(arguments):
        scene.conversation.submit(CancelReply())
        assert ended.wait(60)
        return "purr"

    ended, scene = threading.Event(), with_tool(engines, run)
    scene.run(
        scene.typed("Feed the cat."),
        scene.typed("Thanks."),
        observers=[lambda event: isinstance(event, End) and ended.set()],
    )
    results = [
        part for message in scene.brain.asked[-1] for part in message.parts if isinstance(part, ToolResult)
    ]
    assert [(result.outcome, result.content) for result in results] == [(Outcome.DONE, "purr")]
    assert scene.all(End)[0].cancelled and not scene.all(End)[0].forgotten


def test_a_clients_tool_is_asked_for_only_at_the_commit(engines):
    scene = with_tool(engines, None).run("Please feed the cat.")
    kinds = [type(event) for event in scene.all(Committed | ToolRequested | End)]
    assert kinds == [Committed, ToolRequested, End]
    assert not scene.completed[0].failed


def test_louder_and_say_that_again(engines):
    scene = Scene(engines, "The river is very long.")
    scene.run(*map(scene.typed, ["Tell me about the Nile.", "Speak louder.", "Say that again."]))
    first, _, again = scene.completed
    assert again.said == first.said
    assert again.played.std() > 1.2 * first.played.std()


def test_a_yes_to_an_announcement_confirms_nothing(engines):
    def ask():
        scene.conversation.say("Are you still there?")
        yield from ()

    calls = []
    scene = with_tool(engines, calls.append, Effects.CONFIRMED)
    scene.run(scene.typed("Feed the cat."), ask(), scene.typed("Yes."))
    assert (len(scene.completed), calls) == (3, [])


def test_a_tools_own_question_may_raise(engines):
    scene = with_tool(engines, print, Effects.CONFIRMED)
    scene.options.tools[0] = replace(scene.options.tools[0], question=lambda arguments: arguments["pet"])
    assert "who cat" in scene.run(scene.typed("Feed the cat.")).completed[0].said


def test_a_tools_exception_does_not_put_the_users_words_in_the_log(engines, caplog):
    scene = with_tool(engines, lambda arguments: int(arguments["who"]))
    scene.run(scene.typed("Feed the cat."))
    assert "ValueError" in caplog.text and "'cat'" not in caplog.text


def test_a_timer_that_has_been_announced_is_started_though_the_conversation_ends(engines):
    scene = Scene(engines)
    scene.run(
        "Set a timer for ten minutes.",
        2.0,
        observers=[lambda event: isinstance(event, Text) and scene.conversation.stop()],
    )
    assert scene.all(Committed) and scene.all(End)[0].cancelled


def test_a_brain_that_hangs_does_not_take_the_next_turn_with_it(engines):
    class Moody(SimpleBrain):
        def answer(self, messages):
            if "first" in messages[-1].parts[-1]:
                over.wait()
            yield "Here I am."

    over, scene = threading.Event(), Scene(engines, skills_off=True, llm_stall=2)
    scene.engines.brain = Moody()
    scene.run(scene.typed("The first."), scene.typed("The second."))
    over.set()
    assert [turn.failed for turn in scene.completed] == [True, False]


def test_a_short_answer_to_the_brains_question_goes_back_to_it(engines):
    scene = Scene(engines, "Which day suits you?", "Very well.")
    scene.run(scene.typed("Let us pick a day for the picnic."), scene.typed("Monday."))
    assert [turn.by for turn in scene.completed] == ["brain", "brain"]


@pytest.mark.parametrize(
    ("text", "prompt", "by"),
    [
        ("I need to check my account balance.", None, "decline"),
        ("I need to check my account balance.", "You are a bank's teller.", "brain"),
        ("My sister is coming to visit next week.", None, "brain"),
        ("Yesterday I walked all the way to the station with my brother.", None, "brain"),
    ],
)
def test_only_a_real_request_that_a_small_brain_would_bluff_is_declined(engines, text, prompt, by):
    scene = Scene(engines, options=ConversationOptions(prompt=prompt))
    scene.brain.traits = replace(scene.brain.traits, small=True)
    assert scene.run(scene.typed(text)).completed[0].by == by
