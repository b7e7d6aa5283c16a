"""The wait that real sentences get from the real network."""

import pytest

from backchat.hearing.ending import EndingJudge
from backchat.turns.events import Transcribed, Understanding
from backchat.turns.patience import Patience
from backchat.turns.turn import PauseHinted, Turn


@pytest.fixture(scope="module")
def wait_ms(engines):
    judge = EndingJudge(engines.hearing.embedder)

    def wait_ms(text, policy=None, talked_ms=1500, paused_ms=0, **evidence):
        turn = Turn(0, talked_ms, 0, PauseHinted(), longest_pause_ms=paused_ms)
        heard = Transcribed(0, text, **{"text_odds": judge.log_odds(text)} | evidence)
        return (policy or Patience(250)).wait_ms(heard, turn)

    return wait_ms


@pytest.mark.parametrize(
    "text",
    [
        "Can you repeat that please?",
        "What do otters eat?",
        "How tall is Mount Everest?",
    ],
)
def test_a_whole_request_is_answered_at_once(wait_ms, text):
    assert wait_ms(text) <= 250


def test_a_request_that_ends_in_a_time_is_whole(wait_ms):
    assert wait_ms("Wake me at 7 a.m.", understanding=Understanding.WHOLE) <= 150
    assert wait_ms("Wake me at 7 a.m.") <= 600  # with no skill to vouch for it, a day may follow


def test_a_statement_is_given_time_for_an_afterthought(wait_ms):
    assert wait_ms("How tall is Mount Everest?") < wait_ms("I'd like to cancel my order.") <= 500


@pytest.mark.parametrize(
    "text",
    [
        "I would like the",
        "Tea and",
        "Book a table for.",
        "It is, um",
        "Hi,",
        "No,",
        "Hello, my name is Sam Reed.",
    ],
)
def test_an_opening_or_a_fragment_is_waited_for(wait_ms, text):
    assert wait_ms(text) >= 700


@pytest.mark.parametrize(
    "text",
    ["Hello?", "No, thank you", "Who wrote Hamlet", "What is the capital of Peru", "The dog is asleep."],
)
def test_a_whole_turn_waits_under_a_second_with_or_without_its_mark(wait_ms, text):
    assert wait_ms(text) < 900


def test_a_voice_that_stops_short_is_given_time_for_its_next_word(wait_ms):
    def waited_ms(cadence):
        return wait_ms("What day is it?", understanding=Understanding.WHOLE, cadence=cadence)

    assert waited_ms((150, 4.0)) <= 150
    assert waited_ms((20, 0.5)) >= 250  # longer than the gap before "today"


def test_a_doubtful_last_word_lengthens_the_wait(wait_ms):
    assert wait_ms("I went home.", last_log_prob=-2.0) > 1.5 * wait_ms("I went home.", last_log_prob=-0.1)


@pytest.mark.parametrize("text", ["No.", "No", "Yes, I can.", "The blue one."])
def test_a_short_answer_to_a_question_is_whole(wait_ms, text):
    assert wait_ms(text, talked_ms=500, after_question=True) <= 250


def test_what_a_skill_makes_of_the_words_counts(wait_ms):
    whole, none, part = (
        wait_ms("Set a timer.", understanding=each)
        for each in (Understanding.WHOLE, Understanding.NONE, Understanding.PART)
    )
    assert whole <= none < part


def test_being_cut_off_slows_doubtful_endings_for_a_while_and_clear_ones_little(wait_ms):
    policy, doubtful = Patience(250), "I went there last year."
    usual_ms = wait_ms(doubtful, policy)
    policy.unlearn()
    assert wait_ms(doubtful, policy) >= usual_ms + 300
    assert wait_ms("Can you repeat that please?", policy) <= 250
    for _ in range(8):
        policy.learn(None)
    assert wait_ms(doubtful, policy) <= usual_ms + 10


def test_a_pause_earlier_in_the_turn_buys_a_longer_one(wait_ms):
    assert wait_ms("I went there last year.", paused_ms=700) > wait_ms("I went there last year.") + 100


def test_a_monologue_is_answered_promptly_whatever_its_pauses(wait_ms):
    assert wait_ms("And that is the whole story.", talked_ms=20_000, paused_ms=1200) == 700


def test_the_one_dial_moves_every_wait(wait_ms):
    for text in ("How tall is Mount Everest?", "Tea and"):
        assert wait_ms(text, Patience(600)) == wait_ms(text) + 350


def test_without_the_network_the_marks_decide(wait_ms):
    waits = [
        wait_ms(text, text_odds=None) for text in ("Wie spät ist es?", "Ich möchte einen", "Ich möchte,")
    ]
    assert waits[0] <= 250 < waits[1] < waits[2]


@pytest.mark.parametrize("talked_ms", [200, 2500])  # the second with the wake phrase before it
def test_a_first_word_is_not_taken_for_the_whole_request(wait_ms, talked_ms):
    assert wait_ms("What?", talked_ms=talked_ms, understanding=Understanding.WHOLE) >= 350
