"""`--llm-url unix:PATH`, against a stand-in that fails the test at any breach of the protocol."""

import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backchat.brain.history import History
from backchat.errors import BackchatError
from backchat.settings import Settings
from tests.brain.strict_runner import AWAIT_BARGE, DIE, StrictRunner
from tests.brain.support import (
    CONTROL_TEXTS,
    NOW,
    SYSTEM,
    ask,
    assistant,
    never,
    opened,
    picture,
    speech,
    stuck_conversation,
    user,
)

EARLIER = [SYSTEM, user("Hello"), assistant("Hi there.")]
DICTATION = " ".join(f"word{index}" for index in range(50))


@pytest.fixture
def runner():
    # A socket's path is limited to about a hundred bytes, which pytest's folders can exceed.
    with tempfile.TemporaryDirectory() as folder, StrictRunner(Path(folder, "runner.sock")) as runner:
        yield runner


@pytest.fixture
def brain(runner):
    with opened(url=f"unix:{runner.path}") as brain:
        yield brain


@pytest.fixture
def chat(brain):
    with closing(brain.chat()) as chat:
        yield chat


def text_of(turn):
    return "".join(content for kind, content in turn if kind in ("T", "line"))


def test_it_gets_no_speculation(brain):
    assert not brain.traits.cancels_cheaply


def test_a_short_turn_waits_for_its_final_words(runner, chat):
    ask(chat, EARLIER[:2])
    for words in ("Go to the beech", "Go to the beech and", "Go to the beech and then"):
        chat.prefill([*EARLIER, user(words)], never)
    assert ask(chat, [*EARLIER, user("Go to the beach and then home")])[0] == "Hi there."
    ((first, second),) = runner.conversations
    assert (text_of(first), text_of(second)) == ("Be brief.\n\n Hello", "Go to the beach and then home")


def test_a_long_turn_goes_ahead_as_far_as_two_prefills_agree(runner, chat):
    for words in (f"{DICTATION} to the beech and", f"{DICTATION} to the beach and then"):
        chat.prefill([user(words)], never)
    ask(chat, [user(f"{DICTATION} to the beach and then home")])
    assert runner.conversations == [
        [[("T", f"{DICTATION} to the"), ("T", " beach and then"), ("line", " home")]]
    ]


def test_words_that_were_revised_after_they_went_are_said_again_from_there(runner, chat):
    for words in (f"{DICTATION} beech and", f"{DICTATION} beech and then"):
        chat.prefill([user(words)], never)
    ask(chat, [user(f"{DICTATION} beach and then home")])
    assert text_of(runner.conversations[0][0]) == f"{DICTATION} beech and beach and then home"


def test_the_system_prompt_goes_ahead_and_a_clock_that_may_grow_stale_does_not(runner, brain, chat):
    history, later = History(Settings(), brain.traits), NOW.replace(hour=17)
    for _ in range(2):
        chat.prefill(history.messages([], NOW), never)
    ask(chat, history.messages(["One two"], later))
    (_, prompt), *rest = runner.conversations[0][0]
    assert "You are a voice assistant" in prompt and "PM" not in prompt
    assert text_of(rest) == " (Tuesday, March 9, 2027, 5:10 PM)\nOne two"


def test_a_conversations_history_reaches_it_once(runner, brain, chat):
    history = History(Settings(), brain.traits)
    for said in ("One two", "Three four"):
        history.tidy(NOW)
        chat.prefill(history.messages([], NOW), never)
        chat.prefill(history.messages([said], NOW), never)
        history.record([said], ask(chat, history.messages([said], NOW))[0], truncated=False)
    first, second = map(text_of, runner.conversations[0])
    assert first.count("You are a voice assistant") == 1
    assert first.endswith("3:10 PM)\nOne two")
    assert second == "Three four"


def test_sounds_and_pictures_go_as_frames(runner, chat):
    piece = speech(3.01)
    chat.prefill([user(piece)], never)
    ask(chat, [user(piece, speech(0), " 00:01 ", picture())])
    assert runner.conversations == [
        [[("A", 76 * 640), ("A", 5 * 640), ("T", " 00:01 "), ("I", (144, 96)), ("line", "")]]
    ]


def test_a_turn_may_have_any_number_of_frames(runner, chat):
    ask(chat, [user(*[picture(48, 48)] * 300)])
    assert len(runner.conversations[0][0]) == 301


def test_a_reply_that_keeps_coming_is_asked_for_again(runner, brain, chat):
    runner.script += [[b"That is so sad to hear.", AWAIT_BARGE], [b"Tokyo."]]
    assert ask(chat, stuck_conversation(brain.traits))[0] == "Tokyo."


