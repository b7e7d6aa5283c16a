"""When a reply can no longer be taken back, and what ends an exchange without one."""

import random

import pytest

from backchat.turns import commands as c
from backchat.turns import events as e
from backchat.turns.commands import Cue, Keep
from backchat.turns.events import Effort, Stakes
from backchat.turns.phases import TRANSITIONS, IllegalStep, Phase
from tests.turns.talk import Talk


def released(stakes, words="Set a timer for ten minutes.", **options):
    talk = Talk(**options).say(words, woke=options.get("wakeable", False))
    while talk.phase is not Phase.REPLYING:
        talk.wait(10)
    return talk.step(e.ReplyProgressed(stakes, played=False)).step(e.ReplySounded())


@pytest.mark.parametrize(("stakes", "commit_ms"), [(Stakes.EFFECTS, 850), (Stakes.CLOSED_EFFECTS, 400)])
def test_effects_are_committed_a_fixed_time_after_the_last_sound(stakes, commit_ms):
    talk = released(stakes).wait(3000)
    assert talk.when(c.Commit()) - talk.all(c.Release)[0].speech_end_ms == commit_ms
    assert len(talk.all(c.Commit)) == 1


def test_an_afterthought_comes_before_the_commit_however_long_it_takes_to_make_out():
    talk = released(Stakes.EFFECTS).wait(350)
    talk.deaf = True
    talk.say("", 900).wait(100)
    talk.step(e.Transcribed(talk.all(c.Transcribe)[-1].revision, "and thirty seconds."))
    assert talk.all(c.Commit, c.Cut) == [c.Cut(Keep.QUESTION)]


def test_after_the_commit_more_speech_is_a_new_turn():
    talk = released(Stakes.EFFECTS).wait(900).say("No, five minutes.")
    assert talk.all(c.Commit, c.Cut) == [c.Commit(), c.Cut(Keep.HEARD)]


def test_never_mind_in_time_keeps_it_from_being_done():
    talk = released(Stakes.EFFECTS).wait(300).say("Never mind.", 500).wait(2000)
    assert talk.all(c.Commit, c.Cut) == [c.Cut(Keep.NOTHING)]


def test_speech_that_goes_on_under_a_short_reply_is_the_same_turn():
    talk = (
        released(Stakes.TALK, "I want a coffee.").wait(200).step(e.ReplyProgressed(Stakes.TALK, played=True))
    )
    assert talk.wait(200).say("With some milk.").all(c.Commit, c.Cut) == [c.Cut(Keep.QUESTION)]


def test_agreement_over_the_end_of_a_question_is_its_answer():
    talk = Talk().replying().say("Sure.", 300, over_question=True).wait(2000)
    assert talk.all(c.Cut) == [c.Cut(Keep.HEARD)]
    assert [release.words for release in talk.all(c.Release)] == ["Sure."]


@pytest.mark.parametrize("words", ["Stop.", "Never mind.", "That's all."])
@pytest.mark.parametrize("after_the_reply", [False, True])
def test_stop_ends_the_exchange_in_silence_and_it_sleeps(words, after_the_reply):
    talk = released(Stakes.TALK, "Tell me a story.", wakeable=True).wait(3000)
    if after_the_reply:
        talk.step(e.ReplyFinished())
    talk.log.clear()
    talk.say(words, 300).wait(800)
    assert talk.all(c.Draft, c.Dismiss, Cue) == [c.Dismiss(words), Cue.SLEEP]
    assert talk.phase is Phase.ASLEEP


def test_hold_on_silences_the_reply_and_leaves_the_floor_to_the_user():
    talk = released(Stakes.TALK, "Tell me a story.", wakeable=True).wait(3000)
    talk.log.clear()
    talk.say("Hold on.", 400).wait(8000)
    assert (talk.all(c.Cut, c.Draft), talk.phase) == ([c.Cut(Keep.HEARD)], Phase.WAITING)


