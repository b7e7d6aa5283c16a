"""A reply's text arrives a piece at a time, and the voice keeps up with it."""

from types import SimpleNamespace

import numpy as np
import pytest

from backchat.audio.samples import HEARING_RATE
from backchat.language import language_for
from backchat.language.words import words_of
from backchat.voice.opening import Pace, opening_of
from backchat.voice.shaping import Leveller
from backchat.voice.spoken import for_the_ear
from backchat.voice.synthesiser import Synthesiser, speak

ENGLISH = language_for("en")


class Bench:
    """A synthesiser whose steps run when asked, fed by a brain that takes `token_s` for each piece."""

    def __init__(self, voice, monkeypatch, token_s=0.05, **options):
        self.now, self.token_s, self.steps = 0.0, token_s, []
        for module in ("opening", "piper", "synthesiser"):
            monkeypatch.setattr(f"backchat.voice.{module}.time", SimpleNamespace(monotonic=lambda: self.now))
        self.synthesiser = Synthesiser(
            voice, ENGLISH, Leveller(0.08), self.submit, HEARING_RATE, opens_early=True, **options
        )

    def submit(self, *step):
        self.steps.append(step)
        return SimpleNamespace(cancel=self.steps.clear)

    def write(self, *pieces):
        for piece in pieces:
            self.now += self.token_s
            self.synthesiser.feed(piece)
            self.settle()

    def end(self):
        self.synthesiser.end_text()
        self.settle()

    def settle(self):
        while self.synthesiser.advance(len(self.synthesiser.track)) or self.steps:
            work, on_done, on_failed, _ = self.steps.pop()
            try:
                result = work(None)
            except RuntimeError as error:
                on_failed(str(error))
            else:
                on_done(result)


@pytest.mark.parametrize(
    ("first", "rest", "sounds_early"),
    [
        ("Elephants| live", " in| Africa|.", True),
        ("The| river| is", " very| wide|.", True),
        ("The| capital", " is| Paris|.", True),
        ("It| is", " very| wide|.", False),  # "it" would be over before the next word was ready
    ],
)
def test_a_clause_starts_before_its_end_is_known(piper, hear, monkeypatch, first, rest, sounds_early):
    bench = Bench(piper, monkeypatch)
    bench.write(*first.split("|"))
    assert (len(bench.synthesiser.track) > 0) == sounds_early
    bench.write(*rest.split("|"))
    bench.end()
    assert words_of(hear(bench.synthesiser.track.audio)) == words_of((first + rest).replace("|", ""))


@pytest.mark.parametrize(
    ("pending", "opening"),
    [
        ("Around 20", "Around "),  # it may yet be 200
        ("It costs $5 mill", "It costs "),
        ("It is 5 km from her", "It is 5 km from her"),
        ("Ask Dr.", "Ask "),
        ("Paris.", "Paris."),
        ("12", ""),
    ],
)
def test_an_opening_holds_only_what_is_settled(pending, opening):
    assert opening_of(pending, ENGLISH) == opening


def test_a_known_pace_lets_the_first_token_sound(piper, hear, monkeypatch):
    pace = Pace()
    first = Bench(piper, monkeypatch, pace=pace)
    first.write("Water")
    assert not len(first.synthesiser.track)
    first.write(" is", " wet.")
    second = Bench(piper, monkeypatch, pace=pace)
    second.write("Water")
    assert len(second.synthesiser.track)
    second.write("falls", " are", " very", " loud.")
    second.end()
    assert words_of(hear(second.synthesiser.track.audio)) == words_of("Waterfalls are very loud.")


def test_a_long_whole_clause_sounds_before_all_of_it_is_planned(piper, hear, monkeypatch):
    text, planned, plan = "The kitchen light is on and the garden gate is closed.", [], piper.plan
    bench = Bench(piper, monkeypatch)

    def noting(words, speed):
        planned.append((words, len(bench.synthesiser.track) / HEARING_RATE))
        return plan(words, speed)

    monkeypatch.setattr(piper, "plan", noting)
    bench.write(text + " ")
    (head, _), (whole, sounded_s) = planned
    assert len(head) < len(text) / 2 and whole == text and sounded_s > 0.25
    assert words_of(hear(bench.synthesiser.track.audio)) == words_of(text)


def test_a_slow_brain_is_given_time_to_finish_its_clause(piper, monkeypatch):
    bench = Bench(piper, monkeypatch, token_s=0.3)
    bench.write("Elephants", " live", " mostly", " in", " Africa")
    assert not len(bench.synthesiser.track)
    bench.write(",")
    assert len(bench.synthesiser.track)


def test_a_stem_sounds_before_the_brain_has_written_and_joins_its_sentence(piper, hear, monkeypatch):
    bench = Bench(piper, monkeypatch)
    bench.synthesiser.expect_stem("The capital of Peru")
    bench.write("The capital of Peru ")
    assert len(bench.synthesiser.track) > 0.6 * HEARING_RATE and not bench.synthesiser.would_run_out
    bench.now += 0.5
    bench.write("is", " a", " large", " city", ".")
    bench.end()
    assert [span.text for span in bench.synthesiser.spans] == ["The capital of Peru is a large city."]
    assert words_of(hear(bench.synthesiser.track.audio)) == words_of("The capital of Peru is a large city.")