def test_a_cut_sends_the_barge_byte_and_the_rest_is_never_heard(runner, chat):
    runner.script.append([b"One,", AWAIT_BARGE])
    assert ask(chat, EARLIER[:2], stop_after=1)[0] == "One,"
    assert ask(chat, [*EARLIER, user("Go on")])[0] == "Hi there."
    assert (runner.barges, len(runner.conversations)) == (1, 1)


def test_the_raw_stream_arrives_whole_however_it_is_split(runner, chat):
    fragments = st.sampled_from(
        ["<|channel>", "<turn", "<", "|", "É", "😀", " 3", " [S", "<0x", " "]
    ) | st.text("abc\n")

    @given(st.lists(fragments).map("".join), st.integers(1, 9))
    def check(reply, size):
        data = reply.encode()
        runner.script.append([data[at : at + size] for at in range(0, len(data), size)])
        assert ask(chat, [*EARLIER, user("Go")])[0] == reply

    check()


def test_no_text_becomes_a_control_token_a_frame_a_barge_or_a_second_turn(runner, chat):
    said = "".join(CONTROL_TEXTS) + " a\x01T\x02\nb\nc\r\nd"
    for count in range(len(said)):
        chat.prefill([user(*said[:count])], never)
    ask(chat, [user(*said)])
    ((turn,),) = runner.conversations
    assert not [token for token in CONTROL_TEXTS if token in text_of(turn)]


def test_a_forgotten_conversation_starts_a_new_connection(runner, chat):
    ask(chat, EARLIER[:2])
    ask(chat, [SYSTEM, user("Again")])
    assert [text_of(turn) for (turn,) in runner.conversations] == [
        "Be brief.\n\n Hello",
        "Be brief.\n\n Again",
    ]


def test_its_death_is_one_line_and_the_next_turn_works(runner, chat):
    runner.script.append([b"Half", DIE])
    with pytest.raises(BackchatError, match="hung up in the middle of a reply"):
        ask(chat, EARLIER[:2])
    assert ask(chat, [*EARLIER, user("Again")])[0] == "Hi there."
    assert text_of(runner.conversations[1][0]) == "Be brief.\n\n Again"


def test_a_missing_socket_is_named(tmp_path):
    with pytest.raises(BackchatError, match="start the runner first"):
        opened(url=f"unix:{tmp_path}/none.sock")


@pytest.mark.parametrize("said", ["word " * 3000 + "end", "語" * 3000, " " * 5000 + "end"])
def test_a_long_text_goes_in_frames_that_it_takes(runner, chat, said):
    ask(chat, [user(said)])
    assert text_of(runner.conversations[0][0]) == said


def test_a_long_sound_goes_in_frames_that_it_takes(runner, chat):
    ask(chat, [user(speech(60.5))])
    *sounds, _ = runner.conversations[0][0]
    assert len(sounds) == 3
    assert sum(samples for _, samples in sounds) == pytest.approx(60.5 * 16000, abs=3 * 640)


@pytest.mark.parametrize("end", [b"<eos>", b" [SERVE_GEN cap]<turn|>"])
def test_each_end_of_a_reply_ends_it_and_is_not_said(runner, chat, end):
    runner.end = end
    for _ in range(2):
        text, stats = ask(chat, [*EARLIER, user("Go")])
        assert (text, stats.hit_limit) == ("Hi there.", b"cap" in end)


def test_bytes_outside_its_vocabulary_become_their_character(runner, chat):
    runner.script.append([bytes([byte]) for byte in b"A<0xE2><0x80><0x94>B<0xE2>"])
    assert ask(chat, [user("Go")])[0] == "A\u2014B\ufffd"
    assert ask(chat, [*EARLIER, user("Go")])[0] == "Hi there."


def test_hanging_up_at_a_picture_names_what_it_needs(runner, chat):
    runner.takes_media = False
    with pytest.raises(BackchatError, match="need its -mm"):
        ask(chat, [user(picture(), "What is this?")])


def test_a_second_conversation_is_told_why_it_must_wait(brain, chat, monkeypatch):
    monkeypatch.setattr("backchat.brain.runner._HANDOVER_S", 0)
    ask(chat, EARLIER[:2])
    with closing(brain.chat()) as second:
        with pytest.raises(BackchatError, match="one conversation at a time"):
            ask(second, EARLIER[:2])
        chat.close()
        assert ask(second, EARLIER[:2])[0] == "Hi there."
