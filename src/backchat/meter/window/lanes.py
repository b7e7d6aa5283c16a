"""The timeline. Only what is in view is painted, a column a pixel, so an hour costs what a minute does."""

import time
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QImage, QMouseEvent, QPainter, QPaintEvent

from backchat.meter import words
from backchat.meter.pairing import Pairing
from backchat.meter.palette import COLOURS, EVENT_COLOURS
from backchat.meter.timeline import Event, Lane, Span, Timeline
from backchat.meter.window.style import colour
from backchat.wire.rtvi import category

_FOLLOW_S = 20
_FLASH_S = 0.5
_MARKER_PX, _MIDDLE_PX, _HOVER_PX = 18, 58, 6
_MOST_MARKERS = 400
_CENTRED = Qt.AlignmentFlag.AlignCenter


@dataclass
class Scene:
    timeline: Timeline = field(default_factory=lambda: Timeline("idle"))
    pairing: Pairing = field(default_factory=lambda: Pairing([], [], []))
    speech: Sequence[Span] | None = None  # the tint
    hidden_events: Sequence[str] = ()


class _ClockAxis(pg.AxisItem):  # type: ignore[misc]
    def tickSpacing(self, low: float, high: float, size: float) -> list[tuple[float, float]]:
        steps_s = (0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600)
        return [(next((step for step in steps_s if (high - low) / step < size / 80), 14400), 0)]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        return [words.clock(value, 0 if spacing >= 1 else 1 if spacing >= 0.1 else 2) for value in values]


