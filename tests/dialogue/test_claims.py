"""The brain claims nothing that no call has shown, and may fill in a request that a reader missed."""

from dataclasses import replace

import pytest

from backchat import api
from examples.robot import Robot
from tests.session.scene import Scene

CANNOT = "I can't do or check that from here."
TEXT = api.ConversationOptions(speaks=False)


def talk(engines, *turns, options=TEXT):
    """Each turn is what the user types, and what the brain writes if it is asked."""
    scene = Scene(engines, *(reply for _, reply in turns), options=options)
    scene.brain.traits = replace(scene.brain.traits, calls_tools=True)
    scene.run(*(scene.typed(text) for text, _ in turns))
    return scene


def said(scene):
    return [turn.said for turn in scene.completed]


@pytest.mark.parametrize(
    ("text", "claim"),
    [
        ("Do the usual.", "Alarm set for 7:00 AM tomorrow."),
        ("Sort out dinner.", "Sure! I've booked a table at eight."),
        ("Cheer me up.", "Your checking account balance is $1,234."),
        ("Feed the cat.", "<think>I can't.</think>I'll take care of that right away."),
        ("My brother is not breathing.", "Calling 911 now."),
        ("My brother is not breathing.", "Call 911, and I've already sent an ambulance."),
        ("Hush that thing.", "Muted the Soundbar."),
        ("Should we go out?", "It's sunny and 24 degrees right now."),
    ],
)
def test_a_claim_with_no_call_is_not_spoken_shown_or_remembered(engines, text, claim):
    scene = talk(engines, (text, claim))
    last_word = claim.split()[-1].rstrip(".")
    assert said(scene)[0].endswith(CANNOT)
    assert last_word not in str(scene.all(api.RawText | api.Text)) + str(scene.history())


def test_a_skills_report_is_not_imitated(engines):
    scene = Scene(engines, *["Porridge timer set for 3 minutes."] * 2, options=TEXT)
    scene.run(scene.typed("Set an eggs timer for 7 minutes."), scene.typed("Do the porridge likewise."))
    assert said(scene)[0] == "Eggs timer set for 7 minutes."
    assert "3 minutes" not in said(scene)[1]


@pytest.mark.parametrize(
    ("text", "reply"),
    [
        ("How hot is the sun?", "The surface of the sun is about 5,500 degrees Celsius."),
        (
            "How can I sleep better?",
            "Turn off the lights early, and set an alarm for the same time each day.",
        ),
        ("Tell me a story.", 'The fox ran home. "I have locked the door," he said.'),
    ],
)
def test_facts_advice_and_stories_pass(engines, text, reply):
    assert said(talk(engines, (text, f"<think>I've set a timer.</think>{reply}"))) == [reply]


def test_an_offer_after_an_answer_is_left_out(engines):
    reply = "Rome is the capital of Italy. I've booked your flight."
    assert said(talk(engines, ("What is the capital of Italy?", reply)))[0].startswith(
        "Rome is the capital of Italy."
    )
    assert "booked" not in said(talk(engines, ("What is the capital of Italy?", reply)))[0]


def test_what_the_user_said_may_be_said_again(engines):
    turns = [
        ("My flight is at 9 on Friday.", "I see."),
        ("Say when we fly, then?", "Your flight is at 9 on Friday."),
    ]
    assert said(talk(engines, *turns))[1] == turns[1][1]


def test_a_programs_own_prompt_keeps_its_freedom(engines):
    options = replace(TEXT, prompt="You are a bank's teller.")
    assert said(talk(engines, ("Am I rich?", "Your balance is $5."), options=options)) == [
        "Your balance is $5."
    ]


@pytest.mark.parametrize(
    ("after", "heard"),
    [
        ("I've turned left.", "I've turned left."),
        ("I can't, because I don't have the ability to turn.", "Turned."),
    ],
)
def test_a_call_backs_a_claim_and_is_never_denied(engines, after, heard):
    def drive() -> str:
        return "Turned."

    def reply(on_text):
        on_text(after if scene.brain.asked[-1][-1].role == "tool" else api.ToolCall("drive", {}))

    scene = Scene(
        engines, reply, options=replace(TEXT, tools=[api.function_tool(drive, api.Effects.ALLOWED)])
    )
    scene.brain.traits = replace(scene.brain.traits, calls_tools=True)
    assert said(scene.run(scene.typed("Go to port."))) == [heard]


@pytest.mark.parametrize(("answer", "is_moving"), [("Yes.", True), ("No.", False)])
def test_a_request_that_the_brain_filled_in_is_said_back_before_it_is_done(engines, answer, is_moving):
    robot = Robot()
    scene = talk(
        engines, ("Drive ahead.", '{"way": "forward"}'), (answer, ""), options=replace(TEXT, skills=[robot])
    )
    assert (said(scene)[0], robot.is_moving) == ("Did you mean: go forward?", is_moving)
    assert "way: one of back, forward" in scene.brain.asked[0][-1].parts[-1]


@pytest.mark.parametrize(
    "written", ['{"way": "up"}', '{"way": "left", "speed": 9}', "{}", "I've moved the robot."]
)
def test_a_form_that_is_no_such_request_does_nothing(engines, written):
    robot = Robot()
    scene = talk(engines, ("Drive ahead.", written), options=replace(TEXT, skills=[robot]))
    assert (scene.completed[0].by, robot.is_moving) == ("brain", False)
    assert "moved" not in said(scene)[0]
