"""Every length of time that the turn machine uses, except those of the end-of-turn policy."""

from dataclasses import dataclass

from backchat.settings import Settings


@dataclass(frozen=True)
class Timings:
    # From the settings.
    silence_ms: int
    pass_every_ms: int
    after_bare_wake_ms: int
    follow_up_ms: int
    sustain_ms: int

    # Noticing a sound.
    onset_ms: int = 30  # a click is shorter
    blip_ms: int = 40  # no syllable is this short
    syllable_ms: int = 150
    voice_lag_ms: int = 150  # how long the voice detector usually takes
    pre_roll_ms: int = 400  # the voice detector confirms speech up to 250 ms after it began

    # Following a turn. The "hint" is the moment of quiet after which the words so far are transcribed.
    # It outlasts the silence inside many a "t" or "k". If it comes too early, the work is still reused.
    hint_ms: int = 40
    unhurried_hint_ms: int = 120  # longer than most gaps between words
    latest_hint_ms: int = 200  # a nod is due by then, and needs the words
    reply_ready_ms: int = 350  # from the hint to the reply's first audio, on a slow machine
    short_turn_ms: int = 1000  # a word or two, which always gets the earliest hint
    # When a pause gets its second pass: after any last consonant, yet in time to finish within the wait.
    second_look_ms: int = 170
    # This much new speech drops a draft; less is usually the end of a consonant, which seldom changes the
    # words.
    stale_draft_ms: int = 200
    # A draft starts no earlier than this before the wait ends, since a long wait often ends in more speech.
    draft_ahead_ms: int = 500
    longest_turn_ms: int = 180_000

    # Turns that hold no request.
    wordless_ms: int = 1250  # after "um" or a cough, the first word takes up to about a second
    # The wait for a request after the wake phrase or an interruption, where it usually comes quickly.
    after_opening_ms: int = 400
    after_stop_ms: int = 700  # "stop" or "cancel" may yet be followed by what to stop

    # The wake phrase.
    asleep_pause_ms: int = 500
    longest_asleep_ms: int = 15_000  # talk without the wake phrase is discarded after this long
    # When such talk is discarded, this much is kept, so that a wake phrase is not cut in two.
    restart_roll_ms: int = 1500
    # About the longest that the phrase takes; talk before that was not meant for the assistant.
    wake_phrase_ms: int = 2500

    # A sound over a reply.
    just_begun_ms: int = 400  # a sound this early in a reply cannot be a reaction to it
    # The canceller garbles the start of an interruption, so any sound counts as a voice for this long.
    unjudged_ms: int = 500
    overlap_pass_ms: int = 400  # about two words
    whole_word_ms: int = 130  # a quiet this long ends a word; it is longer than the gap inside "got it"
    # A reply falls silent when a sound begins, and its echo has died away by this time.
    outlasts_echo_ms: int = 350
    overlap_pause_ms: int = 250
    # A reply that stayed silent any longer for a mere noise would seem to have failed.
    longest_silenced_ms: int = 1000
    longest_overlap_ms: int = 15_000
    wary_ms: int = 3000  # for this long after a false alarm, only a voice can interrupt the reply
    chopped_ms: int = 1500  # a canceller that has yet to learn the room can mute a talker for over a second

    # The commit. A user who speaks this soon after a reply starts had not finished their turn. After a
    # question that is less likely, so the time is shorter.
    carry_on_ms: int = 1200
    carry_on_after_question_ms: int = 600
    # Effects wait this long after the last sound: an afterthought comes within about 700 ms.
    effects_commit_ms: int = 850
    closed_commit_ms: int = 400

    @classmethod
    def of(cls, settings: Settings) -> "Timings":
        return cls(
            silence_ms=settings.vad.silence_ms,
            pass_every_ms=settings.asr.commit_ms,
            after_bare_wake_ms=settings.vad.empty_ms,
            follow_up_ms=round(settings.fup.timeout_s * 1000),
            sustain_ms=settings.brg.sustain_ms,
        )
