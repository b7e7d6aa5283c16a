"""Every language that the home speaks can give its consent, and refuse it."""

import home_assistant_intents
import pytest

from backchat.language import CODES, language_for
from backchat.language.generic import answer_words
from backchat.language.words import words_of


def test_every_language_has_a_yes_and_a_no_that_are_never_confused():
    codes = {*CODES, *(code.partition("-")[0] for code in home_assistant_intents.get_languages())}
    for code in codes - {"de", "en", "es", "fr"}:
        language = language_for(code)
        yeses, noes, _ = ([words_of(each) for each in words.split(",")] for words in answer_words()[code])
        assert all(language.is_yes(yes) and not language.is_no(yes) for yes in yeses), code
        assert all(language.is_no(no) and not language.is_yes(no) for no in noes), code


@pytest.mark.parametrize(
    ("code", "text", "is_yes"),
    [
        ("it", "Sì, grazie.", True),
        ("it", "Sì, ma non ora.", False),
        ("nl", "Bedankt.", False),
        ("ru", "Да нет.", False),
        ("zh", "好的。", True),
        ("hi", "जी हाँ।", True),
        ("hi", "है", False),  # It differs from "yes" only in its vowel signs.
        ("th", "ไม่ใช่", False),
    ],
)
def test_only_a_plain_yes_is_consent(code, text, is_yes):
    assert language_for(code).is_yes(words_of(text)) is is_yes
