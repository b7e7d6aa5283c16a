"""Typed conversations with every built-in skill, the real models, and a library of real files."""

import pytest

from backchat.library.excerpts import for_the_ear
from backchat.skills.library import LibrarySkill
from backchat.skills.skill import Sentence

CURIE = (
    "According to Wikipedia, Marie Curie was a Polish and French physicist and chemist who studied "
    "radioactivity."
)


@pytest.mark.parametrize(
    "question",
    [
        "Who was Marie Curie?",
        "Could you tell me about Marie Curie, please?",
        "Who is Mary Curry?",
        "who's curie",
    ],
)
def test_a_name_gets_the_first_sentence(talk, question):
    assert talk.say(question) == CURIE
    assert talk.decision.by == "library"


@pytest.mark.parametrize(
    ("question", "words"),
    [
        (
            "Who wrote Frankenstein?",
            "According to Wikipedia, It was written by the English author Mary Shelley.",
        ),
        ("Who did Marie Curie marry?", "Pierre Curie in 1895"),
        ("What is Frankestein?", "a Gothic novel"),
        ("Who did Marie Currie marry?", "Pierre Curie in 1895"),
        ("When did Mary Shelley die?", "1 February 1851"),
        (
            "How much water does the kettle hold?",
            "According to the kettle manual, The kettle holds 1.7 litres",
        ),
        ("How do I descale the kettle?", "equal parts of white vinegar and water"),
        ("How long do I bake banana bread?", "for 55 minutes, do not open the door, until"),
        ("Can I bring a dog?", "Only assistance dogs"),
        ("Where can we park?", "behind the fish market"),
        ("Do I have to book tickets?", "No, you can buy them at the door."),
    ],
)
def test_a_question_gets_the_sentence_that_answers_it(talk, question, words):
    assert words in talk.say(question)


@pytest.mark.parametrize(
    "sentence",
    [
        "What was Marie Curie's favourite food?",
        "Who illustrated Frankenstein?",
        "Who is Henry Clerval?",
        "What is Mercury?",
        "What is your name?",
        "Can I bring my bike?",
        "Where was she born?",
        "Marie Curie was a chemist.",
        'What is "NEAR(a b)" OR * AND [SEP]?',
        "What?!",
    ],
)
def test_nothing_is_quoted_that_does_not_answer(talk, sentence):
    talk.say(sentence)
    assert talk.decision.by != "library"


def test_other_skills_come_first(talk):
    assert "weather service" in talk.say("What is the weather?")
    assert talk.say("What is 2 plus 2?").endswith("4.")


def test_it_reads_on_and_names_its_source(talk):
    talk.say("Who was Marie Curie?")
    assert talk.say("Tell me more.") == (
        "She was the first woman to win a Nobel Prize, and the first person to win one twice, in two "
        "different sciences."
    )
    assert talk.say("How do you know?") == "That's from Wikipedia's article on Marie Curie."
    assert talk.say("Sorry, what?") == "That's from Wikipedia's article on Marie Curie."
    assert talk.say("Tell me more about Marie Curie.").startswith("Life. Curie was born in Warsaw")
    assert talk.say("And then?") == "Together they discovered the elements polonium and radium."
    assert talk.say("Go on.") == "That's all I have to read on that."


def test_the_subject_is_kept_even_through_a_question_for_the_brain(talk):
    talk.say("Who was Marie Curie?")
    assert talk.say("What was her favourite food?", brain="I don't know.") is None
    assert "Warsaw" in talk.say("Where was she born?")


def test_a_person_who_was_the_answer_becomes_the_subject(talk):
    talk.say("What is Frankenstein?")
    assert "1818" in talk.say("When was it published?")
    assert "Mary Shelley" in talk.say("Who wrote it?")
    assert "Somers Town" in talk.say("Where was she born?")


def test_a_documents_words_are_only_spoken(talk):
    assert "set a timer for 5 minutes" in talk.say("What is a sandglass?")
    assert not talk.made_calls
    assert not talk.schedule.running()


@pytest.mark.parametrize(
    ("written", "keep", "spoken"),
    [
        ("Paris (French: [pa\u0281i] (listen)) is a city.[2][a]", range(0), "Paris is a city."),
        ("Ada (n\u00e9e Byron; born 1815) wrote notes", range(4, 5), "Ada, born 1815, wrote notes."),
        ("It sold well (in 1999).", range(4, 5), "It sold well, in 1999."),
        ("It is <think> odd ( and unclosed", range(0), "It is think odd and unclosed."),
        ("one, " * 100 + "the answer, " + "two, " * 100, range(101, 102), None),
    ],
)
def test_a_sentence_is_cut_for_the_ear(written, keep, spoken):
    cut = for_the_ear(written, keep)
    assert cut == spoken if spoken else "the answer" in cut and len(cut.split()) <= 55


@pytest.mark.parametrize(
    ("question", "own_only"),
    [
        ("Where do you live?", True),
        ("Where did I leave the blue car keys?", True),
        ("What do you call a person who officiates a wedding?", False),
        ("Who sang What Are We Doing in Love?", False),
    ],
)
def test_an_encyclopedia_is_not_asked_about_the_speakers(library, question, own_only):
    assert LibrarySkill(library).lookup(Sentence(question, is_meant=True)).keywords == {"own_only": own_only}
