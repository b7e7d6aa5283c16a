"""Figures as people read them, the same in the terminal, the window and the report."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

# A turn's columns beyond its latency. The bridge's two are always shown, so that their absence is too.
_TURN_COLUMNS = {
    "sustained_ms": "Sustained",
    "waited_ms": "Whole wait",
    "perceived_ms": "Perceived",
    "end_of_turn_ms": "Wait",
    "after_end_of_turn_ms": "After wait",
    "vad_delta_ms": "Δvad",
    "playout_delta_ms": "Δplayout",
}
COLUMN_MEANINGS = {
    "latency_ms": "Milliseconds from the user's last sound to the reply's first.",
    "sustained_ms": "The same, to the speech that follows a filler.",
    "waited_ms": "From when the user first stopped and waited, to the reply.",
    "perceived_ms": "The latency plus the delays that the two sound devices report.",
    "end_of_turn_ms": "The part of the latency in which the assistant waited for more speech.",
    "after_end_of_turn_ms": "The rest of the latency.",
    "vad_delta_ms": "How long after the user stopped the agent reported it.",
    "playout_delta_ms": "How long after the agent reported speaking its sound began.",
    "stop_ms": "Milliseconds from the user's first sound over a reply to that reply's last.",
    "noticed_ms": "How long after the user began the agent reported it.",
}
FLAG_MEANINGS = {
    "barge_in": "The user's turn began over the last reply.",
    "filler": "The reply opens with a short word and a gap.",
    "spoke_again": "The user waited 2 s or more, and spoke again before the reply.",
    "after_cut_off": "The rest of a turn that had been cut off. It is not a turn of its own.",
    "cut_off": "The bot began before the user had finished, or in a pause of theirs.",
    "double_talk": "The user was still speaking as the bot began.",
    "unanswered": "The user spoke and waited, and no reply came.",
    "greeting": "The bot spoke first.",
    "self_continuation": "The bot spoke again, unasked.",
    "discontinuity": "Audio was lost or a device changed, so the timing cannot be trusted.",
    "unfinished": "The reply never ended.",
    "self_interrupted": "The bot cancelled its reply while nobody was speaking.",
    "talked_through": "The bot took no notice of the interruption.",
}
_KINDS_OF_ROW = "measured", "cut off", "unanswered", "with lost audio", "in which the bot spoke unasked"


def ms(value_ms: float | None) -> str:
    return "N/A" if value_ms is None else f"{round(value_ms):,}"


def clock(seconds: float, decimals: int = 0) -> str:
    minutes, rest = divmod(round(max(0, seconds), decimals), 60)
    hours, minutes = divmod(int(minutes), 60)
    width = 3 + decimals if decimals else 2
    seconds_text = f"{rest:0{width}.{decimals}f}"
    return f"{hours}:{minutes:02}:{seconds_text}" if hours else f"{minutes}:{seconds_text}"


def flags(names: list[str]) -> str:
    return ", ".join(name.replace("_", " ") for name in names)


def percent(count: int, total: int) -> str:
    """Only none is 0, and only all is 100."""
    share = 100 * count / total
    if count in (0, total) or 10 <= share <= 99:
        return f"{share:.0f}"
    if share < 0.1:
        return "<0.1"
    return ">99.9" if share > 99.9 else f"{round(share, 1):g}"


def cut_offs(summary: dict[str, Any]) -> str:
    turns = summary["user_turns"]
    return f"{percent(summary['cut_off'], turns)}% ({summary['cut_off']} of {turns})" if turns else "N/A"


def turn_moment_s(turn: dict[str, Any]) -> float:
    return float(turn["bot_start_s"] if turn["user_end_s"] is None else turn["user_end_s"])


def place(row: dict[str, Any], moment_s: float) -> str:
    """Where a turn or an interruption is found. In a pool, that is its call and the time within that call."""
    return f"{row['call']} {clock(row['call_at_s'], 1)}" if "call" in row else clock(moment_s, 1)


def turn_place(turn: dict[str, Any]) -> str:
    return place(turn, turn_moment_s(turn))


def tally(turns: list[dict[str, Any]]) -> str:
    """How the rows of the table of turns add up to the other counts."""
    kinds = Counter(_kind_of_row(turn) for turn in turns)
    parts = ", ".join(f"{kinds[kind]:,} {kind}" for kind in _KINDS_OF_ROW if kinds[kind])
    asked = sum(turn["user_end_s"] is not None for turn in turns)
    continued = sum("after_cut_off" in turn["flags"] for turn in turns)
    text = f"Rows: {len(turns):,} ({parts}). The user's turns: {asked - continued:,}"
    if continued:
        text += f", because a row marked “after cut off” ({continued:,}) is part of the turn before it"
    return text + "."


def _kind_of_row(turn: dict[str, Any]) -> str:
    if turn["counted"]:
        return "measured"
    if turn["user_end_s"] is None:
        return "in which the bot spoke unasked"
    if "unanswered" in turn["flags"]:
        return "unanswered"
    return "cut off" if "cut_off" in turn["flags"] else "with lost audio"


def calls_table(calls: list[dict[str, Any]]) -> list[list[str]]:
    """The headings, then a row for each call of a pool."""
    rows = [["Call", "Measured", "p50", "p95", "Cut off", "Unanswered"]]
    for call in calls:
        latencies = ms(call["p50_ms"]), ms(call["p95_ms"])
        rows.append(
            [call["call"], str(call["measured"]), *latencies, cut_offs(call), str(call["unanswered"])]
        )
    return rows


def turn_columns(summary: dict[str, Any]) -> dict[str, str]:
    """The keys and headings of the figures that this result's turns have."""
    shown = {name for name in _TURN_COLUMNS if summary[name]} | {"vad_delta_ms", "playout_delta_ms"}
    if "filler" not in summary["flags"]:
        shown.discard("sustained_ms")
    return {"latency_ms": "Latency"} | {name: label for name, label in _TURN_COLUMNS.items() if name in shown}


def gate(checked: Mapping[str, Any]) -> str:
    return f"{'Passed' if checked['passed'] else 'FAILED'}: {checked['message']}"


def device(info: dict[str, Any]) -> str:
    latency = "N/A" if info["latency_ms"] is None else f"{info['latency_ms']:g} ms"
    drift = "" if info["drift_ppm"] is None else f", drift {info['drift_ppm']:+g} ppm"
    return f"{info['name']} (latency {latency}{drift})"
