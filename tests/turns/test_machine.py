"""Conversations as scripts: no audio, model or clock."""

import pytest

from backchat.turns import commands as c
from backchat.turns import events as e
from backchat.turns.commands import Cue, Keep, Level
from backchat.turns.events import Clarity, Effort, Hop, Transcribed
from backchat.turns.phases import Phase
from backchat.turns.timings import Timings
from tests.turns.talk import Talk


def test_a_reply_is_drafted_early_in_the_pause_and_released_at_its_end():
    talk = Talk().say("What time is it?").wait(100)
    assert talk.all(c.Draft, c.Release) == [c.Draft("What time is it?")]
    assert talk.wait(400).gap_ms() == 250
    assert len(talk.all(c.Draft)) == 1


@pytest.mark.parametrize(
    ("standing", "disturbs"), [({}, True), ({"clatter": True}, False), ({"distant": True}, False)]
)
def test_a_busy_room_and_the_next_table_leave_a_reply_alone_and_the_user_does_not(standing, disturbs):
    talk = Talk().replying().step(Hop(sound=True, speech=True, **standing))
    assert (talk.phase is Phase.OVERLAP) == disturbs


@pytest.mark.parametrize(("hops", "extends"), [(3, False), (10, True)])
def test_a_cup_in_the_pause_does_not_prolong_the_turn_and_a_soft_syllable_does(hops, extends):
    talk = Talk().say("Call Anna.").wait(120)
    for _ in range(hops):
        talk.step(Hop(sound=True, speech=True, clatter=True))
    assert (talk.wait(1000).all(c.Release)[0].speech_end_ms > 1000) == extends


def test_a_lone_word_with_a_faint_ending_is_heard_again_before_it_is_answered():
    talk = Talk().say("Yeah", 200).wait(60)
    talk.words = "Yes."
    talk.step(Hop(trailing=True)).wait(500)
    kinds = [type(command) for command in talk.all(c.Draft, c.DropDraft, c.Release)]
    assert (kinds, talk.gap_ms()) == ([c.Draft, c.DropDraft, c.Draft, c.Release], 250)


def test_a_second_look_that_hears_nothing_loses_no_word():
    talk = Talk().say("Yes", 200).wait(60)
    talk.words = ""
    assert talk.step(Hop(trailing=True)).wait(500).gap_ms() == 250
    assert [command.words for command in talk.all(c.Draft, c.Release)] == ["Yes", "Yes"]


def test_a_slow_second_look_is_not_waited_for():
    talk = Talk().say("Call Anna").wait(60)
    talk.deaf = True
    assert talk.wait(2000).gap_ms() == 600


def test_the_quiet_after_a_cough_is_no_hesitation():
    assert Talk().say("", 200).wait(1000).say("What time is it?").wait(2000).gap_ms() == 250


def test_a_full_stop_found_on_a_second_look_shortens_the_wait_and_keeps_the_draft():
    talk = Talk().say("Call Anna").wait(60)
    talk.words = "Call Anna."
    assert (talk.wait(500).gap_ms(), len(talk.all(c.Draft))) == (250, 1)
    assert Talk().say("Call Anna").wait(500).gap_ms() == 450


def test_beside_other_callers_it_makes_fewer_passes_and_drafts_only_at_the_end():
    alone, crowded = Talk(), Talk().step(e.EffortChanged(Effort.SHARING))
    for talk in (alone, crowded):
        talk.say("Call Anna.", 3000).wait(200)
    assert (len(alone.all(c.Draft)), len(crowded.all(c.Draft))) == (1, 0)
    assert len(crowded.all(c.Transcribe)) < len(alone.all(c.Transcribe))
    assert crowded.wait(100).gap_ms() == 250


def test_more_speech_drops_the_draft():
    talk = Talk().say("Call Anna.").wait(150).say("Call Anna tomorrow.").wait(500)
    kinds = [type(command) for command in talk.all(c.Draft, c.DropDraft, c.Release)]
    assert kinds == [c.Draft, c.DropDraft, c.Draft, c.Release]


