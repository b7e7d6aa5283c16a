"""A sound over a reply: duck at its onset, fall silent if it lasts, and let its words decide.

With no words the reply goes on where it was. With words it is cut: before the commit they are the second half
of the request, and after it they are a new turn.
"""

from backchat.language.words import words_of
from backchat.turns.commands import Cut, Keep, Level
from backchat.turns.commit import Committer
from backchat.turns.end_of_turn import EndOfTurn
from backchat.turns.events import Clarity, Hop, Stakes, Transcribed
from backchat.turns.floor import Floor, Reply, Uncommitted
from backchat.turns.following import Follower
from backchat.turns.meaning import Meaning
from backchat.turns.phases import Trigger
from backchat.turns.timings import Timings
from backchat.turns.turn import Opening, PauseHeard, PauseHinted, Turn
from backchat.turns.wake import Wakefulness

_CERTAIN_WORDS = 3  # agreement is hardly ever this long, so this many words cut the reply at once


class Overlap:
    def __init__(
        self,
        floor: Floor,
        timings: Timings,
        follower: Follower,
        committer: Committer,
        wakefulness: Wakefulness,
        end_of_turn: EndOfTurn,
    ) -> None:
        self._floor = floor
        self._timings = timings
        self._follower = follower
        self._committer = committer
        self._wakefulness = wakefulness
        self._end_of_turn = end_of_turn

    def hop_over(self, reply: Reply, hop: Hop) -> None:
        """Take a hop during a reply, and begin an overlap if it holds a new sound."""
        floor, timings = self._floor, self._timings
        is_wary = floor.now_ms < reply.wary_until_ms
        is_onset = hop.sound and floor.sound_run_ms >= timings.onset_ms and not is_wary
        if (hop.speech or is_onset) and not (hop.clatter or hop.distant):
            floor.go(Trigger.SOUND)
            self._follower.open_turn(timings.pre_roll_ms)
            just_begun = reply.into_ms(floor.now_ms) < timings.just_begun_ms
            floor.play(reply, Level.SILENT if just_begun else Level.DUCKED)

    def judge(self, reply: Reply, turn: Turn) -> None:
        floor, timings = self._floor, self._timings
        lasted_ms = floor.now_ms - turn.started_ms
        if reply.level is Level.DUCKED and turn.talked_ms >= timings.sustain_ms:
            floor.play(reply, Level.SILENT)
        pause = turn.state if isinstance(turn.state, PauseHeard) else None
        has_words = turn.meaning is Meaning.WORDS or turn.meaning.asks_for_silence
        is_over = pause is not None and floor.quiet_ms(turn) >= timings.overlap_pause_ms
        if pause and has_words and floor.quiet_ms(turn) >= timings.whole_word_ms:
            self._cut(reply, turn, pause.heard)
        elif is_over or lasted_ms >= timings.longest_overlap_ms:
            self.resume(reply, turn)
        elif lasted_ms >= timings.longest_silenced_ms and not has_words:
            floor.play(reply, Level.FULL)  # but go on listening: words can still cut it

    def resume(self, reply: Reply, turn: Turn) -> None:
        floor, timings = self._floor, self._timings
        floor.play(reply, Level.FULL)
        floor.discard(turn)
        floor.go(Trigger.FALSE_ALARM)
        reply.wary_until_ms = floor.now_ms + timings.wary_ms
        pending = reply.uncommitted
        if pending and not pending.postponed_until_ms and reply.into_ms(turn.started_ms) > 0:
            # The sound may have been the user carrying on, in words that the canceller garbled, so delay the
            # commit.
            pending.postponed_until_ms = turn.last_sound_ms + timings.chopped_ms

    def transcribed(self, reply: Reply, turn: Turn, heard: Transcribed) -> None:
        # An answer may repeat the question's last words, and so look like their echo. But an echo would have
        # ended soon after the reply fell silent, so a voice that lasts longer is the user's.
        is_answer = heard.echoed and heard.over_question and turn.voiced_ms >= self._timings.outlasts_echo_ms
        if is_answer and heard.clarity is Clarity.CLEAR and turn.meaning is Meaning.NOTHING:
            turn.meaning = Meaning.WORDS
        if heard.woke or _is_certain(turn, heard) or self._is_going_on(reply, turn, heard):
            self._cut(reply, turn, heard)

    def _cut(self, reply: Reply, turn: Turn, heard: Transcribed) -> None:
        floor, pending = self._floor, reply.uncommitted
        floor.go(Trigger.WORDS)
        floor.reply = None
        self._wakefulness.open_follow_up_window()
        if pending and not (turn.meaning.asks_for_silence or heard.woke or heard.over_question):
            self._join(pending, turn)
            return
        if turn.opening is Opening.PLAIN:
            turn.opening = Opening.INTERRUPTION
        if pending and turn.meaning.asks_for_silence and reply.stakes is not Stakes.TALK:
            floor.give(Cut(Keep.NOTHING))  # "never mind" came in time to stop the action
        else:
            self._committer.commit(reply)
            floor.give(Cut(Keep.HEARD))

    def _is_going_on(self, reply: Reply, turn: Turn, heard: Transcribed) -> bool:
        """Whether this sound continues the request, although its words alone would not cut a reply."""
        if not reply.uncommitted or not turn.paused or heard.echoed or turn.meaning.asks_for_silence:
            return False
        # A voice at the very start of the reply cannot be agreement, since there was nothing to agree with
        # yet.
        is_at_once = reply.into_ms(turn.started_ms) < self._timings.just_begun_ms
        is_voice = turn.voiced_ms >= self._timings.syllable_ms
        return (is_at_once and is_voice) or turn.meaning is Meaning.HESITATION

    def _join(self, pending: Uncommitted, turn: Turn) -> None:
        first = pending.turn
        self._floor.give(Cut(Keep.QUESTION))
        self._end_of_turn.unlearn()
        pause_ms = turn.started_ms - first.last_sound_ms
        turn.longest_pause_ms = max(turn.longest_pause_ms, first.longest_pause_ms, pause_ms)
        turn.started_ms = first.started_ms
        turn.voiced_ms += first.voiced_ms
        if turn.paused:
            turn.state = PauseHinted()  # the words so far cover only the second half, so transcribe both
        self._follower.transcribe(turn, hurry=turn.paused)


def _is_certain(turn: Turn, heard: Transcribed) -> bool:
    """Whether these words cut the reply at once. Others wait for a pause, which shows that they are whole.

    Half a word is easily misheard, and "got" or "oh, I" may yet turn out to be agreement.
    """
    if turn.meaning.asks_for_silence:
        return heard.clarity is Clarity.CLEAR
    return turn.meaning is Meaning.WORDS and len(words_of(heard.text)) >= _CERTAIN_WORDS
