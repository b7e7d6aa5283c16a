"""Many calls as one result. Each is paired by itself, and they are then laid end to end on one timeline."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from backchat.meter.options import Options
from backchat.meter.pairing import PairedTurn, Pairing
from backchat.meter.result import Result, analyse, describe, summarise, warnings
from backchat.meter.timeline import Span, Timeline

_MOST_NAMED = 3  # of the calls that share a warning


class Pool:
    def __init__(self, source: str) -> None:
        self.timeline = Timeline(source)
        self.left_out: list[str] = []  # why, for each call that could not be measured
        self._pairing = Pairing([], [], [])
        self._calls: list[dict[str, Any]] = []
        # Where each row of these two tables lies in its own call.
        self._places: dict[str, list[dict[str, Any]]] = {"turns": [], "interruptions": []}
        self._warned: defaultdict[str, list[str]] = defaultdict(list)

    def add(self, name: str, call: Timeline, options: Options) -> None:
        pairing, start_s = analyse(call, options), self.timeline.duration_s
        if pairing.user and not call.bot.all_blocks:
            _leave_last_unanswered(pairing)
        summary = summarise(pairing)
        row = {"call": name, "start_s": round(start_s, 4), "duration_s": round(call.duration_s, 3)}
        row |= {key: summary[key] for key in ("user_turns", "measured", "cut_off", "unanswered")}
        row |= {f"{key}_ms": (summary["latency_ms"] or {}).get(key) for key in ("p50", "p95")}
        self._calls.append(row)
        moments_s = {
            "turns": [turn.moment_s for turn in pairing.turns],
            "interruptions": [each.start_s for each in pairing.interruptions],
        }
        for table, places in self._places.items():
            places += [{"call": name, "call_at_s": round(at_s, 4)} for at_s in moments_s[table]]
        for warning in warnings(call, pairing):
            self._warned[warning].append(name)
        self._append(call, pairing, start_s)

    def result(self, options: Options) -> Result:
        notes = [f"Left out: {why}." for why in self.left_out]
        notes += [f"{_some(names)}: {warning}" for warning, names in self._warned.items()]
        result = describe(self.timeline, self._pairing, options)
        for table, places in self._places.items():
            for row, place in zip(result[table], places, strict=True):
                row |= place
        given = len(self._calls) + len(self.left_out)
        count = f"{len(self._calls)} of {given}" if self.left_out else given
        source = f"{self.timeline.source}: {count} calls"
        return result | {"source": source, "warnings": notes, "calls": self._calls}

    def _append(self, call: Timeline, pairing: Pairing, start_s: float) -> None:
        def later(moment_s: float | None) -> float | None:
            return None if moment_s is None else moment_s + start_s

        def moved(spans: list[Span]) -> list[Span]:
            return [Span(span.start_s + start_s, span.end_s + start_s) for span in spans]

        pooled = self.timeline
        for turn in pairing.turns:
            self._pairing.turns.append(
                replace(turn, user_end_s=later(turn.user_end_s), bot_start_s=later(turn.bot_start_s))
            )
        for each in pairing.interruptions:
            self._pairing.interruptions.append(
                replace(each, start_s=each.start_s + start_s, bot_end_s=each.bot_end_s + start_s)
            )
        self._pairing.user += moved(pairing.user)
        pooled.bot.blocks += moved(call.bot.all_blocks)
        for lane, own in ((pooled.user, call.user), (pooled.bot, call.bot)):
            lane.noises += moved(own.ignored)
            lane.envelope.add_heights(start_s, own.envelope.step_s, own.envelope.heights)
        pooled.events += [event._replace(at_s=event.at_s + start_s) for event in call.events]
        for gap in call.discontinuities:
            pooled.discontinuities.append(
                gap._replace(start_s=gap.start_s + start_s, end_s=gap.end_s + start_s)
            )
        pooled.malformed_events += call.malformed_events
        pooled.duration_s += call.duration_s


def _leave_last_unanswered(pairing: Pairing) -> None:
    """A caller who hangs up on a bot that never spoke was not saying goodbye, however soon they did it."""
    end_s = pairing.user[-1].end_s
    if all(turn.user_end_s != end_s for turn in pairing.turns):
        pairing.turns.append(PairedTurn(end_s, None, flags=["unanswered"]))


def _some(names: list[str]) -> str:
    others = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {others} more" if others > 0 else "")