def test_a_stem_is_held_until_it_would_last_as_long_as_the_brain_took_before(piper, monkeypatch):
    pace = Pace()
    pace.note_stem_wait(2.0)
    bench = Bench(piper, monkeypatch, token_s=0, pace=pace)
    bench.synthesiser.expect_stem("Pandas")
    bench.write("Pandas ")
    lasts_s = len(bench.synthesiser.track) / HEARING_RATE
    bench.now = 2.0 - lasts_s - 0.05
    assert lasts_s and bench.synthesiser.would_run_out
    bench.now += 0.1
    assert not bench.synthesiser.would_run_out


@pytest.mark.parametrize(("token_s", "is_rendered"), [(0.15, True), (0.3, False)])
def test_a_stem_needs_only_a_brain_that_is_faster_than_speech(piper, monkeypatch, token_s, is_rendered):
    pace = Pace()
    Bench(piper, monkeypatch, token_s, pace=pace).write("One", " two", " three")
    bench = Bench(piper, monkeypatch, token_s, pace=pace)
    bench.synthesiser.expect_stem("The capital of Peru")
    bench.write("The capital of Peru ")
    assert bool(len(bench.synthesiser.track)) == is_rendered


@pytest.mark.parametrize(("token_s", "kept"), [(0.05, ["Chicken is cooked to\u2026"]), (1.0, [])])
def test_what_follows_a_break_is_no_part_of_the_unfinished_sentence(piper, monkeypatch, token_s, kept):
    bench = Bench(piper, monkeypatch, token_s)
    bench.write("Chicken", " is", " cooked", " to", " 16")
    bench.synthesiser.break_off()
    bench.write("Sorry.")
    bench.end()
    *earlier, apology = bench.synthesiser.spans
    assert [span.text for span in bench.synthesiser.spans] == [*kept, "Sorry."]
    assert all(apology.start - span.end > 0.6 * HEARING_RATE for span in earlier)


def test_text_may_follow_a_flush_or_an_end(piper, hear, monkeypatch):
    bench = Bench(piper, monkeypatch)
    synthesiser = bench.synthesiser
    bench.write("Let me look")
    synthesiser.flush()
    assert not synthesiser.caught_up
    bench.settle()
    assert synthesiser.spans[0].end and synthesiser.caught_up and not synthesiser.finished
    bench.end()
    assert synthesiser.finished
    bench.write("The door is locked.")
    assert not synthesiser.finished
    bench.end()
    assert [span.text for span in synthesiser.spans] == ["Let me look", "The door is locked."]
    assert words_of(hear(synthesiser.track.audio)) == words_of("Let me look. The door is locked.")


def test_words_that_sounded_before_a_cut_are_in_the_spans(piper, monkeypatch):
    bench = Bench(piper, monkeypatch)
    bench.write("Elephants", " live", " in")
    bench.synthesiser.cancel()
    assert [(span.text, span.end) for span in bench.synthesiser.spans] == [("Elephants live in", None)]


def test_with_no_voice_there_are_only_spans(monkeypatch):
    bench = Bench(None, monkeypatch)
    bench.write("<think>Hm.</think>Yes,", " it is.")
    bench.end()
    assert [span.text for span in bench.synthesiser.spans] == ["Yes,", "it is."]
    assert bench.synthesiser.finished and not len(bench.synthesiser.track)


def test_a_failed_voice_sounds_a_cue(piper, monkeypatch):
    def broken(*_):
        raise RuntimeError("no memory")

    monkeypatch.setattr(piper, "render", broken)
    bench = Bench(piper, monkeypatch)
    bench.write("Hello. ")
    assert bench.synthesiser.failure == "the voice failed: no memory"
    assert bench.synthesiser.finished and len(bench.synthesiser.track)


@pytest.mark.parametrize("speed", [0.7, 1.3])
def test_speed(piper, hear, speed):
    text = "The train leaves at noon, so please be on time."
    usual, changed = (
        np.concatenate(list(speak([text], piper, ENGLISH, Leveller(0.08), HEARING_RATE, each)))
        for each in (1.0, speed)
    )
    assert len(usual) / len(changed) == pytest.approx(speed, rel=0.15)
    assert words_of(hear(changed)) == words_of(text)


def test_a_clause_of_long_numbers_is_planned_in_parts_and_loses_no_word(piper, monkeypatch):
    planned, plan = [], piper.plan
    monkeypatch.setattr(piper, "plan", lambda text, speed: planned.append(text) or plan("One.", speed))
    numbers = " ".join(["777777777"] * 15)
    bench = Bench(piper, monkeypatch)
    bench.write(numbers, " and", " so", " on", ".")
    bench.end()
    assert max(map(len, planned)) <= 400
    _head, *parts = planned
    assert " ".join(parts) == for_the_ear(f"{numbers} and so on.")
