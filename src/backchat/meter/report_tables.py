"""The report's tables, as HTML. Whatever came from a session is escaped here."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

from backchat.meter import words
from backchat.meter.result import STATISTICS, Result, figures

_WORD_COLUMNS = "clip", "heard", "reply"  # of a call's clips


def turns_table(result: Result) -> str:
    """The flags come straight after the latency, so that a phone shows them."""
    turns, clips = result["turns"], result.get("clips", ())
    if not turns:
        return '<p class="dim">No turn was found.</p>'
    columns = words.turn_columns(result["summary"]).items()
    extras = {key: label for key, label in columns if key != "latency_ms" and _any_has(turns, key)}
    texts = [key for key in _WORD_COLUMNS if any(clip[key] for clip in clips)]
    headings = [*map(_sorting_heading, ("Turn", "At", "Latency")), _text_heading("Flags")]
    headings += [*map(_sorting_heading, extras.values()), *(_text_heading(key.title()) for key in texts)]
    rows = []
    for index, turn in enumerate(turns):
        at_s, flags = words.turn_moment_s(turn), words.flags(turn["flags"])
        cells = [_figure(turn["turn"], str(turn["turn"])), _place(turn, at_s)]
        cells.append(_ms(turn["latency_ms"], "latency"))
        cells.append(
            f'<td class="text">{flags if turn["counted"] else f"<strong>left out:</strong> {flags}"}</td>'
        )
        cells += [_ms(turn[key]) for key in extras]
        cells += [_words(clips[index][key]) for key in texts]
        kind = "counted" if turn["counted"] else "left-out"
        rows.append(_zooming_row(at_s, turn["bot_start_s"] or at_s, cells, kind))
    meanings = (
        {"left out": "Not in the latency figures."} if not all(turn["counted"] for turn in turns) else {}
    )
    meanings |= _flag_meanings(turns) | {label: words.COLUMN_MEANINGS[key] for key, label in extras.items()}
    glossary = _glossary({"Latency": words.COLUMN_MEANINGS["latency_ms"]} | meanings)
    return f'<p id="tally" class="dim">{words.tally(turns)}</p>{_table(headings, rows)}{glossary}'


def interruptions_table(interruptions: list[dict[str, Any]]) -> str:
    noticed = ["noticed_ms"] if _any_has(interruptions, "noticed_ms") else []
    headings = [_sorting_heading("At"), _sorting_heading("Time to silence"), _text_heading("Flags")]
    meanings = {"Time to silence": words.COLUMN_MEANINGS["stop_ms"]}
    if noticed:
        headings.append(_sorting_heading("Noticed after"))
        meanings["Noticed after"] = words.COLUMN_MEANINGS["noticed_ms"]
    rows = []
    for each in interruptions:
        cells = [_place(each, each["start_s"]), _ms(each["stop_ms"])]
        cells += [f'<td class="text">{words.flags(each["flags"])}</td>', *(_ms(each[key]) for key in noticed)]
        rows.append(_zooming_row(each["start_s"], each["bot_end_s"], cells))
    return _table(headings, rows) + _glossary(meanings | _flag_meanings(interruptions))


def calls_table(calls: list[dict[str, Any]]) -> str:
    labels, *texts = words.calls_table(calls)
    rows = []
    for call, (name, *shown) in zip(calls, texts, strict=True):
        values = (call[key] for key in ("measured", "p50_ms", "p95_ms", "cut_off", "unanswered"))
        cells = [_words(name), *map(_figure, values, shown)]
        rows.append(_zooming_row(call["start_s"], call["start_s"] + call["duration_s"], cells))
    return _table([_text_heading(labels[0]), *map(_sorting_heading, labels[1:])], rows)


def figures_table(summary: dict[str, Any]) -> str:
    rows = []
    for label, values in figures(summary):
        cells = (_ms(values[name]) for name in STATISTICS)
        rows.append(f'<tr><td class="text">{label}</td>{"".join(cells)}</tr>')
    return _table([_text_heading("ms"), *(f"<th>{name}</th>" for name in STATISTICS)], rows)


def _any_has(rows: Sequence[dict[str, Any]], key: str) -> bool:
    return any(row[key] is not None for row in rows)


def _flag_meanings(rows: Sequence[dict[str, Any]]) -> dict[str, str]:
    used = {flag for row in rows for flag in row["flags"]}
    return {words.flags([flag]): meaning for flag, meaning in words.FLAG_MEANINGS.items() if flag in used}


def _glossary(meanings: dict[str, str]) -> str:
    entries = (f"<dt>{term}</dt><dd>{escape(meaning)}</dd>" for term, meaning in meanings.items())
    return f"<dl>{''.join(entries)}</dl>"


def _table(headings: Iterable[str], rows: Iterable[str]) -> str:
    more = '<p class="more dim" hidden></p>'  # the script says here when the table scrolls
    head = f"<thead><tr>{''.join(headings)}</tr></thead>"
    return f'<div class="scroll"><table>{head}<tbody>{"".join(rows)}</tbody></table></div>{more}'


def _sorting_heading(label: str) -> str:
    return f'<th><button title="Sort by this">{label}</button></th>'


def _text_heading(label: str) -> str:
    return f'<th class="text">{label}</th>'


def _zooming_row(start_s: float, end_s: float, cells: Iterable[str], kind: str = "") -> str:
    zoom = f"{min(start_s, end_s)} {max(start_s, end_s)}"
    return f'<tr class="{kind}" tabindex="0" data-zoom="{zoom}">{"".join(cells)}</tr>\n'


def _place(row: dict[str, Any], at_s: float) -> str:
    """A pool's rows sort by call, and then by time."""
    return _figure(at_s, words.place(row, at_s), "place" if "call" in row else "")


def _ms(value_ms: float | None, kind: str = "") -> str:
    return _figure(value_ms, words.ms(value_ms), kind)


def _figure(value: float | None, shown: str, kind: str = "") -> str:
    if value is None:
        return '<td class="dim">N/A</td>'
    return f'<td class="{kind}" data-value="{value}">{escape(shown)}</td>'


def _words(text: str) -> str:
    return f'<td class="text words">{escape(text)}</td>'
