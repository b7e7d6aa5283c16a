"""Conversations as scripts: no audio, model or clock."""

import random

import pytest

from backchat.settings.load import load
from backchat.turns import events as e
from backchat.turns.events import Hop, Phase, Transcribed
from backchat.turns.machine import LONGEST_TURN_MS, TRANSITIONS, Machine


class Talk:
    """Plays the ears: every pass hears `words` at once, unless `deaf`."""

    def __init__(self, wakeable=False, speculates=True, **flags):
        settings = load(None, {}, {"--" + name.replace("_", "-"): value for name, value in flags.items()})
        self.machine = Machine(settings, wakeable=wakeable, speculates=speculates)
        self.log, self.words, self.evidence, self.deaf = [], "", {}, False

    def step(self, event):
        for command in self.machine.step(event):
            self.log.append((self.machine.now_ms, command))
            if isinstance(command, e.Transcribe) and not self.deaf:
                self.step(Transcribed(command.revision, self.words, **self.evidence))
        return self

    def _hops(self, ms, hop):
        for _ in range(ms // 10):
            self.step(hop)
        return self

    def say(self, words, ms=1000, **evidence):
        self.words, self.evidence = words, evidence
        return self._hops(ms, Hop(sound=True, speech=True))

    def noise(self, ms):
        self.words, self.evidence = "Thank you.", {"confidence": 0.05, "no_speech": 0.6}
        return self._hops(ms, Hop(sound=True))

    def wait(self, ms):
        return self._hops(ms, Hop())

    def replying(self, for_ms=2000):
        self.say("What time is it?").wait(300).step(e.ReplySounded()).wait(for_ms)
        assert self.phase is Phase.REPLYING
        self.log.clear()
        return self

    def gap_ms(self):
        at_ms, release = [entry for entry in self.log if isinstance(entry[1], e.Release)][-1]
        return at_ms - release.speech_end_ms

    def all(self, *kinds):
        return [command for _, command in self.log if isinstance(command, kinds)]

    def when(self, command):
        return next(at_ms for at_ms, logged in self.log if logged == command)

    @property
    def phase(self):
        return self.machine.phase


def test_a_reply_is_drafted_early_in_the_pause_and_released_at_its_end():
    talk = Talk().say("What time is it?").wait(100)
    assert talk.all(e.Draft, e.Release) == [e.Draft("What time is it?")]
    assert talk.wait(400).gap_ms() == 250
    assert len(talk.all(e.Draft)) == 1


@pytest.mark.parametrize("words", ["I would like the", "Tea and", "Book a table for.", "It is, um"])
def test_an_unfinished_thought_is_waited_for(words):
    assert Talk().say(words).wait(2000).gap_ms() > 1000


@pytest.mark.parametrize("words", ["No.", "no", "What is it for?"])
def test_a_short_answer_or_a_whole_question_is_not(words):
    assert Talk().say(words, 200).wait(2000).gap_ms() == 250


def test_every_wait_scales_with_the_one_dial():
    for words in ("Hello there.", "Tea and"):
        usual, doubled = (Talk(vad_silence=ms).say(words).wait(4000).gap_ms() for ms in (250, 500))
        assert doubled == 2 * usual


def test_a_speaker_who_pauses_is_given_longer_until_they_stop_pausing():
    talk = Talk()
    for _ in range(3):
        talk.say("I want a").wait(700).say("I want a coffee.").wait(1200).step(e.ReplyFinished())
    assert talk.gap_ms() > 700
    for _ in range(6):
        talk.say("Thank you very much.").wait(1200).step(e.ReplyFinished())
    assert talk.gap_ms() == 250


def test_a_pause_earlier_in_the_turn_buys_a_longer_one():
    assert Talk().say("Call the").wait(540).say("Call the office.").wait(1000).gap_ms() == 850


def test_a_monologue_is_answered_promptly_whatever_the_habit():
    talk = Talk()
    for _ in range(3):
        talk.say("I want a").wait(1000).say("I want a coffee.").wait(2000).step(e.ReplyFinished())
    assert talk.gap_ms() == 1500
    assert talk.say("And that is the whole story.", 20_000).wait(2000).gap_ms() == 600


@pytest.mark.parametrize(
    ("level", "room", "disturbs"), [(0.02, 0.0005, True), (0.02, 0.005, False), (0.04, 0.02, True)]
)
def test_a_busy_rooms_voices_leave_a_reply_alone_and_the_user_does_not(level, room, disturbs):
    talk = Talk().say("What", 100).step(Hop(sound=True, speech=True, level=0.1)).replying()
    talk.step(Hop(sound=True, speech=True, level=level, room=room))
    assert (talk.phase is Phase.OVERLAP) == disturbs


@pytest.mark.parametrize(("hops", "extends"), [(3, False), (10, True)])
def test_a_cup_in_the_pause_does_not_prolong_the_turn_and_a_soft_syllable_does(hops, extends):
    talk = Talk().say("Call Anna.").step(Hop(sound=True, speech=True, level=0.1)).wait(120)
    for _ in range(hops):
        talk.step(Hop(sound=True, speech=True, level=0.01, room=0.004))
    assert (talk.wait(1000).all(e.Release)[0].speech_end_ms > 1010) == extends


def test_a_lone_word_with_a_faint_ending_is_heard_again_before_it_is_answered():
    talk = Talk().say("Yeah", 200).step(Hop(sound=True, speech=True, level=0.1)).wait(60)
    talk.words = "Yes."
    talk.step(Hop(level=0.005)).wait(500)
    kinds = [type(command) for command in talk.all(e.Draft, e.DropDraft, e.Release)]
    assert (kinds, talk.gap_ms()) == ([e.Draft, e.DropDraft, e.Draft, e.Release], 250)


def test_a_second_look_that_hears_nothing_loses_no_word():
    talk = Talk().say("Yes", 200).step(Hop(sound=True, speech=True, level=0.1)).wait(60)
    talk.words = ""
    assert talk.step(Hop(level=0.005)).wait(500).gap_ms() == 250
    assert [command.words for command in talk.all(e.Draft, e.Release)] == ["Yes", "Yes"]


def test_a_slow_second_look_is_not_waited_for():
    talk = Talk().say("Call Anna").wait(60)
    talk.deaf = True
    assert talk.wait(2000).gap_ms() == 600


def test_the_quiet_after_a_cough_is_no_hesitation():
    assert Talk().say("", 200).wait(1000).say("What time is it?").wait(2000).gap_ms() == 250


def test_a_full_stop_found_on_a_second_look_shortens_the_wait_and_keeps_the_draft():
    talk = Talk().say("Call Anna").wait(60)
    talk.words = "Call Anna."
    assert (talk.wait(500).gap_ms(), len(talk.all(e.Draft))) == (250, 1)
    assert Talk().say("Call Anna").wait(500).gap_ms() == 450


def test_beside_other_callers_it_makes_fewer_passes_and_drafts_only_at_the_end():
    alone, crowded = Talk(), Talk().step(e.Crowded(True))
    for talk in (alone, crowded):
        talk.say("Call Anna.", 3000).wait(200)
    assert (len(alone.all(e.Draft)), len(crowded.all(e.Draft))) == (1, 0)
    assert len(crowded.all(e.Transcribe)) < len(alone.all(e.Transcribe))
    assert crowded.wait(100).gap_ms() == 250


def test_more_speech_drops_the_draft():
    talk = Talk().say("Call Anna.").wait(150).say("Call Anna tomorrow.").wait(500)
    kinds = [type(command) for command in talk.all(e.Draft, e.DropDraft, e.Release)]
    assert kinds == [e.Draft, e.DropDraft, e.Draft, e.Release]


def test_a_brain_that_cannot_take_back_is_asked_only_once_the_turn_is_over():
    talk = Talk(speculates=False).say("Call Anna.").wait(150).say("Call Anna tomorrow.").wait(500)
    assert talk.all(e.Draft, e.DropDraft) == [e.Draft("Call Anna tomorrow.")]


def test_a_late_transcript_of_older_audio_is_ignored():
    talk = Talk()
    talk.deaf = True
    stale = talk.say("").wait(100).all(e.Transcribe)[-1].revision
    talk.say("").wait(1000).step(Transcribed(stale, "Call Anna."))
    assert not talk.all(e.Draft)


def test_carrying_on_just_after_the_reply_began_makes_one_turn():
    talk = Talk().say("I want a coffee.").wait(300).step(e.ReplySounded()).wait(300)
    first, second = talk.say("With some milk.").wait(1500).all(e.Release)
    assert talk.all(e.Cut) == [e.Cut("question")]
    assert second.speech_start_ms == first.speech_start_ms


@pytest.mark.parametrize(("words", "into_reply_ms"), [("Um.", 700), ("Okay.", 100)])
def test_a_hesitation_or_any_voice_just_after_the_reply_began_is_the_same_turn(words, into_reply_ms):
    talk = Talk().say("Book a table.").wait(300).step(e.ReplySounded()).wait(into_reply_ms)
    assert talk.say(words, 300).wait(200).all(e.Cut) == [e.Cut("question")]


def test_words_over_a_reply_duck_it_silence_it_and_cut_it():
    talk = Talk().replying().say("Make it shorter.").wait(400)
    assert talk.all(e.Play, e.Cut) == [e.Play("ducked"), e.Play("silent"), e.Cut("heard")]
    assert talk.when(e.Play("silent")) - talk.when(e.Play("ducked")) <= 100
    assert len(talk.all(e.Release)) == 1


@pytest.mark.parametrize("words", ["Stop.", "Okay, stop talking please.", "Be quiet!"])
def test_stop_gets_silence_and_no_reply(words):
    talk = Talk().replying().say(words, 300).wait(2000)
    assert talk.all(e.Cut, e.Draft) == [e.Cut("heard")]
    assert talk.phase is Phase.WAITING


@pytest.mark.parametrize(
    ("words", "evidence"),
    [("Mm-hm.", {}), ("Ha ha ha!", {}), ("Yeah, right.", {}), ("[door]", {}), ("in Rome", {"echoed": True})],
)
def test_a_reply_resumes_after_what_asks_nothing(words, evidence):
    talk = Talk().replying().say(words, 500, **evidence).wait(500)
    assert talk.all(e.Play, e.Cut)[-2:] == [e.Play("silent"), e.Play("full")]
    assert talk.phase is Phase.REPLYING


def test_a_reply_resumes_within_a_second_though_the_noise_goes_on():
    talk = Talk().replying().noise(3000)
    assert talk.when(e.Play("full")) - talk.when(e.Play("ducked")) <= 1000
    assert [play.level for play in talk.all(e.Play)] == ["ducked", "silent", "full"]


def test_the_next_table_does_not_disturb_a_reply():
    talk = Talk()
    talk.words = "What time is it?"
    talk._hops(1000, Hop(True, True, 0.1)).wait(300).step(e.ReplySounded())
    assert not talk._hops(500, Hop(True, True, 0.005)).all(e.Play)
    assert talk._hops(50, Hop(True, True, 0.02)).all(e.Play)


def test_a_word_that_is_hard_to_make_out_is_still_answered():
    assert Talk().say("Diego", 400, confidence=0.1, no_speech=0.2).wait(500).all(e.Release)


def test_invented_words_are_no_turn():
    talk = Talk().say("Thanks for watching!", confidence=0.05, no_speech=0.6).wait(2000)
    assert not talk.all(e.Draft)
    assert talk.phase is Phase.WAITING


@pytest.mark.parametrize(("no_speech", "turns"), [(0.1, 2), (0.65, 1)])
def test_a_voice_far_fainter_than_the_users_must_be_clear(no_speech, turns):
    talk = Talk()
    for level in (0.1, 0.01):
        talk.words, talk.evidence = "Okay.", {"confidence": 0.5, "no_speech": no_speech}
        if talk._hops(300, Hop(True, True, level)).wait(2000).phase is Phase.REPLYING:
            talk.step(e.ReplyFinished())
    assert len(talk.all(e.Release)) == turns


def test_cancel_drops_the_whole_reply_and_means_nothing_otherwise():
    assert Talk().step(e.CancelAsked()).log == []
    assert Talk().replying().step(e.CancelAsked()).all(e.Cut) == [e.Cut("nothing")]


def test_asleep_only_the_wake_phrase_is_answered():
    talk = Talk(wakeable=True).say("What time is it?").wait(2000)
    assert not talk.all(e.Draft, e.Prefill, e.Wake)
    talk.say("What time is it?", woke=True).wait(500)
    assert [type(command) for command in talk.all(e.Wake, e.Cue, e.Release)] == [e.Wake, e.Release]


def test_a_bare_wake_phrase_gets_a_cue_and_then_sleep():
    talk = Talk(wakeable=True).say("", woke=True).wait(4000)
    assert (talk.all(e.Cue), talk.phase) == ([e.Cue("wake")], Phase.WAITING)
    assert talk.wait(2000).phase is Phase.ASLEEP


def test_the_follow_up_window_opens_when_the_reply_has_been_played():
    talk = Talk(wakeable=True).say("Tell me a story.", woke=True).wait(300).step(e.ReplySounded())
    assert talk.wait(15_000).step(e.ReplyFinished()).wait(4900).phase is Phase.WAITING
    assert talk.wait(200).phase is Phase.ASLEEP


def test_a_nod_comes_early_in_an_unfinished_pause_and_delays_nothing():
    nodding, silent = (Talk(nod_off=off).say("I went to the", 4000).wait(2000) for off in (False, True))
    assert 200 <= nodding.when(e.Nod("mid-thought")) - 4000 <= 450
    assert (nodding.gap_ms(), silent.all(e.Nod)) == (silent.gap_ms(), [])
    assert not Talk().say("What time is it?", 4000).wait(2000).all(e.Nod)


def test_a_monologue_gets_a_nod_between_sentences():
    assert Talk().say("That was the first day.", 9000).wait(2000).all(e.Nod) == [e.Nod("monologue")]


def test_a_turn_that_never_ends_is_answered_at_the_limit():
    assert len(Talk().say("On and on it goes.", LONGEST_TURN_MS + 2000).all(e.Release)) >= 1


def test_a_failed_transcriber_is_heard_of():
    assert Talk().say("", failed=True).wait(2000).all(e.Cue) == [e.Cue("failure")]


def test_any_order_of_events_keeps_the_commands_consistent():
    seen = set()
    for seed in range(150):
        rng = random.Random(seed)
        talk, draft, released, listening = Talk(wakeable=seed % 2), False, False, False
        for _ in range(60):
            talk.deaf, before = rng.random() < 0.2, talk.phase
            words, ms = rng.choice(["Stop.", "Mm-hm.", "Tea and", "What now?", ""]), rng.choice([10, 90, 600])
            action = rng.choice(["say", "wait", "wait", "noise", "event"])
            if action == "say":
                talk.say(words, ms, woke=rng.random() < 0.3)
            elif action != "event":
                getattr(talk, action)(ms)
            else:
                event = rng.choice([e.CancelAsked(), e.Crowded(ms > 10), e.ReplySounded(), e.ReplyFinished()])
                if released or isinstance(event, e.CancelAsked | e.Crowded):
                    if event == e.ReplyFinished():
                        draft = released = False
                    talk.step(event)
            seen.add((before, talk.phase))
            for command in talk.all(object):
                needs = {
                    e.Draft: listening and not draft,
                    e.DropDraft: draft and not released,
                    e.Release: draft and listening and not released,
                    e.Cut: released,
                    e.Transcribe: listening,
                    e.Prefill: listening and not draft,
                }
                assert needs.get(type(command), True), (seed, command)
                draft = {e.Draft: True, e.DropDraft: False, e.Cut: False}.get(type(command), draft)
                released = {e.Release: True, e.Cut: False}.get(type(command), released)
                listening = {e.Listen: True, e.Release: False, e.Discard: False}.get(type(command), listening)
            talk.log.clear()
    assert seen >= set(TRANSITIONS)


def test_a_brain_that_may_act_is_not_asked_before_a_second_look_is_in():
    talk = Talk(speculates=False).say("Light off")
    talk.wait(100).deaf = True
    talk.wait(400)
    talk.step(Transcribed(talk.all(e.Transcribe)[-1].revision, "Lights on."))
    assert talk.all(e.Draft) == [e.Draft("Lights on.")]


@pytest.mark.parametrize(("hole_ms", "kept"), [(500, "question"), (2000, "heard")])
def test_carrying_on_is_one_turn_though_its_first_words_were_not_made_out(hole_ms, kept):
    talk = Talk().replying(450).noise(300).wait(hole_ms)
    assert talk.phase is Phase.REPLYING
    assert talk.say("in the north of Spain").all(e.Cut) == [e.Cut(kept)]
