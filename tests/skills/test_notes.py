from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backchat.household.records import Records
from backchat.skills.notes.requests import corrected, read_mention, read_request
from tests.skills.household import Household

KEY = "Remember that the spare key is under the blue pot."
BLUE_POT = "the spare key is under the blue pot"


@pytest.fixture
def records(tmp_path):
    with closing(Records(tmp_path)) as opened:
        yield opened


@pytest.fixture
def house(embedder, records):
    return Household(embedder, records=records)


def stored(records):
    return [note.text for note in records.notes.contents.notes]


@pytest.mark.parametrize(
    ("turns", "notes"),
    [
        ("Could you remember that Sam left a parcel for me?", "Sam left a parcel for me"),
        ("Make a note: the WiFi password is Tulip-42.", "the WiFi password is Tulip-42"),
        (
            "Remember that the pasta timer should be 9 minutes and turn off the hob.",
            "the pasta timer should be 9 minutes and turn off the hob",
        ),
        ("Take a note. / The boiler man is called Ade.", "The boiler man is called Ade"),
        ("My locker is 12, remember that.", "My locker is 12"),
        (f"{KEY} / {KEY}", BLUE_POT),
        (f"{KEY} / Never mind.", ""),
        (f"{KEY} / And that the gate code is 12.", f"{BLUE_POT}|the gate code is 12"),
        (f"{KEY} / No, the red pot.", "the spare key is under the red pot"),
        (f"{KEY} / Actually it's in the shed.", "the spare key is in the shed"),
        (f"{KEY} / No, the red pot. / Undo that.", BLUE_POT),
        (f"{KEY} / Actually, remember that Sam likes tea.", f"{BLUE_POT}|Sam likes tea"),
        ("Remember I parked on level 3. / Sorry, 4.", "I parked on level 4"),
        (f"{KEY} / What time is it? / The spare key is now in the shed.", BLUE_POT),
        (
            f"{KEY} / What time is it? / The spare key is now in the shed. / Yes.",
            "The spare key is now in the shed",
        ),
        (f"{KEY} / Change the note about the key to say it's in the car.", "the spare key is in the car"),
        (f"{KEY} / Forget about the spare key.", ""),
        (f"{KEY} / Forget what I told you about the key. / Undo.", BLUE_POT),
        (f"{KEY} / Where's the spare key? / Delete it.", ""),
        (f"{KEY} / Remember the car key is bent. / Forget the note about the key. / The car one.", BLUE_POT),
        (f"{KEY} / Delete all my notes.", BLUE_POT),
        (f"{KEY} / Delete all my notes. / Yes.", ""),
        (f"{KEY} / No, that's all. / And I'm tired. / Forget the timer.", BLUE_POT),
        ("My name is Priya. / I'm allergic to nuts. / Remember when we met? / Remember the Alamo.", ""),
        ("Remember the front door sticks in winter.", "the front door sticks in winter"),
        ("Remember that Mum likes tulips. / No, she likes roses. / Yes.", "Mum likes roses"),
        (f"{KEY} / I moved the spare key to the shed. / Yes.", "I moved the spare key to the shed"),
        (f"{KEY} / Where's the key? / It's in the car now. / Yes.", "the spare key is in the car now"),
        ("Remember to call Mum at five.", ""),
    ],
)
def test_conversations(house, records, turns, notes):
    replies = [house.say(turn) for turn in turns.split(" / ")]
    assert "|".join(stored(records)) == notes, replies


@pytest.fixture
def informed(house):
    for note in (BLUE_POT, "Emma is allergic to peanuts", "Sam's birthday is May 9th", "my timer is broken"):
        house.say(f"Remember that {note}.")
    house.wait(3 * 86400)
    return house


@pytest.mark.parametrize(
    ("question", "note"),
    [
        ("Where's the spare key?", BLUE_POT),
        ("Do you remember where I hid the extra key?", BLUE_POT),
        ("What did I tell you about the key?", BLUE_POT),
        ("When is Sam's birthday?", "Sam's birthday is May 9th"),
        ("What's Emma's allergy?", "Emma is allergic to peanuts"),
    ],
)
def test_a_note_is_quoted(informed, question, note):
    assert informed.say(question) == f'You told me: "{note}."'


@pytest.mark.parametrize(
    "question",
    [
        "When is Tom's birthday?",
        "What am I allergic to?",
        "Are peanuts nuts?",
        "What's the capital of Peru?",
        "Where are my glasses?",
        "How long is left on my timer?",
    ],
)
def test_a_question_that_no_note_answers_goes_on(informed, question):
    informed.say(question)
    assert informed.by != "notes"


def test_the_newer_of_two_notes_on_a_subject_comes_first(informed):
    informed.say("Remember that the spare key is in the shed.")
    assert informed.say("Where's the spare key?") == (
        f'You told me today: "the spare key is in the shed." Before that: "{BLUE_POT}."'
    )


@pytest.mark.parametrize(
    ("note", "question"),
    [("my name is Priya", "What's my name?"), ("I parked on level 3", "Where did I park?")],
)
def test_a_short_question_finds_its_note(house, note, question):
    house.say(f"Remember {note}.")
    assert note in house.say(question)


def test_all_notes_are_read(house):
    assert house.say("What do you remember?") == "I have no notes."
    house.say(KEY)
    house.say("Note that Sam likes tea.")
    assert house.say("What do you remember?") == f'I have 2 notes: "Sam likes tea." "{BLUE_POT}."'


def test_a_note_is_found_after_a_restart(house, embedder, tmp_path):
    house.say(KEY)
    assert (tmp_path / "notes.json").stat().st_mode & 0o077 == 0
    with closing(Records(tmp_path)) as later:
        assert BLUE_POT in Household(embedder, records=later).say("Where is the spare key?")


def test_a_reply_is_ready_before_the_note_is_kept(house, records):
    assert house.dialogue.decide(KEY).say == f'Noted: "{BLUE_POT}."'
    assert not stored(records)


def test_a_caller_with_no_store_is_told(embedder):
    assert Household(embedder, is_trusted=False).say(KEY).endswith("only until this conversation ends.")


WORDS = "remember that forget note the my about is it's to change what I said , : “ ” 3 now"
SENTENCES = st.lists(st.sampled_from(WORDS.split()) | st.text(max_size=4), max_size=9).map(" ".join)


@given(SENTENCES)
def test_only_words_that_were_said_are_kept(text):
    request = read_request(text) or read_mention(text)
    if request and request.verb == "keep":
        assert set(request.text) <= {*text, " ", "'"}
    if text.split():
        assert corrected(BLUE_POT, text) != ""
