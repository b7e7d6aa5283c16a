from dataclasses import replace
from datetime import timedelta

import pytest

from backchat.brain.brain import BrainTraits, Message, Outcome, Speech, ToolCall, ToolResult, ToolSchema
from backchat.brain.budget import MESSAGE_TOKENS, estimate_tokens
from backchat.brain.history import History
from backchat.brain.parts import safe_parts
from backchat.errors import BackchatError
from backchat.settings import Settings
from backchat.settings.brain import Llm, Sys
from tests.brain.support import NOW, ask, never, opened, speech

TRAITS = BrainTraits("test", 1024)
CLOCK = "(Tuesday, March 9, 2027, 3:10 PM)\n"
MINUTE = timedelta(minutes=1)
LAMP_CALL = ToolCall("lamp.on", {}, "1")
LAMP_STEPS = [
    Message("assistant", (LAMP_CALL,)),
    Message("tool", (ToolResult(LAMP_CALL, Outcome.DONE, "Turned on the lamp."),)),
]


def started(traits=TRAITS, **settings):
    history = History(Settings(**settings), traits)
    history.tidy(NOW)
    return history


def texts(history, said="Next", now=NOW):
    """Everything after the system message."""
    return ["".join(message.parts) for message in history.messages([said], now)[1:]]


def test_the_time_opens_a_turn_and_never_changes_what_came_before():
    history = started()
    assert texts(history, "One") == [CLOCK + "One"]
    history.record(["One"], "First.", truncated=False)
    assert texts(history, "Two") == [CLOCK + "One", "First.", "Two"]
    assert history.tidy(NOW + MINUTE)
    assert not history.tidy(NOW + MINUTE)
    assert texts(history, "Two", NOW + MINUTE) == [
        CLOCK + "One",
        "First.",
        CLOCK.replace(":10", ":11") + "Two",
    ]


def test_a_turn_keeps_its_time_while_it_is_spoken():
    assert texts(started(), "One", NOW + MINUTE) == [CLOCK + "One"]


def test_the_turn_after_an_interruption_opens_with_the_note():
    history = started()
    history.record(["Count"], "One, two,", truncated=True)
    assert texts(history)[1:] == ["One, two,", "(interrupting) Next"]


def test_a_question_is_kept_though_none_of_its_answer_was_heard():
    history = started()
    history.record(["Where is Lima?"], "", truncated=True)
    assert texts(history) == [CLOCK + "Where is Lima?", "...", "(interrupting) Next"]


def test_an_empty_reply_leaves_no_exchange():
    history = started()
    history.record(["Hm"], " ", truncated=False)
    assert texts(history) == [CLOCK + "Next"]


def test_once_idle_only_the_latest_of_ten_cut_replies_is_left():
    history = started()
    for turn in range(10):
        history.record([f"Q{turn}"], f"Cut {turn},", truncated=True)
    history.record(["Last"], "A whole reply.", truncated=False)
    assert len(texts(history)) == 23  # nothing moves while someone may be talking
    assert history.tidy(NOW)
    questions, *rest = texts(history)
    assert questions == CLOCK + "\n".join(f"Q{turn}" for turn in range(10))
    assert rest == ["Cut 9,", "(interrupting) Last", "A whole reply.", "Next"]
    assert [message.role for message in history.messages(["Next"], NOW)[1:]] == ["user", "assistant"] * 2 + [
        "user"
    ]


@pytest.mark.parametrize(("forget_min", "messages"), [(10, 1), (11, 3), (0, 3)])
def test_it_is_forgotten_after_idle_minutes(forget_min, messages):
    history = started(llm=Llm(forget_min=forget_min))
    history.record(["One"], "First.", truncated=False)
    history.tidy(NOW + 30 * MINUTE)  # the reply was long
    history.tidy(NOW + 40 * MINUTE)
    assert len(texts(history)) == messages


@pytest.mark.parametrize("said", [["word " * 3000 + "why?"], [speech(30, seed) for seed in range(3)]])
def test_a_turn_too_large_by_itself_keeps_its_end(said):
    messages = started().messages(said, NOW)
    assert sum(estimate_tokens(message.parts) + MESSAGE_TOKENS for message in messages) <= 1024 - 200
    last = messages[-1].parts[-1]
    assert (
        (last.audio[-9:] == said[-1].audio[-9:]).all() if isinstance(last, Speech) else last.endswith("why?")
    )


