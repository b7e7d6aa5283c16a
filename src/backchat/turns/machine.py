"""The turn machine: an event in, commands out.

The idea is that guessing is free and deciding is cheap to undo. At the first hint of a pause the words are
fetched and a reply is drafted; the end of the turn only releases it. A sound over a reply first ducks it,
then silences it, and only its words cut it: with none, the reply goes on where it was.
"""

from dataclasses import replace
from typing import Literal

from backchat.settings import Settings
from backchat.turns import nods
from backchat.turns.endpoint import Endpoint, is_one_word
from backchat.turns.events import (
    HOP_MS,
    CancelAsked,
    Command,
    Crowded,
    Cue,
    Cut,
    Discard,
    Draft,
    DropDraft,
    Event,
    Hop,
    Listen,
    Phase,
    Play,
    Prefill,
    Release,
    ReplyFinished,
    ReplySounded,
    Transcribe,
    Transcribed,
    Wake,
)
from backchat.turns.turn import Turn
from backchat.turns.words import Meaning, ends_mid_thought, is_punctuated, meaning, words_of

TRANSITIONS = {
    (Phase.ASLEEP, Phase.LISTENING): "the wake phrase",
    (Phase.WAITING, Phase.ASLEEP): "the follow-up window closes",
    (Phase.WAITING, Phase.LISTENING): "speech",
    (Phase.LISTENING, Phase.WAITING): "no words, or only stop",
    (Phase.LISTENING, Phase.REPLYING): "end of turn",
    (Phase.REPLYING, Phase.WAITING): "last sample played, or cancel",
    (Phase.REPLYING, Phase.OVERLAP): "a sound: duck, then fall silent",
    (Phase.OVERLAP, Phase.REPLYING): "no words, or mm-hm: resume",
    (Phase.OVERLAP, Phase.LISTENING): "words: cut",
}

LONGEST_TURN_MS = 180_000
_LONGEST_ASLEEP_MS = 15_000  # talk that is not for us is kept no longer
PRE_ROLL_MS = 400  # the voice detector confirms speech up to 250 ms after it began
RESTART_ROLL_MS = 1500  # so that a wake phrase is not cut in two
_HINT_MS = 40  # many closures of a "t" or "k" are shorter, and a pass that proves early is not wasted
_UNHURRIED_HINT_MS = 120  # longer than most gaps between words
_SECOND_LOOK_MS = 170  # past a last consonant, and early enough to be done within the wait
_REPLY_READY_MS = 350  # after the hint, on a slow machine
_STALE_DRAFT_MS = 200  # less is a consonant's release, which seldom changes the words
_DRAFT_AHEAD_MS = 500  # a longer wait is likely to end in more speech
_ONSET_MS = 30  # a click is shorter
_BLIP_MS = 40  # no syllable is this short
_VOICE_LAG_MS = 150  # how long the voice detector usually takes
_OVERLAP_PASS_MS = 400  # two words
_OVERLAP_PAUSE_MS = 250
_LONGEST_SILENCED_MS = 1000
_WARY_MS = 3000  # after a false alarm, only a voice raises the next
_ASLEEP_PAUSE_MS = 500
_BARE_WAKE_MS = 400  # a request that follows the phrase begins sooner
_WAKE_PHRASE_MS = 2500  # earlier talk was not for us
# Someone who goes on this soon into a reply had not finished. A question mark makes that less likely.
_MERGE_AFTER_QUESTION_MS, _MERGE_MS = 600, 1200
_JUST_BEGUN_MS = 400  # too soon to be a reaction to the reply
_SYLLABLE_MS = 150
_CHOPPED_MS = 1500  # a canceller that has yet to learn the room can mute a talker for over a second


