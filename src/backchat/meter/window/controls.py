"""A lane's device picker, level meter and threshold."""

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QFrame, QGridLayout, QWidget

from backchat.audio.samples import to_db
from backchat.meter.live.devices import Input
from backchat.meter.window.style import colour, label

_LOWEST_DB = -80.0
_FALL_DB = 1.5  # a frame, so that the eye can follow a peak


class LevelMeter(QWidget):
    """Clicking or dragging sets the threshold."""

    dragged = Signal(float)

    def __init__(self, ink: str) -> None:
        super().__init__()
        self.level_db = self.threshold_db = _LOWEST_DB
        self._ink = ink
        self.setFixedHeight(20)
        self.setCursor(Qt.CursorShape.SizeHorCursor)
        self.setToolTip("The white tick is the threshold: speech should pass it, and the room should not.")

    def show_level(self, level: float, threshold: float) -> None:
        self.level_db = max(to_db(level), self.level_db - _FALL_DB, _LOWEST_DB)
        self.threshold_db = min(0, max(to_db(threshold), _LOWEST_DB))
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        share = min(1, max(0, event.position().x() / self.width()))
        self.dragged.emit(float(round(_LOWEST_DB * (1 - share))))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        level_x, tick_x = (self.width() * (1 - db / _LOWEST_DB) for db in (self.level_db, self.threshold_db))
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            for box, ink in (
                (QRectF(0, 5, self.width(), 10), colour("page")),
                (QRectF(0, 5, level_x, 10), colour(self._ink, 1 if level_x > tick_x else 0.35)),
                (QRectF(min(max(0, tick_x - 1.5), self.width() - 3), 0, 3, 20), colour("#ffffff")),
            ):
                painter.setBrush(ink)
                painter.drawRoundedRect(box, 3, 3)


class DevicePicker(QComboBox):
    opening = Signal()

    def showPopup(self) -> None:
        self.opening.emit()  # something may have been plugged in
        super().showPopup()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self) as painter:  # a style sheet can draw an arrow only from an image file
            painter.setPen(colour("dim"))
            painter.drawText(
                QRectF(self.width() - 26, 0, 22, self.height()), Qt.AlignmentFlag.AlignCenter, "▾"
            )


class LaneControls(QFrame):
    device_chosen = Signal(object)
    threshold_chosen = Signal(object)

    def __init__(self, title: str, ink: str, threshold_db: float | None) -> None:
        super().__init__()
        self.setObjectName("card")
        self.picker, self.meter, self.auto = DevicePicker(), LevelMeter(ink), QCheckBox("Auto")
        self._reading = label(kind="dim")
        self._reading.setFixedWidth(54)
        self.picker.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.picker.activated.connect(lambda: self.device_chosen.emit(self.picker.currentData()))
        self.auto.setChecked(threshold_db is None)
        self.auto.clicked.connect(
            lambda on: self.threshold_chosen.emit(None if on else self.meter.threshold_db)
        )
        self.meter.dragged.connect(self._dragged)
        heading = label(title, "heading")
        heading.setStyleSheet(f"color: {colour(ink).name()}")
        grid = QGridLayout(self)
        grid.setContentsMargins(14, 10, 14, 10)
        grid.addWidget(heading, 0, 0)
        grid.addWidget(self.picker, 0, 1, 1, 3)
        grid.addWidget(self.meter, 1, 0, 1, 2)
        grid.addWidget(self._reading, 1, 2)
        grid.addWidget(self.auto, 1, 3)
        grid.setColumnStretch(1, 1)

    def offer(self, inputs: list[Input], chosen: str | None) -> None:
        self.picker.clear()
        self.picker.addItem("System default", None)
        for device in inputs:
            self.picker.addItem(device.name, device.id)
        if chosen is not None and self.picker.findData(chosen) < 0:
            self.picker.addItem(chosen, chosen)
        self.picker.setCurrentIndex(0 if chosen is None else self.picker.findData(chosen))

    def show_level(self, level: float, threshold: float) -> None:
        self.meter.show_level(level, threshold)
        self._reading.setText(f"{self.meter.threshold_db:.0f} dB")

    def _dragged(self, threshold_db: float) -> None:
        self.auto.setChecked(False)
        self.threshold_chosen.emit(threshold_db)
