"""A conversation beside others, and on a brain that changes under it."""

from dataclasses import replace

import pytest

from backchat.brain.simple import SimpleBrain
from backchat.conversation.caller import ScriptedCaller
from backchat.session.events import End, Text
from backchat.system.scheduler import Demand
from backchat.turns.events import Effort
from tests.session.scene import Scene, variant
from tests.speech import say

QUESTION = "Can you tell me a story about a dog who lived by the sea?"


@pytest.mark.parametrize("others", [Demand.NOTHING, Demand.BRAIN])
def test_nothing_is_prefilled_while_another_reply_is_being_written(engines, others):
    scene, prefilled = Scene(engines, asr_commit=500), []
    engines.scheduler.set_demand("another caller", others)
    scene.brain.traits = replace(scene.brain.traits, prefills=True)
    scene.brain.prefill = lambda messages, _: prefilled.append(messages)
    scene.run(QUESTION, scene.until(End))
    engines.scheduler.set_demand("another caller", Demand.NOTHING)
    assert (len(scene.completed), bool(prefilled)) == (1, others is Demand.NOTHING)


def test_a_server_that_comes_up_late_is_used_in_full(engines):
    scene, prefilled = Scene(engines), []
    nimble = replace(scene.brain.traits, prefills=True)
    scene.brain.traits = replace(nimble, prefills=False, cancels_cheaply=False)
    scene.brain.prefill = lambda messages, _: prefilled.append(messages)
    scene.run(
        "Hello there.",
        scene.until(End),
        0.2,
        observers=[lambda _: setattr(scene.brain, "traits", nimble)],
    )
    assert prefilled and scene.conversation._session._parts.machine.effort is Effort.EAGER


def test_a_call_that_ends_leaves_a_simple_brain_open(engines):
    class Brain(SimpleBrain):
        def answer(self, messages):
            yield "Yes."

        def close(self):
            closed.append(self)

    closed, events = [], []
    ScriptedCaller().call(variant(engines, Brain()), [say("Hello there.")], [events.append], realtime=False)
    assert Text("Yes.") in events and not closed
