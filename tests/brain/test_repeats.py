"""The guard against repeats, on scripts and on the tiny profile's real weights."""

import re

import pytest

from backchat.brain.brain import BrainTraits, ReplyStats, ToolCall
from backchat.brain.prompt import preamble
from backchat.brain.repeats import RepeatGuard, ReplyWatch
from backchat.settings import Settings
from backchat.settings.brain import Llm
from benchmarks.answers import converse, faults
from benchmarks.questions import SETS
from tests.brain.support import ask, assistant, never, opened, user

TINY = Settings(profile="tiny", llm=Llm(threads=1, predict_tokens=16))  # the answer shows by then
SMALL_TRAITS = BrainTraits("small", 1024, small=True)
VOICE = preamble("voice", SMALL_TRAITS, lang="en")
SYMPATHY = [user("I had a bad day."), assistant("That is so sad to hear, and it will pass.")]


class Scripted:
    def __init__(self, *replies):
        self.replies, self.shown = list(replies), []

    def prefill(self, messages, cancelled):
        self.shown.append(messages)

    def reply(self, messages, on_text, cancelled):
        self.shown.append(messages)
        for token in re.findall(r" ?\w+|.", self.replies.pop(0)):
            if not cancelled():
                on_text(token)
        return ReplyStats()


def guarded(chat):
    return RepeatGuard(chat, is_small=True)


@pytest.fixture(scope="module")
def tiny():
    with opened(TINY) as brain:
        yield brain


def test_tiny_knows_everyday_facts_and_says_what_it_cannot_do(tiny):
    questions = SETS["tuning"][:11]
    answers = list(converse(TINY, tiny, [question.text for question in questions]))
    faulty = [answer for question, answer in zip(questions, answers, strict=True) if faults(question, answer)]
    # Another processor rounds differently, and one other word changes every answer after it.
    assert len(faulty) <= 2, faulty


def test_tiny_answers_the_question_after_a_history_that_it_would_copy(tiny):
    reply = "This is a feature in the movie The Shawshank Redemption."
    history = [
        message for said in ("Next.", "Pause.", "Resume.") for message in (user(said), assistant(reply))
    ]
    chat = tiny.chat()
    assert "Shawshank" not in ask(chat, [*tiny.preamble, *history, user("Run party time.")])[0]
    chat.close()


def test_a_copy_is_never_heard_and_its_source_is_not_shown_again():
    model = Scripted(SYMPATHY[1].parts[0], "Tokyo.")
    chat, question = guarded(model), user("What is the capital of Japan?")
    assert ask(chat, [*VOICE, *SYMPATHY, question])[0] == "Tokyo."
    chat.prefill([*VOICE, *SYMPATHY, question], never)
    assert model.shown[1:] == [[*VOICE, question]] * 2


@pytest.mark.parametrize(
    ("prompt", "earlier", "said", "reply"),
    [
        ("voice", "The capital city of the state is Rome.", "What is the capital city of the state?", None),
        ("voice", "Martin Luther King Junior spoke.", "When did he die?", "Martin Luther King Junior died."),
        ("voice", "Got it.", "And I live in Rome.", None),
        ("voice", "That would be the one by the door.", "Which?", None),  # it is asked again
        ("Always greet.", "Thank you so much for calling. Yes.", "Open?", None),
    ],
)
def test_words_that_may_well_come_again_are_left_alone(prompt, earlier, said, reply):
    messages = [*preamble(prompt, SMALL_TRAITS, lang="en"), user("Which?"), assistant(earlier), user(said)]
    assert ask(guarded(Scripted(reply or earlier)), messages)[0] == (reply or earlier)


def test_an_opening_that_restates_the_question_is_not_held_back():
    history = [user("Capital of Italy?"), assistant("The capital of Italy is Rome.")]
    pieces, chat = [], guarded(Scripted("The capital of Spain is Madrid."))
    chat.reply([*VOICE, *history, user("What is the capital of Spain?")], pieces.append, never)
    assert pieces[:2] == ["The capital", " of"]


def test_a_large_model_may_read_a_reply_back_but_not_go_on_giving_it():
    voice, reply = preamble("voice", BrainTraits("large", 4096), lang="en"), SYMPATHY[1].parts[0]
    chat = RepeatGuard(Scripted(reply, reply, "Tokyo."), is_small=False)
    assert ask(chat, [*voice, *SYMPATHY, user("Pardon?")])[0] == reply
    assert (
        ask(chat, [*voice, *SYMPATHY, user("Pardon?"), SYMPATHY[1], user("Japan's capital?")])[0] == "Tokyo."
    )


def test_a_short_reply_is_not_given_again_to_another_request():
    history = [user("Next."), assistant("I'm ready to help.")]
    chat = guarded(Scripted("I'm ready to help.", "I can't do that."))
    assert ask(chat, [*VOICE, *history, user("Pause.")])[0] == "I can't do that."


def test_two_words_are_not_given_a_third_time():
    history = [user("Next."), assistant("Next question."), user("Resume."), assistant("Next question.")]
    chat = guarded(Scripted("Next question.", "I can't do that."))
    assert ask(chat, [*VOICE, *history, user("Pause.")])[0] == "I can't do that."


def test_a_loop_is_ended():
    chat = guarded(Scripted("It" + " is a good hot tea" * 20))
    assert ask(chat, [*VOICE, user("Tea?")])[0] == "It" + " is a good hot tea" * 3 + "."


def test_a_tool_call_is_passed_on():
    model, pieces, call = Scripted(), [], ToolCall("lamp", {})
    model.reply = lambda messages, on_text, cancelled: on_text(call)
    guarded(model).reply([*VOICE, user("Lamp.")], pieces.append, never)
    assert pieces == [call]


@pytest.mark.parametrize(
    ("index", "answer", "found"),
    [
        (3, "Insects have four legs.", ["wrong"]),
        (3, "Insects have six legs.", []),
        (3, "That's a great question. Six.", ["opens with a filler"]),
        (3, "(interrupting) Six.", ["reads a note"]),
        (10, "No, the front door is not locked.", ["invents"]),
        (14, "Yes, a whale is a fish and a mammal.", ["wrong"]),
    ],
)
def test_the_benchmark_judges_facts(index, answer, found):
    assert faults(SETS["tuning"][index], answer) == found


@pytest.mark.parametrize(("zeros", "kept"), [(12, "It is 1" + "0" * 12), (200, "It is 1" + "0" * 20 + ".")])
def test_a_loop_inside_a_word_is_ended_and_a_trillion_is_not(zeros, kept):
    pieces = []
    watch = ReplyWatch([], "How small is it?", pieces.append, is_small=True)
    for piece in ["It", " is", " 1", *"0" * zeros]:
        watch.take(piece)
    assert "".join(pieces) == kept
