"""One HTML file that needs nothing else: the figures, a timeline to zoom, the histogram and every turn."""

import base64
import hashlib
import json
import math
from html import escape
from importlib.resources import files
from string import Template
from typing import Any

from backchat.meter import report_tables as tables
from backchat.meter import words
from backchat.meter.palette import COLOURS, EVENT_COLOURS
from backchat.meter.result import Result
from backchat.meter.timeline import Timeline

_MOST_BIN_LABELS = 6  # as many as a phone has room for


def render_report(result: Result, timeline: Timeline) -> str:
    assets = files("backchat.meter")
    script = (assets / "report.js").read_text("utf-8")
    about = [result["started"][:16].replace("T", " "), f"{words.clock(result['duration_s'])} long"]
    about += [f"{role}: {words.device(info)}" for role, info in result["devices"].items()]
    calls, interruptions = result.get("calls"), result["interruptions"]
    return Template((assets / "report.html").read_text("utf-8")).substitute(
        source=escape(result["source"]),
        about=escape(" · ".join(about)),
        colours="".join(f"--{name}:{colour};" for name, colour in COLOURS.items()),
        style=(assets / "report.css").read_text("utf-8"),
        notes=_notes(result),
        tiles="".join(_tiles(result)),
        legend=_legend(result),
        histogram=_histogram(result["summary"]["histogram"]),
        figures=tables.figures_table(result["summary"]),
        turns=tables.turns_table(result),
        calls=_card("Calls", tables.calls_table(calls)) if calls else "",
        interruptions=_card("Interruptions", tables.interruptions_table(interruptions))
        if interruptions
        else "",
        data=json.dumps(_drawn(result, timeline), separators=(",", ":")).replace("<", "\\u003c"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _drawn(result: Result, timeline: Timeline) -> dict[str, Any]:
    """What the script draws. Its labels are written here, so that they read as the tables do."""
    turns = []
    for turn in result["turns"]:
        label = (
            words.flags(turn["flags"][-1:])
            if turn["latency_ms"] is None
            else f"{words.ms(turn['latency_ms'])} ms"
        )
        hover = f"Turn {turn['turn']} at {words.turn_place(turn)}: {label}"
        drawn = {key: turn[key] for key in ("bot_start_s", "latency_ms", "counted")}
        turns.append(drawn | {"at_s": words.turn_moment_s(turn), "label": label, "hover": hover})
    return {name: result[name] for name in ("duration_s", "blocks", "ignored", "discontinuities")} | {
        "turns": turns,
        "interruptions": [
            [each["start_s"], each["bot_end_s"], f"{words.ms(each['stop_ms'])} ms"]
            for each in result["interruptions"]
        ],
        "calls": [{"name": call["call"], "start_s": call["start_s"]} for call in result.get("calls", ())],
        "events": [[event["at_s"], event["name"], event["category"]] for event in result["events"]],
        "outlines": {
            name: [lane.envelope.step_s, base64.b64encode(lane.envelope.heights.tobytes()).decode()]
            for name, lane in (("user", timeline.user), ("bot", timeline.bot))
        },
        "colours": COLOURS,
        "event_colours": EVENT_COLOURS,
    }


def _notes(result: Result) -> str:
    notes = [("passed" if gate["passed"] else "failed", words.gate(gate)) for gate in result["gates"]]
    notes += [("warning", warning) for warning in result["warnings"]]
    paragraphs = "".join(f'<p class="{kind}">{escape(text)}</p>' for kind, text in notes)
    return f'<div class="notes">{paragraphs}</div>' if notes else ""


def _tiles(result: Result) -> list[str]:
    summary = result["summary"]
    latency, asked = summary["latency_ms"] or {}, summary["user_turns"]
    tiles = [
        _tile("Median latency", words.ms(latency.get("p50")), "ms", "user stops to bot starts", "lead"),
        _tile("p95", words.ms(latency.get("p95")), "ms", f"turns measured: {summary['measured']:,}"),
    ]
    if counted := [turn for turn in result["turns"] if turn["counted"]]:
        slowest = max(counted, key=lambda turn: turn["latency_ms"])
        place = escape(f"turn {slowest['turn']} at {words.turn_place(slowest)}")
        button = f'<button id="slowest" data-index="{slowest["turn"] - 1}">{place}</button>'
        tiles.append(_tile("Slowest", words.ms(slowest["latency_ms"]), "ms", button))
    for label, count in (("Cut off", summary["cut_off"]), ("Unanswered", summary["unanswered"])):
        share = escape(words.percent(count, asked)) if asked else "N/A"
        tiles.append(_tile(label, share, "%", f"{count:,} of the user's {asked:,} turns"))
    stop_ms = words.ms((summary["stop_ms"] or {}).get("p50"))
    return [*tiles, _tile("Time to silence", stop_ms, "ms", f"interruptions: {summary['interruptions']:,}")]


def _legend(result: Result) -> str:
    meanings = {
        "user": "the user (shaded: speech)",
        "bot": "the bot",
        "speech": "a turn that counts",
        "alert": "a turn that is left out",
    }
    if result["discontinuities"]:
        meanings["alert"] += ", or lost audio"
    if result["interruptions"]:
        meanings["interruption"] = "an interruption, until the bot is silent"
    if any(result["ignored"].values()):
        meanings["dim"] = "underlined: a sound that is not this party's speech"
    if "calls" in result:
        meanings["text"] = "the start of a call"
    return "".join(
        f'<li><i style="background:{COLOURS[name]}"></i>{text}</li>' for name, text in meanings.items()
    )


def _card(heading: str, content: str) -> str:
    return f'<section class="card" id="{heading.lower()}"><h2>{heading}</h2>{content}</section>'


def _tile(label: str, value: str, unit: str, note: str, kind: str = "") -> str:
    unit = "" if value == "N/A" else f"<small>{unit}</small>"
    return f'<div class="card tile {kind}"><h2>{label}</h2><b>{value}{unit}</b><span>{note}</span></div>'


def _histogram(histogram: dict[str, Any] | None) -> str:
    if not histogram:
        return '<p class="dim">No turn was measured.</p>'
    counts, bars = histogram["counts"], []
    for index, count in enumerate(counts):
        start_ms = histogram["start_ms"] + index * histogram["bin_ms"]
        label = words.ms(start_ms) if index % math.ceil(len(counts) / _MOST_BIN_LABELS) == 0 else ""
        bars.append(
            f'<div title="{start_ms} to {start_ms + histogram["bin_ms"]} ms: {count}"><em>{count or ""}</em>'
            f'<i style="height:{85 * count / max(counts):.1f}%"></i><span>{label}</span></div>'
        )
    return f'<div class="bars">{"".join(bars)}</div>'
