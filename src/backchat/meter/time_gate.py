"""Ignores the microphone while the bot sounds, for an echo too loud to be told from the user by level."""

from bisect import bisect_left
from collections.abc import Sequence

from backchat.meter.spans import Spans, join
from backchat.meter.timeline import Span, Timeline

_ECHO_DELAY_S = 0.35  # a Bluetooth speaker's delay
_ECHO_TAIL_S = 0.45  # that or a room's reverberation
_WORD_S = 0.2  # what is left of a block after its echo must be this long


def hears_echo(user: Spans, bot: Sequence[Span]) -> bool:
    """Whether the microphone starts and stops with the bot, time after time, as no person does."""
    sounds = join(bot, 1.0)
    echoed = sum(
        bool(user.starting(sound.start_s - 0.02, sound.start_s + _ECHO_DELAY_S))
        and (last := user.last_begun(sound.end_s + _ECHO_DELAY_S)) is not None
        and abs(last.end_s - sound.end_s) < _ECHO_TAIL_S
        for sound in sounds
    )
    return echoed >= 2 and echoed > len(sounds) / 2


def without_echo(user: Sequence[Span], bot: Sequence[Span]) -> list[Span]:
    deaf = Spans(join([Span(block.start_s - 0.02, block.end_s + _ECHO_TAIL_S) for block in bot], 0))
    kept = []
    for block in user:
        start_s, end_s = block
        if (first := deaf.last_begun(start_s)) and first.end_s > start_s:
            start_s = first.end_s
        for gate in deaf.starting(start_s, end_s):
            # Where the echo took over from the user's voice, the bot began before the user had finished.
            kept.append(Span(start_s, min(end_s, gate.start_s + 0.03)))
            start_s = gate.end_s
        if end_s - start_s > (0 if start_s == block.start_s else _WORD_S):
            kept.append(Span(start_s, end_s))
    return kept


def without_early_leak(timeline: Timeline) -> list[Span]:
    """A live meter finds the bot's echo only after hearing some, so until then it is gated by time."""
    heard = timeline.user.all_blocks
    found_s = next((leak.found_s for leak in timeline.leaks if leak.lane == "user"), 0)
    early = bisect_left(heard, found_s, key=lambda block: block.start_s)
    return without_echo(heard[:early], timeline.bot.all_blocks) + heard[early:] if early else heard
