"""A conversation beside others, and on a brain that changes under it."""

from dataclasses import replace

import pytest

from backchat.brain.simple import SimpleBrain
from backchat.session.caller import Caller
from backchat.wire import live
from tests.session.scene import Scene, variant
from tests.speech import say

QUESTION = "Can you tell me a story about a dog who lived by the sea?"


@pytest.mark.parametrize("others", [set(), {"another caller"}])
def test_nothing_is_prefilled_while_another_reply_is_being_written(engines, others):
    scene, prefilled = Scene(engines, asr_commit=500), []
    scene.engines.talking, scene.engines.writing = set(others), set(others)
    scene.brain.traits = replace(scene.brain.traits, prefills=True)
    scene.brain.prefill = lambda messages, _: prefilled.append(messages)
    scene.run(QUESTION, scene.until(live.End))
    assert (len(scene.completed), bool(prefilled)) == (1, not others)


def test_a_server_that_comes_up_late_is_used_in_full(engines):
    scene, prefilled = Scene(engines), []
    nimble = replace(scene.brain.traits, prefills=True)
    scene.brain.traits = replace(nimble, prefills=False, cancels_cheaply=False)
    scene.brain.prefill = lambda messages, _: prefilled.append(messages)
    scene.run(
        "Hello there.",
        scene.until(live.End),
        0.2,
        observers=[lambda _: setattr(scene.brain, "traits", nimble)],
    )
    assert prefilled and scene.conversation._machine.speculates


def test_a_call_that_ends_leaves_a_simple_brain_open(engines):
    class Brain(SimpleBrain):
        def answer(self, messages):
            yield "Yes."

        def close(self):
            closed.append(self)

    closed, events = [], []
    Caller([say("Hello there.")]).call(variant(engines, Brain()), [events.append], realtime=False)
    assert live.Text("Yes.") in events and not closed
