"""Sounds over a reply, as scripts."""

import pytest

from backchat.turns import commands as c
from backchat.turns.events import Clarity
from backchat.turns.phases import Phase
from tests.turns.talk import Talk


def test_agreement_is_not_cut_short_at_its_first_word():
    talk = Talk().replying().say("Got", 200).wait(80).say("Got it.", 150).wait(400)
    assert talk.phase is Phase.REPLYING and not talk.all(c.Cut)


def test_a_guessed_stop_cuts_only_once_nothing_has_followed():
    talk = Talk().replying().say("Stop.", 250, clarity=Clarity.DOUBTFUL).wait(80)
    assert not talk.all(c.Cut)
    assert talk.wait(100).all(c.Cut) == [c.Cut(c.Keep.HEARD)]


@pytest.mark.parametrize(
    ("lasts_ms", "over_question", "cuts"), [(600, True, True), (200, True, False), (600, False, False)]
)
def test_the_questions_own_words_are_an_answer_if_they_outlast_its_echo(lasts_ms, over_question, cuts):
    talk = (
        Talk().replying().say("The blue one.", lasts_ms, echoed=True, over_question=over_question).wait(300)
    )
    assert bool(talk.all(c.Cut)) is cuts
