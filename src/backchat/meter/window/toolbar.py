"""The bar along the top: Start, the switches, and the Events and Advanced menus."""

from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QHBoxLayout,
    QMenu,
    QPushButton,
    QSpinBox,
    QVBoxLayout,
    QWidget,
    QWidgetAction,
)

from backchat.meter.palette import EVENT_COLOURS
from backchat.meter.window.preferences import Preferences
from backchat.meter.window.style import label
from backchat.wire.rtvi import CATEGORIES

_SWITCHES = {
    "speech_band": ("Speech band", "Detect only in 300 to 3,400 Hz, which leaves out hum, fans and hiss."),
    "tint": ("VAD tint", "Colour what Silero takes for speech. It changes no number."),
    "wav": ("Record WAV", "Also save each lane's audio."),
}


class Toolbar(QWidget):
    changed = Signal(str, object)  # a preference's name and its new value

    def __init__(self, chosen: Preferences) -> None:
        super().__init__()
        self.start, self.elapsed = QPushButton("Start"), label("0:00", "figure")
        self.start.setObjectName("start")
        self.start.setCheckable(True)
        self.start.setFixedWidth(120)
        self.start.setToolTip("Space")
        self.start.setEnabled(False)
        self.follow, self.show_all, self.report = map(QPushButton, ("Follow", "Show all", "Open report"))
        self.report.setEnabled(False)
        self.switches = {name: QCheckBox(text) for name, (text, _) in _SWITCHES.items()}
        self.categories = {
            name: QCheckBox(name.upper() if name in ("tts", "llm", "stt") else name.title())
            for name in CATEGORIES
        }

        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(12)
        row.addWidget(self.start)
        row.addWidget(self.elapsed, 1)
        for name, box in self.switches.items():
            box.setChecked(getattr(chosen, name))
            box.setToolTip(_SWITCHES[name][1])
            self._report_changes(box.toggled, name)
            row.addWidget(box)
        row.addSpacing(8)
        for button in (_menu("Events", self._events(chosen)), _menu("Advanced", self._advanced(chosen))):
            row.addWidget(button)
        row.addSpacing(8)
        for action in (self.follow, self.show_all, self.report):
            row.addWidget(action)

    def show_recording(self, recording: bool, saved: bool) -> None:
        self.start.setChecked(recording)
        self.start.setText("Stop" if recording else "Start")
        self.switches["wav"].setEnabled(not recording)
        self.report.setEnabled(saved and not recording)

    def _report_changes(self, signal: Any, name: str) -> None:
        signal.connect(lambda value: self.changed.emit(name, value))

    def _events(self, chosen: Preferences) -> QWidget:
        def toggled() -> None:
            self.changed.emit(
                "hidden_events", [name for name, box in self.categories.items() if not box.isChecked()]
            )

        panel = QWidget()
        column = QVBoxLayout(panel)
        for name, box in self.categories.items():
            box.setChecked(name not in chosen.hidden_events)
            box.setStyleSheet(f"color: {EVENT_COLOURS[name]}")
            box.toggled.connect(toggled)
            column.addWidget(box)
        return panel

    def _advanced(self, chosen: Preferences) -> QWidget:
        gate, gap, port, bridge = QComboBox(), QDoubleSpinBox(), QSpinBox(), QCheckBox()
        gate.addItems(["auto", "on", "off"])
        gate.setCurrentText(chosen.echo_gate)
        gap.setRange(0, 30)
        gap.setSingleStep(0.1)
        gap.setSuffix(" s")
        gap.setValue(chosen.merge_gap_s)
        port.setRange(1, 65535)
        port.setKeyboardTracking(False)  # or it would listen on 8, 81 and 812 on the way to 8123
        port.setValue(chosen.rtvi_port)
        bridge.setChecked(not chosen.rtvi_off)
        self._report_changes(gate.currentTextChanged, "echo_gate")
        self._report_changes(gap.valueChanged, "merge_gap_s")
        self._report_changes(port.valueChanged, "rtvi_port")
        bridge.toggled.connect(lambda on: self.changed.emit("rtvi_off", not on))
        panel = QWidget()
        form = QFormLayout(panel)
        for text, editor in (
            ("Echo gate", gate),
            ("Merge gap", gap),
            ("RTVI bridge", bridge),
            ("RTVI port", port),
        ):
            form.addRow(text, editor)
        return panel


def _menu(title: str, panel: QWidget) -> QPushButton:
    button = QPushButton(f"{title} ▾")
    menu = QMenu(button)
    holder = QWidgetAction(menu)
    holder.setDefaultWidget(panel)
    menu.addAction(holder)
    button.setMenu(menu)
    return button