def test_a_brain_that_cannot_take_back_is_asked_only_once_the_turn_is_over():
    talk = Talk(speculates=False).say("Call Anna.").wait(150).say("Call Anna tomorrow.").wait(500)
    assert talk.all(c.Draft, c.DropDraft) == [c.Draft("Call Anna tomorrow.")]


def test_a_late_transcript_of_older_audio_is_ignored():
    talk = Talk()
    talk.deaf = True
    stale = talk.say("").wait(100).all(c.Transcribe)[-1].revision
    talk.say("").wait(1000).step(Transcribed(stale, "Call Anna."))
    assert not talk.all(c.Draft)


def test_carrying_on_just_after_the_reply_began_makes_one_turn():
    talk = Talk().say("I want a coffee.").wait(300).step(e.ReplySounded()).wait(300)
    first, second = talk.say("With some milk.").wait(1500).all(c.Release)
    assert talk.all(c.Cut) == [c.Cut(Keep.QUESTION)]
    assert second.speech_start_ms == first.speech_start_ms


@pytest.mark.parametrize(("words", "into_reply_ms"), [("Um.", 700), ("Okay.", 100)])
def test_a_hesitation_or_any_voice_just_after_the_reply_began_is_the_same_turn(words, into_reply_ms):
    talk = Talk().say("Book a table.").wait(300).step(e.ReplySounded()).wait(into_reply_ms)
    assert talk.say(words, 300).wait(200).all(c.Cut) == [c.Cut(Keep.QUESTION)]


def test_words_over_a_reply_duck_it_silence_it_and_cut_it():
    talk = Talk().replying().say("Make it shorter.").wait(400)
    assert talk.all(c.Play, c.Cut) == [c.Play(Level.DUCKED), c.Play(Level.SILENT), c.Cut(Keep.HEARD)]
    assert talk.when(c.Play(Level.SILENT)) - talk.when(c.Play(Level.DUCKED)) <= 100
    assert len(talk.all(c.Release)) == 1


@pytest.mark.parametrize("words", ["Stop.", "Okay, stop talking please.", "Be quiet!"])
def test_stop_gets_silence_and_no_reply(words):
    talk = Talk().replying().say(words, 300).wait(2000)
    assert talk.all(c.Cut, c.Draft) == [c.Cut(Keep.HEARD)]
    assert talk.phase is Phase.WAITING


@pytest.mark.parametrize(
    ("words", "evidence"),
    [("Mm-hm.", {}), ("Ha ha ha!", {}), ("Yeah, right.", {}), ("[door]", {}), ("in Rome", {"echoed": True})],
)
def test_a_reply_resumes_after_what_asks_nothing(words, evidence):
    talk = Talk().replying().say(words, 500, **evidence).wait(500)
    assert talk.all(c.Play, c.Cut)[-2:] == [c.Play(Level.SILENT), c.Play(Level.FULL)]
    assert talk.phase is Phase.REPLYING


def test_a_reply_resumes_within_a_second_though_the_noise_goes_on():
    talk = Talk().replying().noise(3000)
    assert talk.when(c.Play(Level.FULL)) - talk.when(c.Play(Level.DUCKED)) <= 1000
    assert [play.level.value for play in talk.all(c.Play)] == ["ducked", "silent", "full"]


def test_a_word_that_is_hard_to_make_out_is_still_answered():
    assert Talk().say("Diego", 400, clarity=Clarity.DOUBTFUL).wait(500).all(c.Release)


def test_invented_words_are_no_turn():
    talk = Talk().say("Thanks for watching!", clarity=Clarity.INVENTED).wait(2000)
    assert not talk.all(c.Draft)
    assert talk.phase is Phase.WAITING