class Machine:
    def __init__(self, settings: Settings, *, wakeable: bool, speculates: bool = True) -> None:
        """A machine that is not `wakeable` never sleeps. One that `speculates` drafts before it is sure."""
        self.phase = Phase.ASLEEP if wakeable else Phase.WAITING
        self.now_ms = 0
        self.speculates = speculates
        self._settings = settings
        self._english = settings.lang == "en"
        self._wakeable, self._crowded = wakeable, False
        self._endpoint = Endpoint(settings.vad.silence_ms, self._english)
        self._nods = None if settings.nod.off else nods.Nods(settings.nod)
        self._commands: list[Command] = []
        self._revision = 0
        self._turn: Turn | None = None
        self._answered: Turn | None = None
        self._unclear: Turn | None = None  # the latest sound over a reply that had no words
        self._sounded_ms: int | None = None
        self._level = "full"
        self._sleep_ms = 0
        self._wary_until_ms = 0
        self._sound_ms = 0

    @property
    def idle(self) -> bool:
        return self._turn is None and self.phase in (Phase.ASLEEP, Phase.WAITING)

    @property
    def paused(self) -> bool:
        """The user has stopped for now, and what they said is known."""
        return self._turn is not None and self._turn.heard is not None

    @property
    def hears_speech(self) -> bool:
        """The latest hop was part of the user's turn."""
        return self._turn is not None and self._turn.last_sound_ms == self.now_ms

    def step(self, event: Event) -> list[Command]:
        self._commands = []
        match event:
            case Hop():
                self._hop(event)
            case Transcribed() if self._turn and event.revision == self._revision:
                self._transcribed(self._turn, event)
            case ReplySounded():
                self._sounded_ms = self.now_ms
            case ReplyFinished():
                self._reply_over()
            case CancelAsked() if self.phase in (Phase.REPLYING, Phase.OVERLAP):
                self._commands.append(Cut("nothing"))
                self._reply_over()
            case Crowded(crowded):
                self._crowded = crowded
        if turn := self._turn:
            if self.phase is Phase.OVERLAP:
                self._judge_overlap(turn)
            if self.phase is Phase.LISTENING:
                self._judge_pause(turn)
            elif self.phase is Phase.ASLEEP:
                self._judge_asleep(turn)
        return self._commands

    def _enter(self, phase: Phase) -> None:
        assert (self.phase, phase) in TRANSITIONS
        self.phase = phase

    def _hop(self, hop: Hop) -> None:
        self.now_ms += HOP_MS
        # A canceller chops speech in double talk, so a quiet hop takes only half of what a loud one adds.
        self._sound_ms = (
            min(200, self._sound_ms + HOP_MS) if hop.sound else max(0, self._sound_ms - HOP_MS // 2)
        )
        onset = hop.sound and self._sound_ms >= _ONSET_MS and self.now_ms >= self._wary_until_ms
        if self._turn:
            self._turn.loudest = max(self._turn.loudest, hop.level)
            # For the same reason the voice detector is not trusted with the start of an interruption.
            early = self.phase is Phase.OVERLAP and self.now_ms - self._turn.started_ms < 500
            self._turn.trailed |= self._turn.paused and self._turn.may_end_in(hop)
            blip = self._turn.paused and self._sound_ms <= _BLIP_MS and self._turn.is_clatter(hop)
            self._follow(self._turn, (hop.speech or (early and hop.sound)) and not blip, hop.speech)
        elif self.phase is Phase.REPLYING:
            assert self._answered
            if (hop.speech or onset) and not self._answered.drowns(hop):
                self._open_overlap()
        elif hop.speech:
            if self.phase is Phase.WAITING:
                self._enter(Phase.LISTENING)
            self._open_turn(PRE_ROLL_MS)
        elif self.phase is Phase.WAITING and self._wakeable and self.now_ms >= self._sleep_ms:
            self._enter(Phase.ASLEEP)

    def _open_overlap(self) -> None:
        self._enter(Phase.OVERLAP)
        turn, unclear = self._open_turn(PRE_ROLL_MS), self._unclear
        if unclear and self.now_ms - unclear.last_sound_ms < _CHOPPED_MS:
            turn.stirred_ms = unclear.first_sound_ms
        self._play("silent" if self._into_reply_ms(self.now_ms) < _JUST_BEGUN_MS else "ducked")

    def _open_turn(self, pre_roll_ms: int) -> Turn:
        now = self.now_ms
        self._turn = Turn(now - min(self._sound_ms, now), now, now)
        self._revision += 1
        self._commands.append(Listen(max(0, now - pre_roll_ms), for_wake=self.phase is Phase.ASLEEP))
        return self._turn

    def _follow(self, turn: Turn, active: bool, voiced: bool) -> None:
        now, quiet_ms = self.now_ms, self.now_ms - turn.last_sound_ms
        unhurried = self._crowded or self.phase is Phase.ASLEEP
        if not active or now - turn.started_ms >= LONGEST_TURN_MS:
            if not turn.paused and quiet_ms >= self._hint_ms(turn, unhurried):
                turn.paused, turn.trailed, turn.looked_again, self._sound_ms = True, False, False, 0
                self._transcribe(turn, hurry=True)
            return
        if turn.paused:
            # The quiet after a cough or the wake phrase says nothing of how this speaker pauses.
            if self.phase is not Phase.ASLEEP and turn.meaning is not Meaning.NOTHING:
                turn.longest_pause_ms = max(turn.longest_pause_ms, quiet_ms)
            turn.paused, turn.heard, turn.nod_considered, turn.resumed_ms = False, None, False, now
        turn.last_sound_ms = now
        turn.voiced_ms += HOP_MS * voiced
        if turn.drafted is not None and now - turn.resumed_ms >= _STALE_DRAFT_MS:
            self._drop_draft(turn)
        every_ms = self._settings.asr.commit_ms * (2 if unhurried else 1)
        if self.phase is Phase.OVERLAP:
            every_ms = _OVERLAP_PASS_MS
        if not turn.passing and now - turn.last_pass_ms >= every_ms:
            turn.last_pass_ms = now
            self._transcribe(turn, hurry=False)

    def _hint_ms(self, turn: Turn, unhurried: bool) -> int:
        """Before a long wait, a later hint costs nothing and saves a pass at every gap between words."""
        least_wait_ms = self._endpoint.least_wait_ms(turn.talked_ms, turn.longest_pause_ms)
        spare_ms = least_wait_ms - _REPLY_READY_MS if turn.talked_ms > 1000 else 0
        return max(_UNHURRIED_HINT_MS if unhurried else _HINT_MS, min(spare_ms, nods.EARLIEST_MS))

    def _transcribe(self, turn: Turn, hurry: bool) -> None:
        self._revision += 1
        turn.passing = True
        self._commands.append(Transcribe(self._revision, self.now_ms, hurry))

    def _transcribed(self, turn: Turn, heard: Transcribed) -> None:
        turn.passing = False
        faint = self._answered is not None and turn.is_faint_beside(self._answered)
        meant = meaning(heard, turn.voiced_ms, faint, self._english)
        if turn.heard:  # a second look
            if meant.is_empty:
                return
            heard = replace(heard, finished=turn.heard.finished)
        turn.meaning = meant
        if heard.woke and not turn.woke:
            turn.woke = True
            if self.phase is Phase.ASLEEP:
                turn.started_ms = max(turn.started_ms, self.now_ms - _WAKE_PHRASE_MS)
                self._commands.append(Wake())
                self._enter(Phase.LISTENING)
        if turn.paused:
            turn.heard = heard
            turn.wait_ms = self._endpoint.wait_ms(heard, turn.talked_ms, turn.longest_pause_ms)
        if self.phase is Phase.OVERLAP:
            # Half a word is easily misheard, so one alone cuts only once it is whole.
            sure = turn.paused or len(words_of(heard.text)) > 1
            words = turn.meaning is Meaning.STOP or (turn.meaning is Meaning.WORDS and sure)
            # Nobody agrees with a reply they have yet to hear, so a voice then is the turn going on.
            at_once = self._into_reply_ms(turn.started_ms) < _JUST_BEGUN_MS and turn.voiced_ms >= _SYLLABLE_MS
            going_on = (
                turn.paused and (at_once or turn.meaning is Meaning.HESITATION) and self._continues(turn)
            )
            if heard.woke or words or (going_on and not heard.echoed):
                self._cut(turn)
        elif self.phase is Phase.LISTENING and not turn.meaning.is_empty:
            if turn.paused and not self._fits_draft(turn, heard):
                self._drop_draft(turn)
            if turn.drafted is None and not self._should_draft(turn):
                self._commands.append(Prefill())

    def _judge_asleep(self, turn: Turn) -> None:
        if turn.heard and self.now_ms - turn.last_sound_ms >= _ASLEEP_PAUSE_MS:
            self._discard(turn)
        elif self.now_ms - turn.started_ms >= _LONGEST_ASLEEP_MS and not turn.passing:
            self._open_turn(RESTART_ROLL_MS)

    def _judge_overlap(self, turn: Turn) -> None:
        lasted_ms, quiet_ms = self.now_ms - turn.started_ms, self.now_ms - turn.last_sound_ms
        sustained = turn.talked_ms >= self._settings.brg.sustain_ms
        if self._level == "ducked" and sustained:
            self._play("silent")
        if (turn.heard and quiet_ms >= _OVERLAP_PAUSE_MS) or lasted_ms >= _LONGEST_ASLEEP_MS:
            self._play("full")
            self._discard(turn)
            self._enter(Phase.REPLYING)
            self._wary_until_ms = self.now_ms + _WARY_MS
            self._unclear = turn if self._into_reply_ms(turn.started_ms) > 0 else None
        elif lasted_ms >= _LONGEST_SILENCED_MS:
            self._play("full")  # but go on listening: words can still cut it

    def _into_reply_ms(self, moment_ms: int) -> int:
        return 0 if self._sounded_ms is None else moment_ms - self._sounded_ms

    def _continues(self, turn: Turn) -> bool:
        first = self._answered
        assert first and first.drafted is not None
        window_ms = _MERGE_AFTER_QUESTION_MS if first.drafted.endswith("?") else _MERGE_MS
        pauser_ms = first.longest_pause_ms * (first.longest_pause_ms > self._settings.vad.silence_ms)
        soon = self._into_reply_ms(turn.first_sound_ms) < window_ms + pauser_ms
        return soon and self.now_ms - first.started_ms < LONGEST_TURN_MS

    def _cut(self, turn: Turn) -> None:
        first = self._answered
        assert first
        self._enter(Phase.LISTENING)
        self._sleep_ms = self.now_ms + round(self._settings.fup.timeout_s * 1000)
        if turn.meaning is Meaning.STOP or turn.woke or not self._continues(turn):
            turn.interrupted = True
            self._commands.append(Cut("heard"))
            return
        self._commands.append(Cut("question"))
        self._endpoint.unlearn()
        pause_ms = turn.first_sound_ms - first.last_sound_ms
        turn.longest_pause_ms = max(turn.longest_pause_ms, first.longest_pause_ms, pause_ms)
        turn.started_ms, turn.voiced_ms = first.started_ms, turn.voiced_ms + first.voiced_ms
        turn.loudest, turn.heard = max(turn.loudest, first.loudest), None
        self._transcribe(turn, hurry=turn.paused)

    def _judge_pause(self, turn: Turn) -> None:
        if not turn.heard:
            return
        quiet_ms = self.now_ms - turn.last_sound_ms
        if turn.meaning.is_empty or (turn.meaning is Meaning.STOP and turn.interrupted):
            self._judge_empty(turn, turn.heard, quiet_ms)
            return
        if not (turn.looked_again or self._crowded) and _SECOND_LOOK_MS <= quiet_ms < turn.wait_ms:
            turn.looked_again = True
            if self._is_worth_a_second_look(turn, turn.heard):
                self._transcribe(turn, hurry=False)
        # A sound that the voice detector has yet to judge may be the next word; a second look may change one.
        unjudged = (self._sound_ms >= _ONSET_MS or turn.passing) and quiet_ms < turn.wait_ms + _VOICE_LAG_MS
        if turn.drafted is None and self._should_draft(turn) and (self.speculates or not unjudged):
            turn.drafted = turn.heard.text
            self._commands.append(Draft(turn.drafted))
        if quiet_ms >= turn.wait_ms and turn.drafted is not None and not unjudged:
            self._release(turn, turn.drafted)
        elif self._nods and not turn.nod_considered and nods.EARLIEST_MS <= quiet_ms <= nods.LATEST_MS:
            turn.nod_considered = True
            mid_thought = ends_mid_thought(turn.heard.text, self._english)
            spare_ms = turn.wait_ms - quiet_ms
            self._commands.append(self._nods.consider(self.now_ms, turn.started_ms, spare_ms, mid_thought))

    def _is_worth_a_second_look(self, turn: Turn, heard: Transcribed) -> bool:
        if is_one_word(heard, turn.talked_ms):
            return turn.trailed  # with no context to fill in a faint ending, "yes" becomes "yeah"
        # A hurried pass can miss the mark that ends a sentence, and the wait is longer for want of it.
        return not is_punctuated(heard.text) and turn.wait_ms < _DRAFT_AHEAD_MS

    def _fits_draft(self, turn: Turn, heard: Transcribed) -> bool:
        if turn.looked_again and turn.drafted is not None:
            return words_of(turn.drafted) == words_of(heard.text)
        return turn.drafted == heard.text

    def _should_draft(self, turn: Turn) -> bool:
        ahead_ms = _DRAFT_AHEAD_MS if self.speculates and not self._crowded else 0
        return turn.heard is not None and self.now_ms - turn.last_sound_ms >= turn.wait_ms - ahead_ms

    def _judge_empty(self, turn: Turn, heard: Transcribed, quiet_ms: int) -> None:
        if quiet_ms < (_BARE_WAKE_MS if turn.woke or turn.interrupted else self._endpoint.mid_thought_ms):
            return
        if heard.failed:
            self._commands.append(Cue("failure"))
        elif turn.woke and turn.meaning.is_empty:
            self._commands.append(Cue("wake"))
            self._sleep_ms = self.now_ms + self._settings.vad.empty_ms
        self._discard(turn)
        self._enter(Phase.WAITING)

    def _release(self, turn: Turn, words: str) -> None:
        self._commands.append(Release(words, turn.started_ms, turn.last_sound_ms))
        self._endpoint.learn(turn.longest_pause_ms)
        self._answered, self._turn, self._sounded_ms, self._level = turn, None, None, "full"
        self._sound_ms = self._wary_until_ms = 0
        self._unclear = None
        self._enter(Phase.REPLYING)

    def _reply_over(self) -> None:
        self._sleep_ms = self.now_ms + round(self._settings.fup.timeout_s * 1000)
        self._enter(Phase.LISTENING if self._turn else Phase.WAITING)

    def _discard(self, turn: Turn) -> None:
        self._drop_draft(turn)
        self._commands.append(Discard())
        self._turn = None

    def _drop_draft(self, turn: Turn) -> None:
        if turn.drafted is not None:
            turn.drafted = None
            self._commands.append(DropDraft())

    def _play(self, level: Literal["full", "ducked", "silent"]) -> None:
        if level != self._level:
            self._level = level
            self._commands.append(Play(level))
