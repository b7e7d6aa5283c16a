"""The limits that a result, or the change from one result to another, is held to in CI."""

import math
from collections.abc import Sequence
from typing import Any, TypedDict

import numpy as np

from backchat.meter import words
from backchat.meter.options import Options


class Gate(TypedDict):
    gate: str  # its flag
    limit: float
    value: float | None  # None if it could not be measured, which breaks the gate
    passed: bool
    message: str


def result_gates(measured_ms: Sequence[float], summary: dict[str, Any], options: Options) -> list[Gate]:
    gates = []
    if options.max_p95_ms is not None:
        gates.append(_p95_gate(measured_ms, summary["unanswered"], options.max_p95_ms))
    if options.max_wait_ms is not None:
        gates.append(_wait_gate(summary, options.max_wait_ms))
    if options.max_cut_off_percent is not None:
        gates.append(_cut_off_gate(summary, options.max_cut_off_percent))
    return gates


def slowdown_gate(comparison: dict[str, Any], limit_ms: float) -> Gate:
    """Broken if B's median or p95 is over the limit above A's, unless chance would explain it."""
    a, b = comparison["a"], comparison["b"]
    if _p95_is_unanswered(b["measured"], b["unanswered"]) and _unanswered_share(b) > _unanswered_share(a):
        return _unmeasured(
            "max-slowdown", limit_ms, f"unanswered turns: {b['unanswered']} in B, {a['unanswered']} in A"
        )
    rows = {name: comparison["latency_ms"][name] for name in ("p50", "p95")}
    real = {name: row for name, row in rows.items() if row["verdict"] != "no clear change"}
    if not real:
        message = "neither p50 nor p95 has clearly changed"
        return Gate(gate="max-slowdown", limit=limit_ms, value=0.0, passed=True, message=message)
    name = max(real, key=lambda name: real[name]["difference"])
    change_ms = real[name]["difference"]
    return _gate("max-slowdown", limit_ms, change_ms, f"{name} changed by {change_ms:+.1f} ms", " ms")


def cut_off_rise_gate(comparison: dict[str, Any], limit_points: float) -> Gate:
    a, b = comparison["a"], comparison["b"]
    if not a["user_turns"] or not b["user_turns"]:
        return _unmeasured("max-cut-off-rise", limit_points, "no turn was found")
    rise = round(100 * (b["cut_off"] / b["user_turns"] - a["cut_off"] / a["user_turns"]), 4)
    said = f"cut-offs went from {words.cut_offs(a)} to {words.cut_offs(b)}"
    return _gate("max-cut-off-rise", limit_points, rise, said, " points")


def _p95_gate(measured_ms: Sequence[float], unanswered: int, limit_ms: float) -> Gate:
    """An unanswered turn is slower than any limit."""
    if not measured_ms:
        return _unmeasured("max-p95", limit_ms, "there is no p95, because no turn was measured")
    if _p95_is_unanswered(len(measured_ms), unanswered):
        counts = f"{unanswered} unanswered, {len(measured_ms)} measured"
        why = f"p95 falls on an unanswered turn ({counts}), which is over the limit of {limit_ms:g} ms"
        return _unmeasured("max-p95", limit_ms, why)
    p95_ms = round(float(np.percentile([*measured_ms, *[max(measured_ms)] * unanswered], 95)), 1)
    name = "p95, with the unanswered turns as the slowest," if unanswered else "p95"
    return _gate("max-p95", limit_ms, p95_ms, f"{name} is {p95_ms:.1f} ms", " ms")


def _wait_gate(summary: dict[str, Any], limit_ms: float) -> Gate:
    if unanswered := summary["unanswered"]:
        return _unmeasured("max-wait", limit_ms, f"the longest wait never ended ({unanswered} unanswered)")
    if (longest_ms := summary["longest_wait_ms"]) is None:
        return _unmeasured("max-wait", limit_ms, "there is no longest wait, because no turn was measured")
    return _gate("max-wait", limit_ms, longest_ms, f"the longest wait is {longest_ms:.1f} ms", " ms")


def _cut_off_gate(summary: dict[str, Any], limit_percent: float) -> Gate:
    if not summary["user_turns"]:
        return _unmeasured(
            "max-cut-off", limit_percent, "there is no share cut off, because no turn was found"
        )
    percent = round(100 * summary["cut_off"] / summary["user_turns"], 4)
    return _gate(
        "max-cut-off", limit_percent, percent, f"{words.cut_offs(summary)} of turns were cut off", "%"
    )


def _p95_is_unanswered(measured: int, unanswered: int) -> bool:
    return math.ceil(0.95 * (measured + unanswered - 1)) >= measured


def _unanswered_share(side: dict[str, Any]) -> float:
    return float(side["unanswered"] / (side["measured"] + side["unanswered"]))


def _gate(flag: str, limit: float, value: float, said: str, unit: str) -> Gate:
    passed = value <= limit
    message = f"{said}, {'within' if passed else 'over'} the limit of {limit:g}{unit}"
    return Gate(gate=flag, limit=limit, value=value, passed=passed, message=message)


def _unmeasured(flag: str, limit: float, why: str) -> Gate:
    return Gate(gate=flag, limit=limit, value=None, passed=False, message=why)
