"""From blocks of sound to turns and interruptions. Every response and every unanswered question is a turn.

Odd ones are flagged, never dropped.
"""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from backchat.meter import waits
from backchat.meter.options import Options
from backchat.meter.spans import Spans, join
from backchat.meter.time_gate import hears_echo, without_early_leak, without_echo
from backchat.meter.timeline import HANGOVER_S, Span, Timeline
from backchat.wire import rtvi

TURN_CLOSED = "turn_closed"  # the event with which an agent says that it has stopped waiting for more

_SPOKE_ALONE_S = 0.2  # a word: a pause in which the user says one and stops is no sentence pause
_TALKED_THROUGH_S = 2.0  # a bot still going this long after the user's last word took no notice
FILLER_S = 0.6  # "Well," and "Hmm" are shorter
_FILLER_WAIT_S = 10.0  # speech that comes later than this after a blip is a reply of its own
_HEARD_OUT_S = 1.0  # a user who lets a reply run this long and end has given up the turn that it cut off
_EVENT_SLACK_S = 0.5  # how far on the wrong side of an edge an agent may report it


@dataclass
class PairedTurn:
    user_end_s: float | None
    bot_start_s: float | None
    latency_ms: float | None = None
    flags: list[str] = field(default_factory=list)
    counted: bool = False  # in the distribution
    sustained_ms: float | None = None
    perceived_ms: float | None = None
    vad_delta_ms: float | None = None
    playout_delta_ms: float | None = None
    end_of_turn_ms: float | None = None
    after_end_of_turn_ms: float | None = None
    waited_ms: float | None = None  # since the user first stopped, if they spoke again before the reply

    @property
    def moment_s(self) -> float:
        """When the user stopped, or else when the bot began unasked."""
        return self.user_end_s or self.bot_start_s or 0.0


@dataclass
class Interruption:
    start_s: float
    bot_end_s: float
    stop_ms: float
    flags: list[str] = field(default_factory=list)
    noticed_ms: float | None = None


@dataclass
class Pairing:
    turns: list[PairedTurn]
    interruptions: list[Interruption]
    user: list[Span]  # without the bot's echo
    echo_gated: bool = False


def milliseconds(seconds: float) -> float:
    return round(seconds * 1000, 1)


def responses(bot: Sequence[Span], user: Spans, gap_s: float, starts_s: Sequence[float] = ()) -> list[Span]:
    """The bot's blocks, joined across its sentence pauses."""
    found: list[Span] = []
    for block in bot:
        if found and block.start_s - found[-1].end_s < gap_s:
            pause_s = found[-1].end_s
            said = user.last_begun(block.start_s)
            prompted = said and max(said.start_s, pause_s) + _SPOKE_ALONE_S <= said.end_s <= block.start_s
            known_new = bisect_right(starts_s, block.start_s + 0.01) > bisect_left(starts_s, pause_s)
            if not prompted and not known_new:
                found[-1] = Span(found[-1].start_s, block.end_s)
                continue
        found.append(block)
    return found


def sustained_start_s(blocks: Sequence[Span]) -> float:
    """Where a reply gets going, after any blips that open it."""
    return next((block for block in blocks if block.length_s >= FILLER_S), blocks[-1]).start_s


def pair(timeline: Timeline, options: Options) -> Pairing:
    bot = timeline.bot.all_blocks
    heard = without_early_leak(timeline)
    gated = options.echo_gate == "on" or (options.echo_gate == "auto" and hears_echo(Spans(heard), bot))
    user = Spans(join(without_echo(heard, bot) if gated else heard, HANGOVER_S))
    replies = Spans(responses(bot, user, options.merge_gap_s, timeline.reply_starts_s))
    utterances = Spans(join(user.all, options.merge_gap_s))
    turns = [
        _turn(reply, replies.all[index - 1] if index else None, user, utterances)
        for index, reply in enumerate(replies.all)
    ]
    _find_fillers(turns, Spans(bot), user)
    _find_longer_waits(turns, utterances, replies)
    cut_offs = Spans(
        [reply for reply, turn in zip(replies.all, turns, strict=True) if "cut_off" in turn.flags]
    )
    for utterance in waits.unanswered(utterances, replies, timeline.duration_s):
        turns.append(_unanswered(utterance, cut_offs))
    turns.sort(key=lambda turn: turn.moment_s)
    interruptions = _interruptions(replies, user, options.merge_gap_s)
    pairing = Pairing(turns, interruptions, list(user.all), echo_gated=gated)
    annotate(pairing, timeline)
    return pairing


