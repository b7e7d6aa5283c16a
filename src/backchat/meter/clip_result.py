"""What the automatic caller makes of one answer: a row of a result's `clips`."""

from dataclasses import dataclass

from backchat.meter.stored import Milliseconds, Seconds


@dataclass
class ClipResult:
    clip: str
    speech_start_s: Seconds
    speech_end_s: Seconds
    latency_ms: Milliseconds | None = None  # end of speech to the first sound of the final reply
    sustained_ms: Milliseconds | None = None  # the same, after any filler
    cut_off: bool = False  # the agent made a sound before the speech had ended
    unanswered: bool = False
    unfinished: bool = False
    self_interrupted: bool = False  # it cancelled a reply while nobody was speaking
    replies: int = 0
    sound_ms: Milliseconds = 0.0
    longest_silence_ms: Milliseconds = 0.0
    stalls: int = 0  # playback ran dry in the middle of the reply
    stall_ms: Milliseconds = 0.0
    heard: str = ""
    reply: str = ""
    over_reply: bool = False  # the clip was played over the reply to a question; the rest is for those
    question_end_s: Seconds | None = None
    question_latency_ms: Milliseconds | None = None
    stopped: bool | None = None  # None if there was no reply to play it over
    stop_ms: Milliseconds | None = None  # the clip's onset to the last sound of that reply
    caller_late_ms: Milliseconds = 0.0  # the caller was held up, so the times may be this much too long
