"""Spelling, a coin, dice and random numbers."""

import re
from collections import Counter

import pytest

from backchat.skills.words import chance


@pytest.mark.parametrize(
    ("text", "reply"),
    [
        ("How do you spell necessary?", "Necessary is spelled N-E-C-E-S-S-A-R-Y."),
        ("How is forty spelled?", "Forty is spelled F-O-R-T-Y."),
        ("Spell 40.", "Forty is spelled F-O-R-T-Y."),
        ("Can you spell the word that for me?", "That is spelled T-H-A-T."),
        ("Spell timer.", "Timer is spelled T-I-M-E-R."),
        ("Spell flour, as in baking.", "Flour is spelled F-L-O-U-R."),
        ("Spell ice cream.", "Ice cream is spelled I-C-E, space, C-R-E-A-M."),
        ("Spell cat backwards.", "Cat backwards is T-A-C."),
        ("How many letters are in rhythm?", "Rhythm has 6 letters."),
        ("How many R's are in strawberry?", "Strawberry has the letter R 3 times."),
        ("Roll 100 dice.", "I can do from 1 to 10 at a time."),
        ("Spell that.", "Which word?"),
        ("I can't spell well.", None),
        ("How do you spell cat in French?", None),
        ("How many letters are in the alphabet?", None),
        ("What are the odds of flipping a coin twice and getting heads?", None),
        ("How do I dice an onion?", None),
    ],
)
def test_the_answer(house, text, reply):
    assert house.say(text) == reply


@pytest.mark.parametrize(
    ("first", "told", "then", "reply"),
    [
        ("Spell cat.", "", "Again.", "Cat is spelled C-A-T."),
        ("Spell cat.", "", "And mouse?", "Mouse is spelled M-O-U-S-E."),
        ("Spell cat.", "", "How many letters is that?", "Cat has 3 letters."),
        ("Spell mess.", "", "How many S's?", "Mess has the letter S twice."),
        (
            "Who directed it?",
            "Ang Lee did.",
            "How do you spell his name?",
            "Ang lee is spelled A-N-G, space, L-E-E.",
        ),
        ("Spell cat.", "", "Lovely.", None),
        ("Spell that.", "", "Friday.", "Friday is spelled F-R-I-D-A-Y."),
        (
            "What's the capital of Peru?",
            "The capital of Peru is Lima.",
            "Spell that.",
            "Lima is spelled L-I-M-A.",
        ),
        ("What's a baby goat?", "It is called a kid.", "How's that spelled?", "Kid is spelled K-I-D."),
        ("What does wry mean?", "It means dryly funny.", "How do you spell it?", "Wry is spelled W-R-Y."),
    ],
)
def test_a_follow_up(house, first, told, then, reply):
    house.say(first, brain=told)
    assert house.say(then) == reply


@pytest.mark.parametrize(
    ("text", "results"),
    [
        ("Flip a coin.", {"heads", "tails"}),
        ("Roll a die.", set("123456")),
        ("Roll a four-sided die.", set("1234")),
        ("Pick a number between 7 and 9.", set("789")),
    ],
)
def test_every_result_comes_up_about_as_often(house, text, results):
    house.say(text)
    [(name, arguments)] = house.calls
    draws = 3000
    counts = Counter(house.tools[name].run(arguments).split()[-1].rstrip(".") for _ in range(draws))
    assert set(counts) == results
    # That is over seven standard deviations, so a fair draw never fails.
    assert all(abs(count - draws / len(results)) < 200 for count in counts.values())


@pytest.fixture
def draws(monkeypatch):
    """Those made so far. They count up, so that each can be told from the last."""
    made = []

    def counting(limit):
        made.append(len(made) % limit)
        return made[-1]

    monkeypatch.setattr(chance.secrets, "randbelow", counting)
    return made


def test_the_coin_is_tossed_once_however_often_it_is_planned(house, draws):
    for _ in range(3):
        house.dialogue.decide("Flip a coin.")
    assert draws == []
    assert house.say("Flip a coin.", rivals=["Flip the coin."]) == "It's heads."
    assert (house.say("Say that again."), len(draws)) == ("It's heads.", 1)


@pytest.mark.parametrize(
    "text", ["Again.", "Do it again.", "One more time.", "Another one.", "Flip it again."]
)
def test_again_is_a_new_toss(house, draws, text):
    assert (house.say("Flip a coin."), house.say(text)) == ("It's heads.", "It's tails.")


def test_again_repeats_no_other_action(house):
    house.say("Set a timer for 5 minutes.")
    house.say("Again.")
    assert len(house.timers()) == 1


def test_the_roll_that_was_spoken_is_the_subject(house):
    total = int(re.search(r"makes (\d+)", house.say("Roll two dice."))[1])
    assert house.say("Double that.") == f"2 times {total} is {2 * total}."


def test_a_word_to_spell_is_no_subject_for_other_skills(house):
    house.say("Set a timer for 8 minutes.")
    house.say("Who wrote Hamlet?", brain="It was written by William Shakespeare.")
    house.say("Cancel it.")
    assert house.timers() == {}