def _unanswered(utterance: Span, cut_offs: Spans) -> PairedTurn:
    flags = ["after_cut_off"] if cut_offs.starting(utterance.start_s, utterance.end_s) else []
    return PairedTurn(utterance.end_s, None, flags=[*flags, "unanswered"])


def _turn(reply: Span, previous: Span | None, user: Spans, utterances: Spans) -> PairedTurn:
    said, utterance = user.last_begun(reply.start_s), utterances.last_begun(reply.start_s)
    if not said or not utterance:
        return PairedTurn(None, reply.start_s, flags=["self_continuation" if previous else "greeting"])
    flags = []
    if previous:
        if said.end_s <= previous.start_s or said.end_s + _TALKED_THROUGH_S < previous.end_s:
            return _after_talking_on(reply, previous, utterances)
        if _same_turn_as(previous, reply, user):
            flags.append("after_cut_off")
        elif user.starting(max(previous.start_s, utterance.start_s), previous.end_s):
            flags.append("barge_in")
    if said.end_s > reply.start_s:
        return PairedTurn(said.end_s, reply.start_s, flags=[*flags, "double_talk", "cut_off"])
    resumed = user.starting(reply.start_s, reply.end_s)[:1]
    if resumed and _carried_on(said, resumed[0], reply):
        flags.append("cut_off")
    return PairedTurn(
        said.end_s, reply.start_s, milliseconds(reply.start_s - said.end_s), flags, "cut_off" not in flags
    )


def _after_talking_on(reply: Span, previous: Span, utterances: Spans) -> PairedTurn:
    """The bot spoke last. This is a late answer if the user asked for something over the previous reply."""
    for utterance in reversed(utterances.starting(previous.start_s, previous.end_s)):
        if waits.interrupts_with_request(utterance, previous):
            latency_ms = milliseconds(reply.start_s - utterance.end_s)
            return PairedTurn(utterance.end_s, reply.start_s, latency_ms, ["barge_in"], counted=True)
    return PairedTurn(None, reply.start_s, flags=["self_continuation"])


def _same_turn_as(previous: Span, reply: Span, user: Spans) -> bool:
    """Whether the previous reply cut the user off, and the user kept the turn until this one."""
    before, since = user.last_begun(previous.start_s), user.starting(previous.start_s, reply.start_s)
    if not before:
        return False
    if before.end_s <= previous.start_s and not (since and _carried_on(before, since[0], previous)):
        return False
    for said, following in pairwise([before, *since]):
        heard_out = said.end_s + _HEARD_OUT_S < previous.end_s < following.start_s
        if heard_out or following.start_s - said.end_s >= _TALKED_THROUGH_S:
            return False
    return True


def _carried_on(said: Span, resumed: Span, reply: Span) -> bool:
    """Whether the reply came in a pause of the user's turn."""
    soon = resumed.start_s < min(reply.start_s + waits.REACTION_S, reply.end_s)
    return soon and resumed.start_s - said.end_s < _TALKED_THROUGH_S


def _find_fillers(turns: list[PairedTurn], bot: Spans, user: Spans) -> None:
    for turn in turns:
        if turn.latency_ms is None or turn.user_end_s is None or turn.bot_start_s is None:
            continue
        until_s = turn.bot_start_s + _FILLER_WAIT_S
        until_s = next((block.start_s for block in user.starting(turn.bot_start_s, until_s)), until_s)
        blocks = bot.starting(turn.bot_start_s, until_s)
        start_s = sustained_start_s(blocks) if blocks else turn.bot_start_s
        turn.sustained_ms = milliseconds(start_s - turn.user_end_s)
        if start_s > turn.bot_start_s:
            turn.flags.append("filler")


