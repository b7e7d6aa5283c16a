"""Figures as people read them, the same in the terminal, the window and the report."""

from typing import Any

# A turn's columns beyond its latency. The bridge's two are always shown, so that their absence is too.
_TURN_COLUMNS = {
    "sustained_ms": "Sustained",
    "perceived_ms": "Perceived",
    "end_of_turn_ms": "Wait",
    "after_end_of_turn_ms": "After wait",
    "vad_delta_ms": "Δvad",
    "playout_delta_ms": "Δplayout",
}


def ms(value_ms: float | None) -> str:
    return "N/A" if value_ms is None else f"{round(value_ms):,}"


def clock(seconds: float, decimals: int = 0) -> str:
    minutes, rest = divmod(round(max(0, seconds), decimals), 60)
    hours, minutes = divmod(int(minutes), 60)
    return (
        f"{hours}:{minutes:02}" if hours else str(minutes)
    ) + f":{rest:0{2 + bool(decimals) + decimals}.{decimals}f}"


def flags(names: list[str]) -> str:
    return ", ".join(name.replace("_", " ") for name in names)


def cut_offs(summary: dict[str, Any]) -> str:
    turns = summary["user_turns"]
    return f"{summary['cut_off'] / turns:.0%} ({summary['cut_off']} of {turns})" if turns else "N/A"


def turn_moment_s(turn: dict[str, Any]) -> float:
    return float(turn["bot_start_s"] if turn["user_end_s"] is None else turn["user_end_s"])


def turn_columns(summary: dict[str, Any]) -> dict[str, str]:
    """The keys and headings of the figures that this result's turns have."""
    shown = {name for name in _TURN_COLUMNS if summary[name]} | {"vad_delta_ms", "playout_delta_ms"}
    if "filler" not in summary["flags"]:
        shown.discard("sustained_ms")
    return {"latency_ms": "Latency"} | {name: label for name, label in _TURN_COLUMNS.items() if name in shown}


def device(info: dict[str, Any]) -> str:
    latency = "N/A" if info["latency_ms"] is None else f"{info['latency_ms']:g} ms"
    drift = "" if info["drift_ppm"] is None else f", drift {info['drift_ppm']:+g} ppm"
    return f"{info['name']} (latency {latency}{drift})"
