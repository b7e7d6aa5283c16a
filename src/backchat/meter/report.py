"""One HTML file that needs nothing else: the figures, a timeline to zoom, the histogram and every turn."""

import base64
import hashlib
import json
from collections.abc import Iterable
from html import escape
from importlib.resources import files
from string import Template
from typing import Any

from backchat.meter import words
from backchat.meter.palette import COLOURS, EVENT_COLOURS
from backchat.meter.result import STATISTICS, Result, figures
from backchat.meter.timeline import Timeline


def render_report(result: Result, timeline: Timeline) -> str:
    summary, assets = result["summary"], files("backchat.meter")
    latency = summary["latency_ms"] or {}
    script = (assets / "report.js").read_text("utf-8")
    drawn = {name: result[name] for name in ("duration_s", "blocks", "interruptions", "discontinuities")} | {
        "turns": [
            [turn["user_end_s"], turn["bot_start_s"], turn["latency_ms"], turn["counted"]]
            for turn in result["turns"]
        ],
        "events": [[event["at_s"], event["name"], event["category"]] for event in result["events"]],
        "outlines": {
            name: [lane.envelope.step_s, base64.b64encode(lane.envelope.heights.tobytes()).decode()]
            for name, lane in (("user", timeline.user), ("bot", timeline.bot))
        },
        "colours": COLOURS,
        "event_colours": EVENT_COLOURS,
    }
    about = [result["started"][:16].replace("T", " "), words.clock(result["duration_s"])]
    about += [f"{role}: {words.device(info)}" for role, info in result["devices"].items()]
    share = summary["cut_off_share"]
    tiles = [
        _tile("Median latency", words.ms(latency.get("p50")), "ms", "user stops to bot starts", "lead"),
        _tile("p95", words.ms(latency.get("p95")), "ms", f"turns measured: {summary['measured']}"),
        _tile(
            "Cut off",
            "N/A" if share is None else f"{100 * share:.0f}",
            "%",
            f"{summary['cut_off']} of {summary['user_turns']} turns; {summary['unanswered']} unanswered",
        ),
        _tile(
            "Time to silence",
            words.ms((summary["stop_ms"] or {}).get("p50")),
            "ms",
            f"interruptions: {summary['interruptions']}",
        ),
    ]
    rows = ([label, *(words.ms(values[name]) for name in STATISTICS)] for label, values in figures(summary))
    return Template((assets / "report.html").read_text("utf-8")).substitute(
        source=escape(result["source"]),
        about=escape(" · ".join(about)),
        colours="".join(f"--{name}:{colour};" for name, colour in COLOURS.items()),
        warnings="".join(f'<p class="warning">{escape(warning)}</p>' for warning in result["warnings"]),
        tiles="".join(tiles),
        histogram=_histogram(summary["histogram"]),
        figures=_table(["ms", *STATISTICS], (("", row) for row in rows), text_columns={0}),
        turns=_turns(result),
        interruptions=_interruptions(result["interruptions"]),
        data=json.dumps(drawn, separators=(",", ":")).replace("<", "\\u003c"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _tile(label: str, value: str, unit: str, note: str, kind: str = "") -> str:
    unit = "" if value == "N/A" else f"<small>{unit}</small>"
    return f'<div class="card tile {kind}"><h2>{label}</h2><b>{value}{unit}</b><span>{note}</span></div>'


def _histogram(histogram: dict[str, Any] | None) -> str:
    if not histogram:
        return '<p class="dim">No turn was measured.</p>'
    counts, bars = histogram["counts"], []
    for index, count in enumerate(counts):
        start_ms = histogram["start_ms"] + index * histogram["bin_ms"]
        label = words.ms(start_ms) if index % (1 + len(counts) // 10) == 0 else ""
        bars.append(
            f'<div title="{start_ms} to {start_ms + histogram["bin_ms"]} ms: {count}"><em>{count or ""}</em>'
            f'<i style="height:{85 * count / max(counts):.1f}%"></i><span>{label}</span></div>'
        )
    return f'<div class="bars">{"".join(bars)}</div>'


def _turns(result: Result) -> str:
    columns = words.turn_columns(result["summary"])
    texts = [key for key in ("clip", "heard", "reply") if any(clip[key] for clip in result.get("clips", ()))]
    rows = []
    for index, turn in enumerate(result["turns"]):
        at_s = words.turn_moment_s(turn)
        cells = [str(turn["turn"]), words.clock(at_s, 1), *(words.ms(turn[name]) for name in columns)]
        cells += [words.flags(turn["flags"]), *(result["clips"][index][key] for key in texts)]
        rows.append((_zoom(at_s, turn["bot_start_s"] or at_s), cells))
    headings = ["Turn", "At", *columns.values(), "Flags", *map(str.title, texts)]
    return _table(headings, rows, text_columns=set(range(2 + len(columns), len(headings))))


def _interruptions(interruptions: list[dict[str, Any]]) -> str:
    rows = [
        (
            _zoom(each["start_s"], each["bot_end_s"]),
            [
                words.clock(each["start_s"], 1),
                words.ms(each["stop_ms"]),
                words.ms(each["noticed_ms"]),
                words.flags(each["flags"]),
            ],
        )
        for each in interruptions
    ]
    table = _table(["At", "Time to silence", "Noticed after", "Flags"], rows, text_columns={3})
    return f'<section class="card"><h2>Interruptions</h2>{table}</section>' if rows else ""


def _zoom(start_s: float, end_s: float) -> str:
    return f' tabindex="0" data-zoom="{min(start_s, end_s)} {max(start_s, end_s)}"'


def _table(headings: list[str], rows: Iterable[tuple[str, list[str]]], text_columns: set[int]) -> str:
    def cells(tag: str, values: list[str]) -> str:
        kinds = (
            ' class="text"' if index in text_columns else ' class="dim"' * (value == "N/A")
            for index, value in enumerate(values)
        )
        return "".join(
            f"<{tag}{kind}>{escape(value)}</{tag}>" for kind, value in zip(kinds, values, strict=True)
        )

    body = "".join(f"<tr{attributes}>{cells('td', values)}</tr>\n" for attributes, values in rows)
    head = f"<thead><tr>{cells('th', headings)}</tr></thead>"
    return f'<div class="scroll"><table>{head}<tbody>{body}</tbody></table></div>'
