"""The meter's results in a terminal. Results go to standard output; progress and notes to standard error."""

import math
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from backchat.meter import words
from backchat.meter.clip_result import ClipResult
from backchat.meter.compare import FEW_TURNS
from backchat.meter.options import Options
from backchat.meter.pairing import pair
from backchat.meter.result import STATISTICS, Result, figures
from backchat.meter.timeline import DeviceInfo, Timeline
from backchat.wire.printable import printable_line

_MOST_ROWS = 60
_BAR_CHARS = 40
_RECENT_BLOCKS = 200


def plain(text: str) -> str:
    """Names and words from outside cannot steer the terminal, nor fail to be encoded for it."""
    encoding = sys.stdout.encoding or "utf-8"
    return printable_line(text).encode(encoding, "replace").decode(encoding)


def note(text: str) -> None:
    print(plain(text), file=sys.stderr, flush=True)


def devices(infos: Mapping[str, DeviceInfo]) -> None:
    for role, info in infos.items():
        note(f"{role:<7}{words.device(info._asdict())}")


class AnalysisProgress:
    """Tells of each turn of a recording, once its response's first block has ended."""

    def __init__(self) -> None:
        self._blocks = 0
        self._told_s = -1.0

    def update(self, timeline: Timeline, options: Options) -> None:
        blocks = len(timeline.bot.blocks) + len(timeline.bot.tones)
        if blocks == self._blocks:
            return
        self._blocks = blocks
        for turn in pair(timeline.recent(_RECENT_BLOCKS), options).turns[-3:]:
            if turn.bot_start_s is not None and turn.bot_start_s > self._told_s:
                self._told_s = turn.bot_start_s
                latency = "" if turn.latency_ms is None else f"{words.ms(turn.latency_ms)} ms"
                note(f"{words.clock(turn.bot_start_s):>7} {latency:>9}  {words.flags(turn.flags)}")


def clip(row: ClipResult) -> None:
    if not row.over_reply:
        outcome = "no answer" if row.unanswered else f"{words.ms(row.latency_ms)} ms"
    elif row.stopped is None:
        outcome = "no reply to talk over"
    else:
        outcome = f"stopped in {words.ms(row.stop_ms)} ms" if row.stopped else "talked through"
    remarks = ["cut off"] if row.cut_off else []
    if row.stalls:
        remarks.append(f"{row.stalls} stalls")
    remarks += [f"“{text.strip()[:50]}”" for text in (row.heard, row.reply) if text]
    note(f"{row.clip:<24} {outcome:>9}  {'  '.join(remarks)}")


def result(found: Result, with_turns: bool) -> None:
    summary = found["summary"]
    if "calls" in found:
        _table(words.calls_table(found["calls"]), left={0})
    elif with_turns and 0 < len(found["turns"]) <= _MOST_ROWS:
        columns = words.turn_columns(summary)
        rows = [
            [
                str(turn["turn"]),
                words.turn_place(turn),
                *(words.ms(turn[name]) for name in columns),
                words.flags(turn["flags"]),
            ]
            for turn in found["turns"]
        ]
        _table([["Turn", "At", *columns.values(), "Flags"], *rows], left={len(columns) + 2})
    if histogram := summary["histogram"]:
        print()
        block = "█" if plain("█") == "█" else "#"
        for index, count in enumerate(histogram["counts"]):
            bar = block * math.ceil(_BAR_CHARS * count / max(histogram["counts"]))
            start_ms = histogram["start_ms"] + index * histogram["bin_ms"]
            print(f"{words.ms(start_ms):>7} ms  {bar} {count or ''}".rstrip())
    if rows := [
        [label, *(words.ms(values[name]) for name in STATISTICS)] for label, values in figures(summary)
    ]:
        _table([["ms", *STATISTICS], *rows], left={0})
    print(
        f"\nTurns measured: {summary['measured']}   Cut off: {words.cut_offs(summary)}   "
        f"Unanswered: {summary['unanswered']}   Interruptions: {summary['interruptions']}",
        flush=True,
    )


def comparison(found: dict[str, Any]) -> None:
    sides = found["a"], found["b"]
    for name, side in zip("AB", sides, strict=True):
        print(plain(f"{name}: {side['source']}"))
    rows = [["ms", "A", "B", "B - A", "95% interval", "B is"]]
    for name, row in found["latency_ms"].items():
        interval = f"{row['low']:+,.0f} to {row['high']:+,.0f}"
        rows.append(
            [
                name,
                words.ms(row["a"]),
                words.ms(row["b"]),
                f"{row['difference']:+,.0f}",
                interval,
                row["verdict"],
            ]
        )
    rows.append(["cut off", *map(words.cut_offs, sides), "", "", ""])
    rows += [[name, *(str(side[name]) for side in sides), "", "", ""] for name in ("unanswered", "measured")]
    _table(rows, left={0, 5})
    if min(side["measured"] for side in sides) < FEW_TURNS:
        note(f"Note: a verdict needs {FEW_TURNS} turns on each side.")


def _table(rows: Sequence[Sequence[str]], left: set[int]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    print()
    for row in rows:
        cells = (cell.ljust(widths[i]) if i in left else cell.rjust(widths[i]) for i, cell in enumerate(row))
        print(plain("   ".join(cells).rstrip()))
