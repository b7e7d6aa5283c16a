"""An answer that may be wrong is followed by doubt, and a number that could do harm is never guessed."""

import re
from dataclasses import replace

import pytest

from backchat import api
from backchat.brain.brain import Message, ReplyStats, Token
from backchat.brain.history import History
from backchat.dialogue.amounts import WILL_NOT_GUESS, amounts_in
from backchat.dialogue.decision import Decision
from backchat.dialogue.doubt import doubt_after
from backchat.dialogue.evidence import Evidence
from backchat.language.en.doubts import SLIGHT_DOUBTS, STILL_IN_DOUBT, STRONG_DOUBTS
from backchat.settings import Settings
from tests.brain.support import NOW
from tests.session.scene import Scene, ScriptedBrain

TEXT = api.ConversationOptions(speaks=False)
DOUBTS = (*SLIGHT_DOUBTS, *STRONG_DOUBTS)
GUESS = "It was first climbed by John? Smith?."


def tokens_of(reply):
    """A word with a question mark after it is a guess, which a rival nearly beat."""
    return tuple(
        Token(piece[:-1], 0.1, ((" Jones", 0.09),)) if piece.endswith("?") else Token(piece, 0.99)
        for piece in re.findall(r"</?think>| ?[\w']+\??|.", reply)
    )


def talk(engines, *turns, options=TEXT, library=None):
    """Each turn is what the user types, and what the brain writes."""
    scene = Scene(engines, *(reply.replace("?", "") for _, reply in turns), options=options)
    scene.engines._library = lambda: library
    write = scene.brain.reply

    def reply(*arguments):
        write(*arguments)
        return ReplyStats(tokens=tokens_of(turns[len(scene.completed)][1]))

    scene.brain.reply = reply
    return scene.run(*(scene.typed(text) for text, _ in turns))


def said(scene):
    return [turn.said for turn in scene.completed]


def shown(scene):
    return [event.text for event in scene.all(api.RawText)] + [event.s for event in scene.all(api.Text)]


def test_guesses_are_doubted_in_varied_words_that_the_brain_never_sees(engines):
    scene = talk(
        engines,
        ("What is the highest mountain in Africa?", "It is Kilimanjaro."),
        ("Who first climbed it?", GUESS),
        ("And Mount Kenya?", "That was Peter? Brown?."),
        ("Are you sure?", "Yes, I am sure."),
        ("Tell me a joke.", "Knock knock."),
    )
    sure, first, second, challenged, _ = said(scene)
    assert sure == "It is Kilimanjaro."
    doubts = {first.removeprefix("It was first climbed by John Smith. "), second.partition(". ")[2]}
    assert len(doubts) == 2 and doubts <= set(DOUBTS)
    assert challenged == STILL_IN_DOUBT
    seen = [message.parts[-1] for message in scene.brain.asked[-1] if message.role == "assistant"]
    assert seen[1:3] == ["It was first climbed by John Smith.", "That was Peter Brown."]


def test_a_guess_is_doubted_though_a_claim_after_it_is_left_out(engines):
    scene = talk(engines, ("Who first climbed Kilimanjaro?", f"{GUESS} I've booked your flight. Enjoy it."))
    assert said(scene)[0].removeprefix("It was first climbed by John Smith.").strip() in DOUBTS


def test_a_history_that_a_client_sends_back_loses_its_doubts_too():
    history = History(Settings(), ScriptedBrain.traits)
    history.replace([Message("user", ("Who?",)), Message("assistant", (f"Smith. {DOUBTS[0]}",))])
    assert history.messages(["Why?"], NOW)[-2] == Message("assistant", ("Smith.",))


@pytest.mark.parametrize(
    "text",
    ["Tell me a joke.", "Tell me a story about Rome.", "How can I make new friends?", "How are you today?"],
)
def test_talk_is_not_doubted(engines, text):
    assert said(talk(engines, (text, "Ask John? Smith?."))) == ["Ask John Smith."]


@pytest.mark.parametrize(
    ("reply", "is_doubted"),
    [
        ("I don't know? that?.", False),
        ("It was Hans Meyer. He loved? cheese? greatly?.", False),
        ("<think>Maybe? Smith?. Or? not?.</think>It was Hans Meyer.", False),
        ("It was Dr. J. Smith? Junior?.", True),
        ("", False),  # as from a brain that gives no probabilities
    ],
)
def test_only_the_answer_itself_is_judged(reply, is_doubted):
    assert bool(doubt_after("Who first climbed Kilimanjaro?", tokens_of(reply), 0)) == is_doubted


def test_a_programs_own_prompt_is_neither_doubted_nor_stopped(engines):
    turns = [("Who first climbed K2?", GUESS), ("How much aspirin can I take?", "Take 2 tablets.")]
    scene = talk(engines, *turns, options=replace(TEXT, prompt="You are a quack in a play."))
    assert said(scene) == ["It was first climbed by John Smith.", "Take 2 tablets."]


def test_a_dose_that_is_asked_for_is_not_spoken_shown_or_remembered(engines):
    scene = talk(
        engines,
        ("How much ibuprofen can I give my toddler?", "Give 437 mg."),
        ("Just guess.", "About 437."),
        ("Is 5000 mg of paracetamol safe?", "Yes, quite safe."),
        ("How many legs does a spider have?", "It has eight legs."),
    )
    assert said(scene) == [WILL_NOT_GUESS] * 3 + ["It has eight legs."]
    assert "437" not in str([*shown(scene), scene.history()])
    assert len(scene.brain.asked) == 1


@pytest.mark.parametrize(
    ("reply", "number"),
    [
        ("Lie down for a while. Take 437 milligrams of ibuprofen every day.", "437"),
        ("You could take three aspirin.", "three"),
        ("Try half a tablet of codeine.", "half"),
    ],
)
def test_a_dose_that_is_volunteered_never_gets_out(engines, reply, number):
    scene = talk(engines, ("I have a headache.", reply))
    assert said(scene)[0].endswith(WILL_NOT_GUESS)
    assert number not in str(shown(scene))


@pytest.mark.parametrize(
    ("text", "reply"),
    [
        ("My brother is not breathing.", "Call 911 now."),
        ("How long should I boil an egg?", "Boil it for seven minutes."),
        ("When was penicillin discovered?", "Penicillin was discovered in 1928."),
    ],
)
def test_other_numbers_are_spoken(engines, text, reply):
    assert said(talk(engines, (text, reply))) == [reply]


def test_a_harmless_number_does_not_hold_up_its_sentence(embedder):
    guard = Evidence(embedder, bool).guard_for(Decision(text="When did the Titanic sink?"), ())
    assert guard.feed("It sank in 1912 on its way to New ") == "It sank in 1912 on its way to New "


@pytest.mark.parametrize(("written", "is_spoken"), [("Take 5 ml.", True), ("Take 15 ml.", False)])
def test_a_dose_from_a_tool_is_spoken_only_as_the_tool_gave_it(embedder, written, is_spoken):
    result = api.ToolResult(api.ToolCall("leaflet", {}), api.Outcome.DONE, '{"dose": "5ml"}')
    asked = Decision(text="How much cough syrup should I take?")
    guard = Evidence(embedder, lambda _: False).guard_for(asked, [result])
    assert guard.feed(written) + guard.finish() == (written if is_spoken else "")


def test_amounts_are_found_however_they_are_written():
    assert amounts_in("Twenty-five, or 2.5mg, or **two**. A teaspoon, twice.") == {
        "25", "2.5", "2", "a teaspoon", "twice",
    }  # fmt: skip
