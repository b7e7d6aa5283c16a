"""Signs that a recording's lanes are the wrong way round, or do not begin at the same moment."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from backchat.audio.samples import from_db
from backchat.meter.timeline import Span, Timeline

_CLEANER = from_db(-15)  # synthetic speech has no room behind it
_ROOM_FLOOR = from_db(-80)
_LONGER = 1.25
_STEP_S = 0.1
_LOOKED_AT_S = 600
_LARGEST_OFFSET_S = 15
_MUCH_OVERLAP = 0.15  # of the quieter party's speech; in ordinary calls it is under 0.1
_UNEQUAL_S = 0.5  # encoders pad a file by far less


def swap_warning(timeline: Timeline, mic_floor: float, bot_floor: float) -> str | None:
    """No one sign is proof, so they are weighed together. A sign that points the other way counts against."""
    user, bot = timeline.user.all_blocks, timeline.bot.all_blocks
    weight, signs = _swap_signs(user, bot, mic_floor, bot_floor)
    weight_against, _ = _swap_signs(bot, user, bot_floor, mic_floor)
    if weight - weight_against < 2:
        return None
    return f"The lanes may be the wrong way round: the user's {' and '.join(signs)}. If so, use --swap-lanes."


def _swap_signs(
    user: Sequence[Span], bot: Sequence[Span], mic_floor: float, bot_floor: float
) -> tuple[int, list[str]]:
    weights = {}
    if mic_floor < _CLEANER * bot_floor and bot_floor > _ROOM_FLOOR:
        weights["has far less room noise"] = 2
    if _spoken_s(user) > _LONGER * _spoken_s(bot):
        weights["does most of the talking"] = 1
    if bot[0].start_s < user[0].start_s and user[-1].end_s > bot[-1].end_s:
        weights["only ever answers"] = 1
    return sum(weights.values()), list(weights)


def overlap_warning(timeline: Timeline, offset_ms: float) -> str | None:
    """People take turns. If these two do so only when one lane is moved, it is out of place."""
    steps = round(min(timeline.duration_s, _LOOKED_AT_S) / _STEP_S)
    user, bot = _raster(timeline.user.all_blocks, steps), _raster(timeline.bot.all_blocks, steps)
    overlap = user @ bot
    if overlap <= _MUCH_OVERLAP * min(user.sum(), bot.sum()):
        return None
    reach = min(round(_LARGEST_OFFSET_S / _STEP_S), steps // 4)
    shifts = np.array(sorted(range(-reach, reach + 1), key=abs))
    overlaps = np.array([user @ np.roll(bot, shift) for shift in shifts])
    if overlaps.min() > overlap / 3:
        return None
    nearly_best = overlaps <= overlaps.min() + overlap / 20
    needed_ms = offset_ms + shifts[nearly_best.argmax()] * _STEP_S * 1000
    return (
        f"The voices overlap for {overlap * _STEP_S:.0f} s, but would take turns with about "
        f"--offset {needed_ms:.0f}. If the lanes do not begin at the same moment, give their true offset."
    )


def length_warning(mic_s: float, bot_s: float) -> str | None:
    if abs(mic_s - bot_s) < _UNEQUAL_S:
        return None
    return (
        f"The two files differ in length by {abs(mic_s - bot_s):.1f} s. "
        f"If they ended together but began apart, use --offset {(mic_s - bot_s) * 1000:.0f}."
    )


def _spoken_s(blocks: Sequence[Span]) -> float:
    return sum(block.length_s for block in blocks)


def _raster(blocks: Sequence[Span], steps: int) -> NDArray[np.float64]:
    speaking = np.zeros(steps)
    for start_s, end_s in blocks:
        speaking[round(start_s / _STEP_S) : round(end_s / _STEP_S)] = 1
    return speaking
