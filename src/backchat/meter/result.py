"""A session's result: the versioned JSON object that every report is drawn from."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from backchat.meter.gates import result_gates
from backchat.meter.options import Options
from backchat.meter.pairing import Interruption, PairedTurn, Pairing, annotate, pair
from backchat.meter.timeline import Span, Timeline
from backchat.wire import rtvi

FORMAT = "backchat-meter"
VERSION = 1
_PERCENTILES = 50, 90, 95, 99
STATISTICS = ("mean", *(f"p{percentile}" for percentile in _PERCENTILES))
# The other figures of a turn that get a distribution, as they are named for people.
SIDE_FIGURES = {
    "sustained_ms": "To sustained speech",
    "waited_ms": "Whole wait",
    "perceived_ms": "Perceived (estimate)",
    "end_of_turn_ms": "End-of-turn wait",
    "after_end_of_turn_ms": "After the wait",
    "vad_delta_ms": "Δvad",
    "playout_delta_ms": "Δplayout",
}
_BIN_WIDTHS_MS = (10, 20, 50, 100, 200, 500, 1000, 2000, 5000)
_MOST_BINS = 24
_STUCK_S = 19  # the automatic threshold takes 20 s to rise over a new noise

Result = dict[str, Any]


def analyse(timeline: Timeline, options: Options) -> Pairing:
    return pair(timeline, options) if timeline.clips is None else _from_clips(timeline, timeline.clips)


def build_result(timeline: Timeline, options: Options) -> Result:
    return describe(timeline, analyse(timeline, options), options)


def describe(timeline: Timeline, pairing: Pairing, options: Options) -> Result:
    result: Result = {
        "format": FORMAT,
        "v": VERSION,
        "source": timeline.source,
        "started": timeline.started,
        "duration_s": round(timeline.duration_s, 3),
        "summary": summarise(pairing),
        "warnings": warnings(timeline, pairing),
        "turns": [{"turn": number, **_rounded(turn)} for number, turn in enumerate(pairing.turns, 1)],
        "interruptions": [_rounded(interruption) for interruption in pairing.interruptions],
        **({} if timeline.clips is None else {"clips": timeline.clips}),
        "options": asdict(options),
        "devices": {role: device._asdict() for role, device in timeline.devices.items()},
        "discontinuities": [gap._asdict() for gap in timeline.discontinuities],
        "events": [event._asdict() | {"category": rtvi.category(event.name)} for event in timeline.events],
        "malformed_events": timeline.malformed_events,
        "blocks": {"user": _pairs(pairing.user), "bot": _pairs(timeline.bot.all_blocks)},
        "ignored": {"user": _pairs(timeline.user.ignored), "bot": _pairs(timeline.bot.ignored)},
    }
    return result | {"gates": result_gates(latencies_ms(result), result["summary"], options)}


def summarise(pairing: Pairing) -> dict[str, Any]:
    counted = [turn for turn in pairing.turns if turn.counted]
    measured_ms = [turn.latency_ms for turn in counted if turn.latency_ms is not None]
    # A turn that was cut off and then answered is one turn of the user's.
    asked = [
        turn for turn in pairing.turns if turn.user_end_s is not None and "after_cut_off" not in turn.flags
    ]
    cut_off = sum("cut_off" in turn.flags for turn in asked)
    stops_ms = [each.stop_ms for each in pairing.interruptions if "discontinuity" not in each.flags]
    waits_ms = [
        wait_ms
        for turn in pairing.turns
        for wait_ms in (turn.latency_ms, turn.sustained_ms, turn.waited_ms)
        if wait_ms is not None and "discontinuity" not in turn.flags
    ]
    return {
        "user_turns": len(asked),
        "measured": len(counted),
        "cut_off": cut_off,
        "cut_off_share": round(cut_off / len(asked), 4) if asked else None,
        "unanswered": sum("unanswered" in turn.flags for turn in pairing.turns),
        "interruptions": len(pairing.interruptions),
        "latency_ms": distribution(measured_ms),
        **{name: distribution(getattr(turn, name) for turn in counted) for name in SIDE_FIGURES},
        "longest_wait_ms": max(waits_ms, default=None),
        "stop_ms": distribution(stops_ms),
        "histogram": histogram(measured_ms),
        "flags": dict(Counter(flag for turn in pairing.turns for flag in turn.flags)),
    }


def latencies_ms(result: Result) -> list[float]:
    return [ms for turn in result["turns"] if turn["counted"] and (ms := turn["latency_ms"]) is not None]


def statistics(samples: np.ndarray) -> np.ndarray:
    """Those that `STATISTICS` names, along the last axis."""
    return np.array([samples.mean(axis=-1), *np.percentile(samples, _PERCENTILES, axis=-1)])


def distribution(values: Iterable[float | None]) -> dict[str, float] | None:
    known = [value for value in values if value is not None]
    if not known:
        return None
    figures = [*statistics(np.array(known)), min(known), max(known)]
    names = (*STATISTICS, "min", "max")
    return {"n": len(known)} | {name: round(float(x), 1) for name, x in zip(names, figures, strict=True)}


def histogram(measured_ms: Sequence[float]) -> dict[str, Any] | None:
    if not measured_ms:
        return None
    spread_ms = max(measured_ms) - min(measured_ms)
    bins = min(_MOST_BINS, 6 + len(measured_ms) // 3)
    width_ms = next(
        (width for width in _BIN_WIDTHS_MS if spread_ms < width * bins), int(spread_ms // bins) + 1
    )
    indices = np.floor_divide(measured_ms, width_ms).astype(int)
    counts = np.bincount(indices - indices.min()).tolist()
    return {"start_ms": int(indices.min()) * width_ms, "bin_ms": width_ms, "counts": counts}


def figures(summary: dict[str, Any]) -> list[tuple[str, dict[str, float]]]:
    """The distributions worth showing, with their names."""
    names = {"latency_ms": "Latency", **SIDE_FIGURES, "stop_ms": "Time to silence"}
    if "filler" not in summary["flags"]:
        del names["sustained_ms"]
    return [(label, summary[name]) for name, label in names.items() if summary[name]]


def warnings(timeline: Timeline, pairing: Pairing) -> list[str]:
    found = list(timeline.warnings)
    for device in timeline.devices.values():
        if device.bluetooth:
            found.append(f"{device.name} is Bluetooth, which adds 100 to 300 ms that no lane shows.")
    for lane, gain_db, _ in timeline.leaks:
        other = "bot" if lane == "user" else "user"
        found.append(
            f"The echo gate is on: the {other} is heard in the {lane}'s lane, {-gain_db:.0f} dB down. "
            f"While the {other} speaks, only a sound well over that counts."
        )
    if pairing.echo_gated:
        found.append("The echo gate is on: interruptions cannot be measured. Headphones avoid the echo.")
    if any(block.length_s > _STUCK_S for block in pairing.user):
        found.append("The microphone was active for 20 s on end. If that was noise, set its threshold.")
    if timeline.discontinuities:
        found.append("Audio was lost or a device changed. The turns affected are flagged and not counted.")
    if timeline.malformed_events:
        found.append(f"Malformed RTVI messages skipped: {timeline.malformed_events}.")
    return found


def _from_clips(timeline: Timeline, clips: list[dict[str, Any]]) -> Pairing:
    """The caller knows where each of its turns ends, where a listener has to guess."""
    pairing = Pairing([], [], timeline.user.all_blocks)
    for clip in clips:
        start_s, end_s = clip["speech_start_s"], clip["speech_end_s"]
        latency_ms, sustained_ms = clip["latency_ms"], clip["sustained_ms"]
        if clip["over_reply"]:
            if clip["stop_ms"] is not None:
                stop_s = start_s + clip["stop_ms"] / 1000
                flags = [] if clip["stopped"] else ["talked_through"]
                pairing.interruptions.append(Interruption(start_s, stop_s, clip["stop_ms"], flags))
            end_s = clip["question_end_s"] or end_s
            latency_ms, sustained_ms = clip["question_latency_ms"], None
        flags = [flag for flag in ("cut_off", "unanswered", "unfinished", "self_interrupted") if clip[flag]]
        if sustained_ms not in (None, latency_ms):
            flags.append("filler")
        reply_s = None if latency_ms is None else end_s + latency_ms / 1000
        pairing.turns.append(PairedTurn(end_s, reply_s, latency_ms, flags, reply_s is not None, sustained_ms))
    annotate(pairing, timeline)
    return pairing


def _rounded(row: PairedTurn | Interruption) -> dict[str, Any]:
    return {name: round(value, 4) if isinstance(value, float) else value for name, value in vars(row).items()}


def _pairs(spans: Sequence[Span]) -> list[list[float]]:
    return [[round(span.start_s, 4), round(span.end_s, 4)] for span in spans]
