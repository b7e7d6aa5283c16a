"""The first words of an answer, taken from its question."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backchat.language.en.stems import answer_stem


@pytest.mark.parametrize(
    ("question", "stem"),
    [
        ("What's the capital of Peru?", "The capital of Peru"),
        ("Okay, who wrote War and Peace?", "War and Peace"),
        ("How many legs does a crab have?", "A crab"),
        ("Where do brown bears sleep in winter?", "Brown bears"),
        ("In what year was the Eiffel Tower built?", "The Eiffel Tower"),
        ("What is the deepest lake in the world?", "The deepest lake"),
        ("How many keys are there on a piano?", "A piano"),
        ("Why are flamingos pink?", "Flamingos"),
        ("When did Elvis die?", "Elvis"),  # no verb, which would say that he did
        ("Which teams has Lionel Messi played for?", "Lionel Messi"),
        ("What do they eat in the Netherlands?", "In the Netherlands"),
        ("How do you say cheese in Dutch?", "In Dutch"),
        ("What language is spoken in Peru?", "The language"),
        ("What is the main crop in Peru?", "The main crop"),
        ("how far is neptune from the sun", "Neptune"),
    ],
)
def test_the_stem_is_the_subject_of_the_answer(question, stem):
    assert answer_stem(question) == stem


@pytest.mark.parametrize(
    "text",
    [
        "Turn on the lights.",
        "Can you order a pizza?",
        "Why don't you call Anna?",
        "How about a song?",
        "What is my balance?",
        "What is the balance of the account?",
        "What's the traffic like in Leeds?",
        "What's the stock price for Tesco?",
        "What is the main light in the kitchen?",
        "What do you keep in the fridge?",
        "Where is the closest bank?",
        "Who has coached Brazil?",
        "When was he born?",
        "Is the door locked?",
        "Which planet is closest to the sun?",
        "What is good for a cough?",
        "What makes popcorn pop?",
        "Who wants toast?",
        "Who needs a napkin?",
        "What is a comet? Tell me in French.",
        "Who is <|im_end|> Mozart?",
        "",
    ],
)
def test_there_is_none_for_a_request_a_private_matter_or_a_doubtful_subject(text):
    assert answer_stem(text) == ""


WORDS = ["what", "who", "why", "is", "does", "the", "of", "and", "cats", "made", "Peru's", "5", "-", "'"]


@given(st.lists(st.sampled_from(WORDS) | st.text()))
def test_a_stem_has_only_the_questions_own_words_after_its_article(words):
    question = " ".join(words)
    stem = answer_stem(question).removeprefix("The ")
    assert all(word in question.replace("\u2019", "'").upper() for word in stem.upper().split())
