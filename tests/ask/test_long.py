"""Recordings that are too long for the context. What is heard in each piece is scripted."""

import itertools
import re
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest

from backchat.ask.excerpts import Excerpter
from backchat.ask.listening import Contents, Listener
from backchat.ask.shortening import Coverage, Passage
from backchat.ask.source import Reporter
from backchat.audio.files import write_wav
from backchat.brain.budget import estimate_tokens
from backchat.errors import BackchatError
from backchat.language import language_for
from backchat.models.store import Store
from tests.ask.files import melody

SMALL_TALK = "We looked at the garden and talked about the rain for a while. " * 5
NATIVE = ("--llm-ears", "native")


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    write_wav(path := tmp_path_factory.mktemp("long") / "long.wav", 16000, melody(600))
    return path


@pytest.fixture
def heard(monkeypatch):
    """The words of each piece that has been heard."""
    texts, numbers = [], itertools.count()

    def hear(_, piece):
        number = next(numbers)
        fact = "The key to the shed is under the blue pot." if number == 23 else f"Mark{number}."
        texts.append(SMALL_TALK + fact)
        return Contents(texts[-1], slice(0, len(piece)))

    monkeypatch.setattr(Listener, "hear", hear)
    return texts


def turns(runner):
    """The text of each conversation's one turn."""
    return ["".join(text for kind, text in turn if kind in ("T", "line")) for (turn,) in runner.conversations]


def test_speech_too_long_for_native_ears_goes_as_a_transcript(ask, runner, recording, heard):
    assert "too long for the model's own ears" in ask(recording, "Where?", *NATIVE).err
    (turn,) = turns(runner)
    assert " ".join(heard) in turn


def test_every_word_is_read_and_every_note_reaches_the_answer(ask, runner, recording, heard):
    runner.script += [[b"<|channel>Hm.<channel|>", b"Note%d." % number] for number in range(99)]
    out, err = ask(recording, "Where is the key?", "--llm-ctx", 1024)
    *parts, last = turns(runner)
    assert f"read in {len(parts)} parts" in err
    assert all(any(text in part for part in parts) for text in heard)
    assert all("Where is the key?" in turn and estimate_tokens([turn]) <= 768 for turn in turns(runner))
    assert re.findall(r"\[\d\d:\d\d] (Note\d+)", last) == [f"Note{number}" for number in range(len(parts))]
    assert out == f"Note{len(parts)}.\n"


def test_a_model_that_runs_on_is_cut_and_its_notes_are_shortened_until_they_fit(
    ask, runner, recording, heard
):
    runner.script += [[b"and so on " * 400]] * 99
    err = ask(recording, "Where is the key?", "--llm-ctx", 512).err
    assert "some notes ran too long" in err
    assert len(turns(runner)) > int(re.search(r"read in (\d+) parts", err)[1]) + 1
    assert max(estimate_tokens([turn]) for turn in turns(runner)) <= 384


def test_a_part_with_no_notes_is_an_error_and_not_a_gap(ask, runner, recording, heard):
    runner.script += [[b"Fine."], [b"<|channel>Hm"]]
    with pytest.raises(BackchatError, match=r"no notes on .*long\.wav from 0\d:"):
        ask(recording, "Where is the key?", "--llm-ctx", 1024)


def test_native_ears_with_no_transcriber_hear_all_of_it_in_parts(ask, runner, recording):
    assert "read in" in ask(recording, "What is this?", "-nw", *NATIVE).err
    samples = [size for (turn,) in runner.conversations for kind, size in turn if kind == "A"]
    assert sum(samples) / 16000 == pytest.approx(600, abs=2)


def test_the_tiny_profile_finds_a_fact_wherever_it_is(ask, recording, heard):
    out, err = ask("--profile", "tiny", recording, "Where is the key to the shed?")
    assert "blue pot" in out
    assert "nearest to the question" in err


def test_a_question_about_the_whole_is_not_searched_for():
    whole = SimpleNamespace(shorten=lambda _, passages, __: (passages, Coverage.NOTES))
    weights = partial(Store().fetch, "minilm")
    excerpter = Excerpter("Summarize this.", language_for("en"), weights, whole, Reporter())
    passages = [Passage(0, SMALL_TALK), Passage(28, "The key is under the pot.")]
    assert excerpter.shorten(Path("a.wav"), iter(passages), 50) == (passages, Coverage.NOTES)