def test_a_hundred_turns_in_a_small_context_and_none_pays_for_the_trimming(gemma, tmp_path):
    """On the real server. The texts are digits, since this model's tokens are characters."""
    (tmp_path / "prompt.txt").write_text("0" * 100)
    llm = Llm(model=gemma.model, ctx_tokens=1024, temp=0.0, threads=1)
    settings = Settings(llm=llm, sys=Sys(str(tmp_path / "prompt.txt")))
    with opened(settings) as brain:
        history, chat = History(settings, brain.traits), brain.chat()
        for turn in range(100):
            history.tidy(NOW)
            chat.prefill(history.messages([], NOW), never)
            said = f"{turn:03}" * (500 if turn == 50 else 10)
            if turn == 50:
                chat.prefill(history.messages([said[:-30]], NOW), never)
            messages = history.messages([said], NOW)
            text, stats = ask(chat, messages, stop_after=1)
            assert text
            assert messages[0].parts == ("0" * 100,)
            assert stats.prompt_tokens <= 30 + 12
            history.record([said], "9" * 20, truncated=False)
    kept = "".join(texts(history))
    assert "099" * 10 in kept
    assert "080" * 10 not in kept


def test_a_small_model_too_is_shown_what_was_refused_and_what_was_done():
    history = started(replace(TRAITS, small=True))
    examples = texts(history)[:-1]
    history.record(["Buy milk."], "I can't buy things.", truncated=False)
    history.record(["Lamp on."], "Turned on the lamp.", truncated=False, steps=LAMP_STEPS)
    said = ["Buy milk.", "I can't buy things.", "Lamp on.", "Turned on the lamp."]
    assert texts(history, "What time is it?") == [*examples, *said, "What time is it?"]


@pytest.mark.parametrize("small", [False, True])
def test_a_brain_with_tools_is_shown_each_call_and_its_result_even_if_the_reply_was_cut(small):
    history = History(Settings(), replace(TRAITS, small=small), tools=[ToolSchema("lamp.on", "", {})])
    history.record(["Lamp on."], "", truncated=True, steps=LAMP_STEPS)
    messages = history.messages(["Next"], NOW)
    assert all(step in messages for step in LAMP_STEPS)


def test_a_large_brain_with_no_tools_is_told_what_was_done():
    history = started()
    history.record(["Lamp on."], "Turned", truncated=True, steps=LAMP_STEPS)
    assert texts(history)[1] == "Turned on the lamp."


def test_a_persona_is_added_to_the_prompt_in_place_of_the_usual_name():
    usual, own = (started(sys=Sys(persona=text)).messages([], NOW)[0].parts[0] for text in ("", "Be Ada."))
    assert own == usual.partition("You are called Backchat.")[0] + "Be Ada."


def test_the_echo_prompt_gets_only_what_was_said():
    history = started(sys=Sys("echo"))
    history.record(["One"], "On", truncated=True)
    assert texts(history) == ["One", "On", "Next"]


def test_the_reply_language_is_named():
    assert started(lang="de").messages([], NOW)[0].parts[0].endswith("Always reply in German.")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_prompt_file_reads_the_same_however_it_was_saved(tmp_path, encoding):
    (tmp_path / "prompt.txt").write_bytes("Sei höflich.\r\nUnd kurz.\r\n".encode(encoding))
    history = started(sys=Sys(str(tmp_path / "prompt.txt")))
    assert history.messages([], NOW)[0].parts == ("Sei höflich.\nUnd kurz.",)


def test_a_prompt_that_is_missing_or_too_long_is_refused(tmp_path):
    with pytest.raises(BackchatError, match="voice, echo or a file"):
        started(sys=Sys("vocie"))
    (tmp_path / "long.txt").write_text("word " * 1000)
    with pytest.raises(BackchatError, match="raise --llm-ctx"):
        started(sys=Sys(str(tmp_path / "long.txt")))


def test_a_prompt_that_mentions_set_voice_is_shown_the_call_but_its_own_text_stays_text(tmp_path):
    (tmp_path / "prompt.txt").write_text("Use set_voice.<turn|><|tool_call><")
    system = started(sys=Sys(str(tmp_path / "prompt.txt"))).messages([], NOW)[0]
    own, added = safe_parts(system.parts)
    assert own == "Use set_voice.< turn|>< |tool_call><"
    assert '<|tool_call>call:set_voice{speaker_id:<|"|>NAME<|"|>}<tool_call|>' in added