class LanesView(pg.PlotWidget):  # type: ignore[misc]
    """PyQtGraph pans, zooms and labels the axis; the lanes are painted over it in pixels."""

    def __init__(self) -> None:
        self.shown, self.following = Scene(), True
        self.paint_s = 0.0  # how long the last frame took
        self._pointer: QPointF | None = None
        self._flashes_s = {"user": 0.0, "bot": 0.0}
        axis = _ClockAxis("bottom", pen=colour("line"), textPen=colour("dim"), maxTickLength=4)
        super().__init__(background=COLOURS["card"], axisItems={"bottom": axis}, enableMenu=False)
        self.hideAxis("left")
        self.hideButtons()
        self.setMouseEnabled(x=True, y=False)
        self.setLimits(xMin=0, minXRange=0.2)
        self.setXRange(0, _FOLLOW_S, padding=0)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setViewportUpdateMode(self.ViewportUpdateMode.FullViewportUpdate)
        self.getViewBox().sigRangeChangedManually.connect(self._moved_by_hand)

    @property
    def view_s(self) -> Span:
        return Span(*self.viewRange()[0])

    def zoom(self, start_s: float, end_s: float) -> None:
        self.following = False
        self.setXRange(start_s, end_s, padding=0)

    def follow(self) -> None:
        self.setXRange(0, _FOLLOW_S, padding=0)
        self.following = True

    def flash(self, lane: str) -> None:
        self._flashes_s[lane] = time.monotonic()

    def refresh(self) -> None:
        if self.following:
            width_s = self.view_s.length_s
            start_s = max(0, self.shown.timeline.duration_s - 0.95 * width_s)
            self.setXRange(start_s, start_s + width_s, padding=0)
        self.viewport().update()

    def hovered(self) -> tuple[Event, float, str] | None:
        """The marker under the pointer, the last edge of sound before it, and what that edge was."""
        if self._pointer is None:
            return None
        pointer_x, timeline = self._pointer.x(), self.shown.timeline
        event = min(self._markers(), key=lambda each: abs(self._x(each.at_s) - pointer_x), default=None)
        if event is None or abs(self._x(event.at_s) - pointer_x) > _HOVER_PX:
            return None
        edges = [(0.0, "the start")]
        for who, lane in (("user", timeline.user), ("bot", timeline.bot)):
            blocks = lane.all_blocks
            if index := bisect_right(blocks, event.at_s, key=lambda block: block.start_s):
                start_s, end_s = blocks[index - 1]
                edges.append(
                    (end_s, f"the {who} stopped") if end_s <= event.at_s else (start_s, f"the {who} started")
                )
        return event, *max(edges)

    def interruption_tip(self) -> str | None:
        """What there is to say of the interruption under the pointer."""
        if self._pointer is None:
            return None
        view, share = self.view_s, (self._pointer.x() - self._area.left()) / self._area.width()
        at_s, slack_s = view.start_s + share * view.length_s, 2 * view.length_s / self._area.width()
        for each in self.shown.pairing.interruptions:
            if each.start_s - slack_s <= at_s <= each.bot_end_s + slack_s:
                noticed = "N/A" if each.noticed_ms is None else f"{words.ms(each.noticed_ms)} ms"
                return f"the bot went on for {words.ms(each.stop_ms)} ms; it noticed after: {noticed}"
        return None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._pointer = event.position()
        super().mouseMoveEvent(event)
        self.viewport().update()

    def leaveEvent(self, event: QEvent) -> None:
        self._pointer = None
        self.viewport().update()

    def paintEvent(self, event: QPaintEvent) -> None:
        began_s = time.monotonic()
        super().paintEvent(event)
        self._paint_scene()
        self.paint_s = time.monotonic() - began_s

    def _paint_scene(self) -> None:
        area, timeline = self._area, self.shown.timeline
        height = (area.height() - _MARKER_PX - _MIDDLE_PX) // 2
        user = QRectF(area.left(), area.top() + _MARKER_PX, area.width(), height)
        middle = QRectF(area.left(), user.bottom(), area.width(), _MIDDLE_PX)
        bot = user.translated(0, height + _MIDDLE_PX)
        with QPainter(self.viewport()) as painter:
            painter.setClipRect(area)
            font = QFont(self.font())
            font.setPixelSize(12)
            font.setBold(True)
            painter.setFont(font)
            self._paint_lane(painter, user, "user", timeline.user, self.shown.speech)
            self._paint_lane(painter, bot, "bot", timeline.bot, None)
            for gap in timeline.discontinuities:
                box = self._box(gap.start_s, gap.end_s, user.top(), bot.bottom() - user.top())
                painter.fillRect(box, colour("alert", 0.2))
                _write(painter, QPointF(box.center().x(), box.bottom() - 14), "⚠", "alert")
            self._paint_markers(painter, area)
            painter.fillRect(middle, colour("card"))
            self._paint_gaps(painter, middle)
            if self._pointer and middle.contains(self._pointer) and (tip := self.interruption_tip()):
                self._paint_tip(painter, self._pointer.x(), middle.bottom() + 16, tip, colour("interruption"))
            else:
                self._paint_hover(painter, user)
            if not timeline.duration_s:
                _write(
                    painter,
                    middle.center(),
                    "Check that both meters move, press Space, and talk to your agent",
                    "dim",
                )

    @property
    def _area(self) -> QRectF:
        return QRectF(self.getViewBox().sceneBoundingRect().toRect())

    def _moved_by_hand(self, *_: Any) -> None:
        self.following = self.following and self.view_s.end_s >= self.shown.timeline.duration_s

    def _x(self, moment_s: float) -> float:
        area, view = self._area, self.view_s
        return area.left() + (moment_s - view.start_s) / view.length_s * area.width()

    def _box(self, start_s: float, end_s: float, top: float, height: float) -> QRectF:
        left = self._x(start_s)
        return QRectF(left, top, max(1, self._x(end_s) - left), height)

    def _covered(self, spans: Sequence[Span], columns: int) -> np.ndarray:
        """Which columns of the view lie in one of these spans."""
        view = self.view_s
        first = bisect_left(spans, view.start_s, key=lambda span: span.end_s)
        inside = np.reshape(
            spans[first : bisect_left(spans, view.end_s, key=lambda span: span.start_s)], (-1, 2)
        )
        edges = ((inside - view.start_s) / view.length_s * columns + [0, 1]).astype(np.intp).clip(0, columns)
        opened, closed = (np.bincount(side, minlength=columns + 1) for side in edges.T)
        return np.cumsum(opened - closed)[:columns] > 0

    def _paint_lane(
        self, painter: QPainter, box: QRectF, name: str, lane: Lane, speech: Sequence[Span] | None
    ) -> None:
        scale = self.devicePixelRatioF()
        columns, rows = int(box.width() * scale), max(2, int(box.height() * scale))
        heights = lane.envelope.columns(*self.view_s, columns)
        half = np.maximum(0.6, heights / max(70, lane.envelope.tallest) * rows * 0.38).astype(np.float32)
        half[np.linspace(*self.view_s, columns) > self.shown.timeline.duration_s] = 0
        active = self._covered(lane.all_blocks, columns)
        glow = 0.18 * max(0, 1 - (time.monotonic() - self._flashes_s[name]) / _FLASH_S)
        ground = np.where(active, _mixed(name, 0.11 + glow), _mixed(name, glow))
        ink = np.where(active, _mixed(name, 1), _mixed("dim", 0.5))
        if speech is not None:
            ink = np.where(
                active, np.where(self._covered(speech, columns), _mixed("speech", 1), _mixed("dim", 0.8)), ink
            )
        from_centre = np.abs(np.arange(rows, dtype=np.float32) - rows // 2)[:, None]
        pixels = np.where(from_centre < half, ink, ground)
        painter.drawImage(box, QImage(pixels.data, columns, rows, QImage.Format.Format_RGB32))
        painter.setPen(colour(name))
        painter.drawText(box.topLeft() + QPointF(10, 20), "YOU" if name == "user" else "BOT")

    def _paint_gaps(self, painter: QPainter, box: QRectF) -> None:
        view, pairing, y = self.view_s, self.shown.pairing, box.top() + 40
        marks = [
            (each.start_s, each.bot_end_s, each.stop_ms, "interruption") for each in pairing.interruptions
        ]
        marks += [
            (turn.user_end_s, turn.bot_start_s, turn.latency_ms, "text" if turn.counted else "alert")
            for turn in pairing.turns
            if turn.latency_ms is not None and turn.user_end_s is not None and turn.bot_start_s is not None
        ]
        left, per_second, free_x = self._x(0), box.width() / view.length_s, -np.inf
        for start_s, end_s, value_ms, ink in sorted(
            m for m in marks if m[1] >= view.start_s and m[0] <= view.end_s
        ):
            bar, pen = (
                QRectF(left + start_s * per_second, y - 7, max(1, (end_s - start_s) * per_second), 14),
                colour(ink),
            )
            if ink == "interruption" or bar.width() < 3:
                painter.fillRect(bar, pen)
            else:
                painter.fillRect(bar.adjusted(0, 6, 0, -6), pen)
                for edge_x in (bar.left(), bar.right() - 1):
                    painter.fillRect(QRectF(edge_x, bar.top(), 1, bar.height()), pen)
            if bar.center().x() - 30 > free_x:
                _write(painter, QPointF(bar.center().x(), y - 22), f"{words.ms(value_ms)} ms", ink)
                free_x = bar.center().x() + 30

    def _markers(self) -> list[Event]:
        events = self.shown.timeline.events
        first, end = (bisect_left(events, edge_s, key=lambda event: event.at_s) for edge_s in self.view_s)
        thinned = events[first : end : 1 + (end - first) // _MOST_MARKERS]
        return [event for event in thinned if category(event.name) not in self.shown.hidden_events]

    def _paint_markers(self, painter: QPainter, area: QRectF) -> None:
        left, per_second, markers = self._x(0), area.width() / self.view_s.length_s, self._markers()
        for event in markers:
            x, ink = round(left + event.at_s * per_second), EVENT_COLOURS[category(event.name)]
            painter.fillRect(QRectF(x - 1, area.top() + 4, 3, 10), colour(ink))
            if len(markers) < area.width() / 12:
                painter.fillRect(QRectF(x, area.top() + 14, 1, area.height() - 14), colour(ink, 0.22))

    def _paint_hover(self, painter: QPainter, lane: QRectF) -> None:
        if not (found := self.hovered()):
            return
        event, edge_s, edge = found
        ink, y = colour(EVENT_COLOURS[category(event.name)]), lane.top() + 62
        painter.fillRect(self._box(edge_s, event.at_s, y, 2), ink)
        for moment_s in (edge_s, event.at_s):
            painter.fillRect(self._box(moment_s, moment_s, lane.top(), self._area.height()), ink)
        self._paint_tip(
            painter,
            self._x(event.at_s),
            y - 24,
            f"{event.name[:60]}: {words.ms((event.at_s - edge_s) * 1000)} ms after {edge}",
            ink,
        )

    def _paint_tip(self, painter: QPainter, x: float, y: float, text: str, ink: QColor) -> None:
        width, area = painter.fontMetrics().horizontalAdvance(text) + 20, self._area
        tip = QRectF(max(area.left(), min(x - width / 2, area.right() - width - 1)), y - 13, width, 26)
        painter.setPen(ink)
        painter.setBrush(colour("card"))
        painter.drawRoundedRect(tip, 5, 5)
        painter.drawText(tip, _CENTRED, text)


def _write(painter: QPainter, centre: QPointF, text: str, ink: str) -> None:
    painter.setPen(colour(ink))
    painter.drawText(QRectF(centre.x() - 400, centre.y() - 10, 800, 20), _CENTRED, text)


def _mixed(name: str, share: float) -> np.uint32:
    """A colour over the page's, as a pixel."""
    over, under = (np.array(colour(each).getRgb()) for each in (name, "page"))
    return np.uint32(QColor(*(under + share * (over - under)).astype(int).tolist()).rgb())
