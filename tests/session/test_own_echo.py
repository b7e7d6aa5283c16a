"""Its own words are never a request or a consent, however late they come back."""

import pytest

from backchat.audio.resample import resample
from backchat.session.events import End, Start, Wake
from backchat.session.options import ConversationOptions
from tests.session.scene import STORY, Scene, fake_hearing
from tests.speech import say

# With a prompt of its own, the brain may say anything, and so may offer to act.
FREE_BRAIN = ConversationOptions(skills=False, prompt="Play a butler.")


def late_room(engines, reply, delay_s, cancels=True, **more):
    scene = Scene(engines, reply, "Very well.", echo_db=0, delay_s=delay_s, options=FREE_BRAIN, **more)
    if not cancels:
        fake_hearing(scene.engines, new_canceller=lambda: None)
    return scene


@pytest.mark.parametrize(
    ("reply", "delay_s", "cancels"),
    [
        ("Unlock the Front Door?", 1.0, True),
        ("Shall I go ahead?", 0.45, True),
        ("Unlock the Front Door?", 1.5, False),
        ("Stop.", 1.0, False),
    ],
)
def test_a_late_echo_is_not_heard(engines, reply, delay_s, cancels):
    scene = late_room(engines, reply, delay_s, cancels)
    scene.run(scene.typed("Hello."), 3.0)
    assert (scene.heard, [turn.said for turn in scene.completed]) == (["hello."], [reply])


def test_a_late_echo_of_the_wake_phrase_wakes_nothing(engines):
    scene = late_room(engines, "Hey Gemma.", 1.5, cancels=False, awake=False, fup_timeout=0.1)
    assert scene.run(scene.typed("Hello."), 3.0).all(Wake) == []


@pytest.mark.parametrize("cancels", [True, False])
def test_a_person_who_repeats_its_word_is_heard_and_the_echo_is_no_part_of_it(engines, cancels):
    scene = late_room(engines, "Louder or quieter?", 1.5, cancels)
    scene.run(scene.typed("Hello."), 1.7, "Louder.")
    assert [heard.strip(".!") for heard in scene.heard] == ["hello", "louder"]


def test_a_reply_can_be_stopped_through_its_late_echo(engines):
    scene = late_room(engines, STORY, 1.2)
    scene.run("Tell me a story.", scene.until(Start), 3.5, resample(say("Stop!"), 16_000, 19_000), 3.0)
    assert [end.cancelled for end in scene.all(End)] == [True]


def test_a_device_that_only_claims_to_cancel_its_echo_gets_the_whole_reply(engines):
    scene = late_room(engines, STORY, 0.17, claims_to_cancel=True)
    scene.run(scene.typed("Hello."), 1.0)
    assert (scene.heard, [turn.said for turn in scene.completed]) == (["hello."], [STORY])
    assert len(scene.overlaps) < 3
