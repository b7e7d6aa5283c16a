"""The results panel: the headline, the distribution, and tables whose rows zoom the timeline."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import (
    QAbstractTableModel,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
    QVariantAnimation,
    Signal,
)
from PySide6.QtWidgets import QFrame, QGridLayout, QHBoxLayout, QTableView, QTabWidget, QVBoxLayout

from backchat.meter import words
from backchat.meter.pairing import PairedTurn, Pairing
from backchat.meter.palette import COLOURS
from backchat.meter.result import STATISTICS, summarise
from backchat.meter.timeline import Event
from backchat.meter.window.style import colour, label

Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()


class Rows(QAbstractTableModel):
    """Formats only the rows in view. The last column is text, the others are figures."""

    def __init__(self, headings: list[str], cells: Callable[[Any], list[str]]) -> None:
        super().__init__()
        self.items: Sequence[Any] = ()
        self._headings, self._cells = headings, cells

    def show(self, items: Sequence[Any]) -> None:
        if len(items) > len(self.items):  # a reset would lose the selection
            self.beginInsertRows(_ROOT, len(self.items), len(items) - 1)
            self.items = items
            self.endInsertRows()
        elif len(items) < len(self.items):
            self.beginResetModel()
            self.items = items
            self.endResetModel()
        self.items = items

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.items)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self._headings)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation != Qt.Orientation.Horizontal:
            return None
        return (
            self._headings[section] if role == Qt.ItemDataRole.DisplayRole else self._alignment(section, role)
        )

    def data(self, index: Index, role: int = 0) -> Any:
        if role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ForegroundRole):
            return self._alignment(index.column(), role)
        text = self._cells(self.items[index.row()])[index.column()]
        if role == Qt.ItemDataRole.DisplayRole:
            return text
        flagged = self._headings[index.column()] == "Flags"
        return colour("interruption" if flagged else "dim" if text == "N/A" or not index.column() else "text")

    def _alignment(self, column: int, role: int) -> Any:
        side = (
            Qt.AlignmentFlag.AlignLeft if column == len(self._headings) - 1 else Qt.AlignmentFlag.AlignRight
        )
        return side | Qt.AlignmentFlag.AlignVCenter if role == Qt.ItemDataRole.TextAlignmentRole else None


def _turn_span(turn: PairedTurn) -> tuple[float, float]:
    moments_s = [moment_s for moment_s in (turn.user_end_s, turn.bot_start_s) if moment_s is not None]
    return min(moments_s), max(moments_s)


class ResultsPanel(QFrame):
    zoom_wanted = Signal(float, float)

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("card")
        self.setFixedWidth(410)
        self.headline, self.cut_off, self._detail = label(), label(kind="figure"), label(kind="dim")
        self._detail.setWordWrap(True)
        self.headline.setFixedHeight(64)
        self._latest_s: float | None = None
        self._pulse = QVariantAnimation(self, startValue=1.0, endValue=0.0, duration=600)
        self._pulse.valueChanged.connect(self._size_headline)
        self._size_headline(0.0)
        self.statistics = {name: label(kind="figure") for name in STATISTICS}
        self._bars = pg.BarGraphItem(x=[], height=[], width=1, brush=colour("speech"), pen=None)
        self._plot = pg.PlotWidget(background=COLOURS["card"], enableMenu=False)
        self.tabs = QTabWidget()
        self.tabs.tabBar().setDrawBase(False)
        self.turns = self._add_table(
            "Turns",
            {"At": 62, "Latency": 66, "Δvad": 50, "Δplayout": 72, "Flags": 0},
            lambda turn: [
                words.clock(_turn_span(turn)[0]),
                *map(words.ms, (turn.latency_ms, turn.vad_delta_ms, turn.playout_delta_ms)),
                words.flags(turn.flags),
            ],
            _turn_span,
        )
        self.interruptions = self._add_table(
            "Interruptions",
            {"At": 62, "To silence": 86, "Noticed": 72, "Flags": 0},
            lambda each: [
                words.clock(each.start_s),
                words.ms(each.stop_ms),
                words.ms(each.noticed_ms),
                words.flags(each.flags),
            ],
            lambda each: (each.start_s, each.bot_end_s),
        )
        self.events = self._add_table(
            "Events",
            {"At": 94, "Name": 0},
            lambda event: [words.clock(event.at_s, 3), event.name],
            lambda event: (event.at_s, event.at_s),
        )
        self._lay_out()
        self.show_pairing(Pairing([], [], []))

    def show_pairing(self, pairing: Pairing) -> None:
        summary = summarise(pairing)
        latest = next((turn for turn in reversed(pairing.turns) if turn.counted), None)
        self.headline.setText(f"{words.ms(latest.latency_ms)} ms" if latest else "— ms")
        if latest and latest.bot_start_s != self._latest_s:
            self._pulse.start()
        self._latest_s = latest.bot_start_s if latest else None
        asked = summary["user_turns"]
        self.cut_off.setText(f"{words.percent(summary['cut_off'], asked)}%" if asked else "—")
        details = [f"{summary['measured']} measured", f"{summary['cut_off']} cut off"]
        if latest:
            perceived = "N/A" if latest.perceived_ms is None else f"{words.ms(latest.perceived_ms)} ms"
            details.append(f"perceived: {perceived}")
            if "filler" in latest.flags:
                details.append(f"sustained: {words.ms(latest.sustained_ms)} ms")
        self._detail.setText("  ·  ".join(details))
        for name, shown in self.statistics.items():
            shown.setText(words.ms(summary["latency_ms"][name]) if summary["latency_ms"] else "—")
        bins = summary["histogram"] or {"start_ms": 0, "bin_ms": 100, "counts": [0] * 10}
        centres_ms = bins["start_ms"] + (np.arange(len(bins["counts"])) + 0.5) * bins["bin_ms"]
        self._bars.setOpts(x=centres_ms, height=bins["counts"], width=0.88 * bins["bin_ms"])
        reach_ms = max(1, (8 - len(centres_ms)) / 2) * bins["bin_ms"]
        self._plot.setRange(
            xRange=(centres_ms[0] - reach_ms, centres_ms[-1] + reach_ms),
            yRange=(0, max(1, *bins["counts"])),
            padding=0,
        )
        _show(self.turns, pairing.turns)
        _show(self.interruptions, pairing.interruptions)

    def show_events(self, events: Sequence[Event]) -> None:
        _show(self.events, events)

    def _size_headline(self, pulse: float) -> None:
        ink = colour("speech").lighter(round(100 + 60 * pulse)).name()
        self.headline.setStyleSheet(f"font-size: {46 + round(7 * pulse)}px; font-weight: 700; color: {ink}")

    def _add_table(
        self,
        title: str,
        widths: dict[str, int],
        cells: Callable[[Any], list[str]],
        span: Callable[[Any], tuple[float, float]],
    ) -> QTableView:
        table, rows = QTableView(), Rows(list(widths), cells)
        rows.setParent(table)
        table.setModel(rows)
        table.verticalHeader().hide()
        table.verticalHeader().setDefaultSectionSize(25)
        table.horizontalHeader().setStretchLastSection(True)
        table.horizontalHeader().setHighlightSections(False)
        table.setShowGrid(False)
        table.setWordWrap(False)
        table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        for column, width in enumerate(widths.values()):
            table.setColumnWidth(column, width)
        for chosen in (table.clicked, table.activated):
            chosen.connect(lambda index: self.zoom_wanted.emit(*span(rows.items[index.row()])))
        self.tabs.addTab(table, title)
        return table

    def _lay_out(self) -> None:
        self._plot.addItem(self._bars)
        self._plot.hideAxis("left")
        self._plot.hideButtons()
        self._plot.setMouseEnabled(x=False, y=False)
        self._plot.setFixedHeight(110)
        axis = self._plot.getAxis("bottom")
        axis.setPen(colour("line"))
        axis.setTextPen(colour("dim"))
        axis.setStyle(maxTickLevel=0, tickLength=4)
        top, figures = QGridLayout(), QHBoxLayout()
        top.setVerticalSpacing(0)
        top.addWidget(label("LAST TURN", "heading"), 0, 0)
        top.addWidget(label("CUT OFF", "heading"), 0, 1, Qt.AlignmentFlag.AlignRight)
        top.addWidget(self.headline, 1, 0)
        top.addWidget(self.cut_off, 1, 1, Qt.AlignmentFlag.AlignRight)
        top.addWidget(self._detail, 2, 0, 1, 2)
        for name, shown in self.statistics.items():
            shown.setStyleSheet("font-size: 18px")
            pair = QVBoxLayout()
            pair.setSpacing(2)
            pair.addWidget(label(name.upper(), "heading"))
            pair.addWidget(shown)
            figures.addLayout(pair, 1)
        column = QVBoxLayout(self)
        column.setContentsMargins(16, 14, 16, 10)
        column.setSpacing(14)
        column.addLayout(top)
        column.addLayout(figures)
        column.addWidget(self._plot)
        column.addWidget(self.tabs, 1)


def _show(table: QTableView, items: Sequence[Any]) -> None:
    rows, bar = table.model(), table.verticalScrollBar()
    assert isinstance(rows, Rows)
    at_end = bar.value() == bar.maximum()
    rows.show(items)
    table.viewport().update()
    if at_end:
        table.scrollToBottom()