def test_a_held_turn_outlasts_any_pause_and_ends_as_it_is_let_go():
    talk = Talk().step(e.HoldChanged(True)).say("What is the time?").wait(5000)
    assert not talk.all(c.Release)
    talk.say("What is the time in Rome?").wait(100).step(e.HoldChanged(False)).wait(10)
    assert [release.words for release in talk.all(c.Release)] == ["What is the time in Rome?"]
    assert talk.wait(10).all(c.Commit) == [c.Commit()]


def test_an_announcement_needs_no_wake_phrase_to_be_stopped():
    talk = (
        Talk(wakeable=True, fup_timeout=0)
        .step(e.FloorTaken(listen_ms=9000))
        .step(e.ReplySounded())
        .wait(1000)
    )
    assert talk.step(e.ReplyFinished()).wait(8000).say("Stop.", 300).wait(800).all(c.Dismiss)


def test_an_illegal_step_names_the_event_and_the_state():
    with pytest.raises(IllegalStep, match="FLOOR_TAKEN cannot happen while LISTENING"):
        Talk().say("Hello", 200).step(e.FloorTaken())


# What each command needs of the exchange, and what it makes of it.
STAGES = {
    c.Draft: ({None}, "drafted"),
    c.DropDraft: ({"drafted"}, None),
    c.Prefill: ({None}, None),
    c.Release: ({"drafted"}, "released"),
    c.Commit: ({"released"}, "committed"),
}
CUT_FROM = {Keep.QUESTION: {"released"}, Keep.HEARD: {"committed"}, Keep.NOTHING: {"released", "committed"}}
WORDS = ["Stop.", "Mm-hm.", "Tea and", "What now?", "Hold on.", ""]


def test_in_any_order_of_events_an_exchange_is_committed_at_most_once_and_never_taken_back_after():
    steps, cuts = set(), set()
    for seed in range(300):
        rng = random.Random(seed)
        talk, stage, listening = Talk(wakeable=seed % 2), None, False
        for _ in range(60):
            talk.deaf, before = rng.random() < 0.2, talk.phase
            ms = rng.choice([10, 90, 600])
            action = rng.choice(["say", "wait", "wait", "noise", "event"])
            if action == "say":
                talk.say(rng.choice(WORDS), ms, woke=rng.random() < 0.3, over_question=rng.random() < 0.1)
            elif action != "event":
                getattr(talk, action)(ms)
            else:
                events = [
                    e.CancelAsked(rng.random() < 0.5),
                    e.EffortChanged(rng.choice(list(Effort))),
                    e.HoldChanged(rng.random() < 0.3),
                    rng.choice([e.TurnAbandoned(), e.DraftOutdated()]),
                    e.ReplySounded(),
                    e.ReplyProgressed(rng.choice(list(Stakes)), rng.random() < 0.3),
                    *[e.ReplyFinished()] * 3 * (stage == "committed"),
                    *[e.FloorTaken()] * talk.machine.floor_is_free,
                ]
                event = rng.choice(events)
                stage = {e.ReplyFinished: None, e.FloorTaken: "committed"}.get(type(event), stage)
                talk.step(event)
            steps.add((before, talk.phase))
            for command in talk.all(object):
                if isinstance(command, c.Cut):
                    assert stage in CUT_FROM[command.keep], (seed, command)
                    cuts.add(command.keep)
                    stage = None
                elif type(command) in STAGES:
                    needs, becomes = STAGES[type(command)]
                    assert stage in needs, (seed, command)
                    stage = becomes
                assert listening or not isinstance(command, c.Transcribe | c.Draft | c.Release), (
                    seed,
                    command,
                )
                listening = {c.Listen: True, c.Release: False, c.Discard: False}.get(type(command), listening)
            talk.log.clear()
    assert steps >= {(old, new) for (old, _), new in TRANSITIONS.items()}
    assert cuts == set(Keep)
