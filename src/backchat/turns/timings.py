"""Every length of time that the turn machine goes by, but for the end-of-turn policy's own."""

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

    # Following a turn.
    hint_ms: int = 40  # many closures of a "t" or "k" are shorter, and a pass that proves early is not wasted
    unhurried_hint_ms: int = 120  # longer than most gaps between words
    latest_hint_ms: int = 200  # a nod is decided on the words, and is due then
    reply_ready_ms: int = 350  # from the hint to the reply's first audio, on a slow machine
    short_turn_ms: int = 1000  # a word or two, which always gets the earliest hint
    second_look_ms: int = 170  # past a last consonant, and early enough to be done within the wait
    stale_draft_ms: int = 200  # less new sound is a consonant's release, which seldom changes the words
    draft_ahead_ms: int = 500  # a longer wait is likely to end in more speech
    longest_turn_ms: int = 180_000

    # Turns that hold no request.
    wordless_ms: int = 1250  # after "um" or a cough, the first word takes up to about a second
    after_opening_ms: int = 400  # a request that follows the wake phrase or an interruption begins sooner
    after_stop_ms: int = 700  # "stop" or "cancel" may yet be followed by what to stop

    # The wake phrase.
    asleep_pause_ms: int = 500
    longest_asleep_ms: int = 15_000  # talk that is not for us is kept no longer
    restart_roll_ms: int = 1500  # so that a wake phrase is not cut in two
    wake_phrase_ms: int = 2500  # earlier talk was not for us

    # A sound over a reply.
    just_begun_ms: int = 400  # too soon to be a reaction to the reply
    unjudged_ms: int = 500  # a canceller chops speech at first, so any sound counts as a voice this long
    overlap_pass_ms: int = 400  # two words
    whole_word_ms: int = 130  # longer than the closure in "got it"
    outlasts_echo_ms: int = 350  # a reply falls silent at a sound, and its echo is over by then
    overlap_pause_ms: int = 250
    longest_silenced_ms: int = 1000  # a reply that stayed silent for a noise would seem to have died
    longest_overlap_ms: int = 15_000
    wary_ms: int = 3000  # after a false alarm, only a voice raises the next
    chopped_ms: int = 1500  # a canceller that has yet to learn the room can mute a talker for over a second

    # The commit. Someone who goes on this soon into a reply had not finished; less so after a question.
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
