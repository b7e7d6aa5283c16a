"""The tiny profile, with its real weights."""

import pytest

from backchat.brain.small import Brevity, shunned
from backchat.settings import Settings
from backchat.settings.brain import Llm
from benchmarks.answers import SETS, converse
from tests.brain.support import assistant, opened, user

TINY = Settings(profile="tiny", llm=Llm(threads=1, predict_tokens=16))  # the subject shows by then


def test_twenty_everyday_questions_in_a_row_get_answers_on_the_subject():
    with opened(TINY) as brain:
        turns = list(converse(TINY, brain, SETS["tuning"]))
    faulty = [turn for turn in turns if turn[-1]]
    # Another processor rounds differently, and one other word changes every answer after it.
    assert len(turns) == 20 and len(faulty) <= 3, faulty


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("It is a good tea" + " is a good tea" * 9, "It is a good tea is a good tea is a good."),
        ("Hello! How are you? I am well.", "Hello! How are you?"),
        (
            "Dr. Lee met John F. Smith in the park at noon today. Then they left.",
            "Dr. Lee met John F. Smith in the park at noon today.",
        ),
        ("It is" + " big," * 40, "It is" + " big," * 27 + " big."),
    ],
)
def test_a_reply_ends_after_a_sentence_or_two(written, kept):
    pieces = []
    brevity = Brevity(pieces.append)
    for token in written.replace(" ", "| ").replace(",", "|,").split("|"):
        if not brevity.is_over:
            brevity.take(token)
    assert "".join(pieces) == kept


@pytest.mark.parametrize(
    ("said", "may_agree"),
    [
        ("Was Lincoln a president?", True),
        ("Has Mars got moons?", True),
        ("Audio transcript: The door is open.\nIs the door open?", True),
        ("Lock the door. Do it now.", False),
        ("Can you lock the door?", False),
    ],
)
def test_yes_may_answer_a_question_however_the_last_was_answered(said, may_agree):
    assert ("Yes" not in shunned([assistant("Yes, it is."), user(said)])) is may_agree
