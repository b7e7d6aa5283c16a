"""The waits that a latency does not show: speech that got no reply, and silences that the user broke.

An utterance is the user's speech, joined across pauses shorter than the merge gap.
"""

from collections.abc import Sequence
from itertools import zip_longest

from backchat.meter.spans import Spans
from backchat.meter.timeline import Span

REACTION_S = 0.4  # someone who speaks sooner than this after the bot began was going to speak anyway
_REQUEST_S = 1.2  # "stop", "mm-hm" and "okay, bye" are shorter, and ask for no answer
_WAITING_S = 2.0  # people seldom pause this long inside a sentence
_GAVE_UP_S = 3.0  # or this long inside a turn, even to read out an address
_AFTER_LAST_WORD_S = 5.0  # a recording may run on this long after a goodbye


def interrupts_with_request(utterance: Span, reply: Span) -> bool:
    """Whether the user began during the reply, and said enough to expect an answer."""
    return reply.start_s + REACTION_S <= utterance.start_s < reply.end_s and utterance.length_s >= _REQUEST_S


def unanswered(utterances: Spans, replies: Spans, duration_s: float) -> list[Span]:
    """The utterances after which the user waited in silence, and no reply began."""
    found = []
    for utterance, following in zip_longest(utterances.all, utterances.all[1:]):
        if following:
            until_s, patience_s = following.start_s, _GAVE_UP_S
        else:
            until_s = duration_s
            patience_s = _GAVE_UP_S if utterance.length_s >= _REQUEST_S else _AFTER_LAST_WORD_S
        if _silent_wait_s(utterance, until_s, replies) >= patience_s:
            found.append(utterance)
    return found


def waiting_since_s(earlier: Sequence[Span], last: Span, replies: Spans) -> float | None:
    """When the user first stopped and waited, if they spoke again before any reply.

    `earlier` are the utterances since the last reply began, and `last` is the one that was answered.
    """
    since_s = None
    for utterance in reversed(earlier):
        waited_s = _silent_wait_s(utterance, last.start_s, replies)
        if waited_s >= _GAVE_UP_S:  # that utterance is an unanswered turn of its own
            break
        if waited_s >= _WAITING_S:
            since_s = utterance.end_s
        last = utterance
    return since_s


def _silent_wait_s(utterance: Span, until_s: float, replies: Spans) -> float:
    """How long both were silent after the utterance. It is 0 if it was answered, or asked for no answer."""
    if replies.starting(utterance.end_s, until_s):
        return 0.0
    reply = replies.last_begun(utterance.end_s)
    if not reply:
        return until_s - utterance.end_s
    if not _expects_answer(utterance, reply):
        return 0.0
    return until_s - max(utterance.end_s, reply.end_s)


def _expects_answer(utterance: Span, reply: Span) -> bool:
    """`reply` is the last one that began before the utterance ended."""
    if reply.end_s <= utterance.start_s or interrupts_with_request(utterance, reply):
        return True
    # The reply cut the user off. It was the answer, unless it stopped and the user went on.
    return utterance.end_s - reply.end_s >= _REQUEST_S