def test_cancel_drops_the_whole_reply_and_means_nothing_otherwise():
    assert Talk().step(e.CancelAsked()).log == []
    assert Talk().replying().step(e.CancelAsked()).all(c.Cut) == [c.Cut(Keep.NOTHING)]


def test_asleep_only_the_wake_phrase_is_answered():
    talk = Talk(wakeable=True).say("What time is it?").wait(2000)
    assert not talk.all(c.Draft, c.Prefill, c.Awaken)
    talk.say("What time is it?", woke=True).wait(500)
    assert [type(command) for command in talk.all(c.Awaken, Cue, c.Release)] == [c.Awaken, c.Release]


def test_a_bare_wake_phrase_gets_a_cue_and_then_sleep():
    talk = Talk(wakeable=True).say("", woke=True).wait(4000)
    assert (talk.all(Cue), talk.phase) == ([Cue.WAKE], Phase.WAITING)
    assert talk.wait(2000).phase is Phase.ASLEEP


def test_the_follow_up_window_opens_when_the_reply_has_been_played():
    talk = Talk(wakeable=True).say("Tell me a story.", woke=True).wait(300).step(e.ReplySounded())
    assert talk.wait(15_000).step(e.ReplyFinished()).wait(4900).phase is Phase.WAITING
    assert talk.wait(200).phase is Phase.ASLEEP


def test_a_nod_comes_early_in_an_unfinished_pause_and_delays_nothing():
    nodding, silent = (Talk(nod_off=off).say("I went to the", 4000).wait(2000) for off in (False, True))
    assert 200 <= nodding.when(c.Backchannel("mid-thought")) - 4000 <= 450
    assert (nodding.gap_ms(), silent.all(c.Backchannel)) == (silent.gap_ms(), [])
    assert not Talk().say("What time is it?", 4000).wait(2000).all(c.Backchannel)


def test_a_monologue_gets_a_nod_between_sentences():
    assert Talk().say("That was the first day.", 9000).wait(2000).all(c.Backchannel) == [
        c.Backchannel("monologue")
    ]


def test_a_turn_that_never_ends_is_answered_at_the_limit():
    assert len(Talk().say("On and on it goes.", Timings.longest_turn_ms + 2000).all(c.Release)) >= 1


def test_a_failed_transcriber_is_heard_of():
    assert Talk().say("", failed=True).wait(2000).all(Cue) == [Cue.FAILURE]


def test_a_brain_that_may_act_is_not_asked_before_a_second_look_is_in():
    talk = Talk(speculates=False).say("Light off")
    talk.wait(100).deaf = True
    talk.wait(400)
    talk.step(Transcribed(talk.all(c.Transcribe)[-1].revision, "Lights on."))
    assert talk.all(c.Draft) == [c.Draft("Lights on.")]


@pytest.mark.parametrize(("hole_ms", "kept"), [(500, Keep.QUESTION), (2000, Keep.HEARD)])
def test_carrying_on_is_one_turn_though_its_first_words_were_not_made_out(hole_ms, kept):
    talk = Talk().replying(450).noise(300).wait(hole_ms)
    assert talk.phase is Phase.REPLYING
    assert talk.say("in the north of Spain").all(c.Cut) == [c.Cut(kept)]


def test_cancel_that_is_a_request_where_a_skill_awaits_it():
    talk = Talk().replying().say("Cancel that.", 500, follows_up=True).wait(1000)
    assert ([release.words for release in talk.all(c.Release)], talk.all(c.Dismiss)) == (["Cancel that."], [])


def test_words_that_seem_whole_are_not_drafted_before_the_pause():
    talk = Talk().say("Where is Lima?", 700, text_odds=(3, 3)).say("Where is Limerick?", 100).wait(500)
    assert talk.all(c.Draft) == [c.Draft("Where is Limerick?")]
    assert [release.words for release in talk.all(c.Release)] == ["Where is Limerick?"]