def _find_longer_waits(turns: list[PairedTurn], utterances: Spans, replies: Spans) -> None:
    """There is a turn for each reply."""
    previous_s = -math.inf
    for turn, reply in zip(turns, replies.all, strict=True):
        asked = utterances.starting(previous_s, reply.start_s)
        if asked and (since_s := waits.waiting_since_s(asked[:-1], asked[-1], replies)) is not None:
            turn.waited_ms = milliseconds(reply.start_s - since_s)
            turn.flags.insert(0, "spoke_again")
        previous_s = reply.start_s


def _interruptions(replies: Spans, user: Spans, gap_s: float) -> list[Interruption]:
    found = []
    for reply in replies.all:
        for barge in join(user.starting(reply.start_s, reply.end_s), gap_s):
            flags = ["talked_through"] if reply.end_s > barge.end_s + _TALKED_THROUGH_S else []
            found.append(
                Interruption(barge.start_s, reply.end_s, milliseconds(reply.end_s - barge.start_s), flags)
            )
    return found


def annotate(pairing: Pairing, timeline: Timeline) -> None:
    """Add what the audio alone cannot say: the agent's own events, device delays and broken timing."""
    moments = defaultdict(list)
    for event in timeline.events:
        moments[rtvi.canonical(event.name)].append(event.at_s)

    def nearest(name: str, moment_s: float, before_s: float, after_s: float) -> float | None:
        """How long after the moment the event came."""
        times = moments[name]
        near = times[bisect_left(times, moment_s - before_s) : bisect_right(times, moment_s + after_s)]
        return min((milliseconds(at_s - moment_s) for at_s in near), key=abs, default=None)

    def broken(start_s: float, end_s: float) -> bool:
        return any(gap.start_s <= end_s and gap.end_s >= start_s for gap in timeline.discontinuities)

    delays_ms = [device.latency_ms for device in timeline.devices.values() if device.latency_ms is not None]
    for turn in pairing.turns:
        if turn.bot_start_s is None:
            continue
        start_s = turn.bot_start_s if turn.user_end_s is None else min(turn.user_end_s, turn.bot_start_s)
        if broken(start_s - HANGOVER_S, turn.bot_start_s):
            turn.flags.append("discontinuity")
            turn.counted = False
        gap_s = turn.bot_start_s - start_s
        spoke_ms = nearest(rtvi.BOT_STARTED, turn.bot_start_s, gap_s + _EVENT_SLACK_S, _EVENT_SLACK_S)
        turn.playout_delta_ms = None if spoke_ms is None else 0 - spoke_ms  # never -0.0
        if turn.latency_ms is None:
            continue
        turn.vad_delta_ms = nearest(rtvi.USER_STOPPED, start_s, HANGOVER_S, gap_s + _EVENT_SLACK_S)
        turn.end_of_turn_ms = nearest(TURN_CLOSED, start_s, HANGOVER_S, gap_s)
        if turn.end_of_turn_ms is not None:
            turn.after_end_of_turn_ms = round(turn.latency_ms - turn.end_of_turn_ms, 1)
        if len(delays_ms) == 2:
            turn.perceived_ms = round(turn.latency_ms + sum(delays_ms), 1)
    for interruption in pairing.interruptions:
        lasted_s = interruption.bot_end_s - interruption.start_s
        interruption.noticed_ms = nearest(
            rtvi.USER_STARTED, interruption.start_s, HANGOVER_S, lasted_s + _EVENT_SLACK_S
        )
        if broken(interruption.start_s, interruption.bot_end_s + HANGOVER_S):
            interruption.flags.append("discontinuity")
