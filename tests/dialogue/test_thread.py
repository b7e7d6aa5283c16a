"""What the dialogue does for every skill: fragments, references, questions, and taking back."""

import pytest

from backchat import api
from backchat.dialogue.guard import Scrutiny
from examples.robot import Robot
from examples.watering import Garden
from tests.skills.household import Household


def test_a_fragment_still_follows_a_thanks_but_not_other_talk(embedder):
    house = Household(embedder, skills=[Garden()])
    house.say("Water the roses.")
    house.say("Thanks!", brain="You're welcome.")
    assert house.say("And the ferns.") == "Watered the ferns."
    house.say("What is the capital of Peru?", brain="Lima.")
    assert house.say("And the Netherlands?") is None


def test_an_addition_after_another_skills_answer_is_asked_about(embedder):
    house = Household(embedder, skills=[Garden(), "clock"])
    house.say("Water the roses.")
    house.say("What time is it?")
    assert (house.say("And the ferns."), house.calls) == ("Did you mean: water the ferns?", [])
    assert house.say("Yes.") == "Watered the ferns."


def test_an_order_reaches_past_talk_and_a_question_does_not(house):
    house.say("Set a timer for 8 minutes.")
    house.say("Which river flows through Cairo?", brain="The Nile.")
    assert house.say("How long is it?", brain="About 6,650 kilometers.") is None
    assert house.say("Cancel it.") == "Cancelled the 8 minute timer."


def test_nothing_before_a_declined_subject_is_meant_by_it(house):
    house.say("Set a timer for 8 minutes.")
    refusal = house.say("Book me a table for two tonight.")
    assert house.say("Cancel it.") == refusal
    assert list(house.timers()) == ["8 minute"]


@pytest.mark.parametrize(
    "text", ["Thursday.", "For four people.", "Yes, please go ahead.", "Try Luigi's instead."]
)
def test_a_declined_subject_stays_declined(house, text):
    refusal = house.say("Can you make me an appointment?")
    assert house.say(text) == refusal


@pytest.mark.parametrize("text", ["Why is the sky blue?", "Tell me a joke.", "Thank you."])
def test_talk_goes_on_after_a_refusal(house, text):
    house.say("Call my mum.")
    assert house.say(text) is None


def test_a_refusal_can_be_said_again(house):
    assert house.say("Call my mum.") == house.say("Say that again.")


def test_what_the_brain_said_is_offered_and_two_readings_are_asked_about(house):
    house.say("How long do I boil an egg?", brain="Six minutes for a soft one, or 10 minutes for a hard one.")
    assert house.say("Set a timer for that.") == "Do you mean 6 minutes or 10 minutes?"
    assert house.timers() == {}
    house.say("Ten.")
    assert list(house.timers().values()) == [600]


def test_an_open_question_outlasts_one_aside_but_a_yes_does_not(house):
    house.say("Set a timer.")
    house.say("What time is it?")
    assert house.say("Ten minutes.") == "Timer set for 10 minutes."
    assert house.say("Set a timer for 5.") == "5 minutes?"
    house.say("Who wrote Emma?", brain="Jane Austen.")
    house.say("Yes.")
    assert len(house.timers()) == 1


@pytest.mark.parametrize("text", ["Never mind.", "Oh, forget it.", "Undo that.", "No wait, scratch that."])
def test_never_mind_takes_back_only_the_last_action_and_only_once(house, text):
    house.say("Set a rice timer for 20 minutes.")
    house.say("Set an egg timer for 6 minutes.")
    house.say(text)
    house.say(text)
    assert list(house.timers()) == ["rice"]


@pytest.mark.parametrize("between", ["Stop.", "What time is it?", "Set an alarm."])
def test_never_mind_reaches_no_further_than_the_last_exchange(house, between):
    house.say("Set a timer for 6 minutes.")
    house.say(between)
    house.say("Never mind.")
    assert len(house.timers()) == 1


def test_what_cannot_be_undone_is_not_said_to_be(embedder):
    house = Household(embedder, skills=[Garden()])
    house.say("Water the roses.")
    assert house.say("Never mind.") == "That's already done, and I can't undo it."


def test_a_question_changes_nothing_whatever_a_skill_reads_in_it(embedder):
    class Eager(Garden):
        def read(self, sentence):
            return super().read(api.Sentence("water the roses"))

    house = Household(embedder, skills=[Eager()])
    assert (house.say("Did you water the roses?"), house.calls) == ("Did you mean: water the roses?", [])


def test_stop_goes_to_a_ring_before_a_robot(embedder):
    robot = Robot()
    house = Household(embedder, skills=[robot, *api.BUILT_IN_SKILLS])
    house.say("Set a timer for 5 seconds.")
    assert house.say("Turn left.") == "Going left."
    assert house.say("No, right.") == "Going right."
    house.wait(5)
    house.say("Stop.")
    assert (house.schedule.ringing, robot.is_moving) == (False, True)
    assert house.say("Stop.") == "Stopped."


def test_a_skill_that_raises_costs_only_its_own_sentences(embedder, caplog):
    class Broken(Garden):
        def read(self, sentence):
            raise KeyError(sentence.text)

    assert Household(embedder, skills=[Broken(), "maths"]).say("What is 2 plus 2?") == "2 plus 2 is 4."
    assert "garden raised" in caplog.text and "plus" not in caplog.text


@pytest.mark.parametrize(
    ("declined", "item"), [("Pay the gas bill.", "pay the gas bill"), ("Order some dog food.", "dog food")]
)
def test_what_was_declined_can_go_on_a_list(house, declined, item):
    house.say(declined)
    assert house.say("Fine, put it on my to-do list.").lower().startswith(f"added {item} to the to-do list")


def test_an_unread_follow_up_to_an_action_is_judged_as_a_task(house):
    house.say("Set a timer for 8 minutes.")
    assert house.say("No, the usual.") is None
    assert house.decision.scrutiny is Scrutiny.TASK
