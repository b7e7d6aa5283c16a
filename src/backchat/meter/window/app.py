"""The window: it joins the live meter to the controls, the timeline and the results."""

import os
import signal
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, QTimer, QUrl
from PySide6.QtGui import QCloseEvent, QDesktopServices, QShortcut
from PySide6.QtWidgets import QApplication, QHBoxLayout, QVBoxLayout, QWidget

from backchat.errors import BackchatError
from backchat.meter import words
from backchat.meter.bridge import Bridge
from backchat.meter.exports import REPORT, new_folder
from backchat.meter.live import devices
from backchat.meter.live.rig import Rig
from backchat.meter.live.session import Meter
from backchat.meter.pairing import pair
from backchat.meter.result import warnings
from backchat.meter.timeline import Event, Timeline
from backchat.meter.tint import Tint
from backchat.meter.window import preferences, style
from backchat.meter.window.controls import LaneControls
from backchat.meter.window.lanes import LanesView, Scene
from backchat.meter.window.results import ResultsPanel
from backchat.meter.window.toolbar import Toolbar
from backchat.wire.rtvi import category

_FRAME_MS, _SLOWEST_FRAME_MS = 33, 400
_PAIRING_SHARE = 0.05  # of the time: the longer the session, the less often all of it is paired again
_ZOOM_MARGIN_S = 2.0


class Window(QWidget):
    def __init__(self, flags: dict[str, Any]) -> None:
        """`flags` are the command line's, which hold for this run only."""
        super().__init__()
        self._flags = flags
        self.preferences = chosen = preferences.load().updated(flags)
        self.meter: Meter | None = None
        self._bridge: Bridge | None = None
        self._tint: Tint | None = None
        self._problems: dict[str, str] = {}
        self._paired: object = None
        self._pair_after_s = 0.0
        self._onsets_s = {"user": -1.0, "bot": -1.0}
        self._listed: list[Event] = []
        self._events_seen = 0

        self.toolbar, self.lanes, self.results = Toolbar(chosen), LanesView(), ResultsPanel()
        self.controls = {
            "mic": LaneControls("MICROPHONE", "user", chosen.mic_threshold_db),
            "system": LaneControls("SYSTEM AUDIO", "bot", chosen.bot_threshold_db),
        }
        self.warning, self.status = style.label(kind="warning"), style.label(kind="dim")
        self._lay_out()
        self._connect()
        self._open_bridge()
        self._offer_devices()
        self._timer = QTimer(self, interval=_FRAME_MS)
        self._timer.timeout.connect(self._tick)
        self._timer.start()
        QTimer.singleShot(_FRAME_MS, self, self._open_devices)  # once there is something to look at

    def show_timeline(self, timeline: Timeline) -> None:
        self.lanes.shown = Scene(timeline)
        self._paired, self._pair_after_s, self._listed, self._events_seen = None, 0.0, [], 0
        self._onsets_s = dict.fromkeys(self._onsets_s, -1.0)

    def toggle(self) -> None:
        if not self.meter:
            return
        self._problems.pop("saving", None)
        try:
            self._stop(self.meter) if self.meter.recording else self._start(self.meter)
        except (BackchatError, OSError) as error:
            self._problems["saving"] = str(error)
        self.toolbar.show_recording(self.meter.recording, saved=bool(self.meter.folder))
        for controls in self.controls.values():
            controls.picker.setEnabled(not self.meter.recording)

    def change(self, name: str, value: Any) -> None:
        setattr(self.preferences, name, value)
        preferences.remember(**{name: value})
        if name in self.controls:
            self._open_devices()
        elif name.startswith("rtvi"):
            self._open_bridge()
        elif name == "hidden_events":
            self._listed, self._events_seen = [], 0
        if self.meter:
            self.meter.adjust(self.preferences.options)
        self._paired = None

    def closeEvent(self, event: QCloseEvent) -> None:
        self._timer.stop()
        if self.meter:
            if self.meter.recording:
                self.toggle()
            self.meter.rig.close()
        if self._bridge:
            self._bridge.close()
        self.meter = self._bridge = None

    def _start(self, meter: Meter) -> None:
        folder = None if self._flags.get("no_save") else new_folder(self._flags.get("out"))
        self.show_timeline(meter.start(folder, self.preferences.wav))
        self._tint = Tint(devices.RATE)
        self.lanes.follow()

    def _stop(self, meter: Meter) -> None:
        self._paired, self._pair_after_s = None, 0.0
        meter.stop()
        self._show_all()

    def _show_all(self) -> None:
        self.lanes.zoom(0, max(5, self.lanes.shown.timeline.duration_s))

    def _open_devices(self) -> None:
        if self.meter:
            self.meter.rig.close()
        self.meter = None
        self._problems.pop("devices", None)
        try:
            rig = Rig(self.preferences.mic, self.preferences.system, batch_s=0.02)
            self.meter = Meter(rig, self.preferences.options, self._bridge)
        except BackchatError as error:
            self._problems["devices"] = str(error)
        self.toolbar.start.setEnabled(bool(self.meter))

    def _offer_devices(self) -> None:
        try:
            inputs = devices.inputs()
        except (BackchatError, *devices.DEVICE_ERRORS):
            inputs = []
        for role, controls in self.controls.items():
            likely_first = sorted(inputs, key=lambda device: device.is_output != (role == "system"))
            controls.offer(likely_first, getattr(self.preferences, role))

    def _open_bridge(self) -> None:
        if self._bridge:
            self._bridge.close()
        self._bridge = None
        self._problems.pop("bridge", None)
        if not self.preferences.rtvi_off:
            host, origins = self._flags.get("rtvi_host", "127.0.0.1"), self._flags.get("rtvi_origin", ())
            try:
                self._bridge = Bridge(host, self.preferences.rtvi_port, origins)
            except BackchatError as error:
                self._problems["bridge"] = str(error)
        if self.meter:
            self.meter.bridge = self._bridge

    def _tick(self) -> None:
        if self.meter:
            self._listen(self.meter)
        scene = self.lanes.shown
        scene.speech = self._tint.speech if self._tint and self.preferences.tint else None
        scene.hidden_events = self.preferences.hidden_events
        changed = self._pair(scene)
        if changed or (self.meter and self.meter.recording):
            self.lanes.refresh()
        self.toolbar.elapsed.setText(words.clock(scene.timeline.duration_s))
        self._show_status(scene)
        # Painting holds the GIL, which the devices' threads need on time: a slow machine gets fewer frames.
        self._timer.setInterval(min(max(_FRAME_MS, round(3000 * self.lanes.paint_s)), _SLOWEST_FRAME_MS))

    def _listen(self, meter: Meter) -> None:
        try:
            mic, _ = meter.poll()
        except OSError as error:  # the disk is full
            self.toggle()
            self._problems["saving"] = f"the recording stopped: {error.strerror}"
            return
        for controls, detector in zip(
            self.controls.values(), (meter.detectors.user, meter.detectors.bot), strict=True
        ):
            controls.show_level(detector.level, detector.threshold)
        if not meter.recording:
            return
        if self._tint:
            self._tint.process(mic)
        for name, lane in (("user", meter.timeline.user), ("bot", meter.timeline.bot)):
            if lane.sounding and lane.sounding.start_s > self._onsets_s[name]:
                if self._onsets_s[name] <= min(self._onsets_s.values()):  # the other spoke last
                    self.lanes.flash(name)
                self._onsets_s[name] = lane.sounding.start_s

    def _pair(self, scene: Scene) -> bool:
        timeline, began_s = scene.timeline, time.monotonic()
        lanes = [(len(lane.blocks), len(lane.tones), lane.sounding) for lane in (timeline.user, timeline.bot)]
        state = lanes, len(timeline.events), len(timeline.discontinuities)
        if state == self._paired or began_s < self._pair_after_s:
            return False
        scene.pairing, self._paired = pair(timeline, self.preferences.options), state
        self.results.show_pairing(scene.pairing)
        new, self._events_seen = timeline.events[self._events_seen :], len(timeline.events)
        self._listed = self._listed + [
            event for event in new if category(event.name) not in scene.hidden_events
        ]
        self.results.show_events(self._listed)
        self._pair_after_s = began_s + min(2.0, (time.monotonic() - began_s) / _PAIRING_SHARE)
        return True

    def _show_status(self, scene: Scene) -> None:
        if self.meter and not scene.timeline.duration_s:
            scene.timeline.devices = self.meter.rig.devices  # so that Bluetooth is warned of before the start
        notes = [problem[0].upper() + problem[1:] + "." for problem in self._problems.values()]
        notes += warnings(scene.timeline, scene.pairing)
        self.warning.setText("\n".join(notes))
        self.warning.setVisible(bool(notes))
        parts = (
            [words.device(info._asdict()) for info in self.meter.rig.devices.values()] if self.meter else []
        )
        parts.append(
            f"RTVI {self._bridge.url} ({self._bridge.clients} connected)" if self._bridge else "RTVI off"
        )
        if self.meter and self.meter.folder and not self.meter.recording:
            parts = [f"Saved in {self.meter.folder}", parts[-1]]
        self.status.setText("   ·   ".join(parts))

    def _open_report(self) -> None:
        if self.meter and self.meter.folder:
            QDesktopServices.openUrl(QUrl.fromLocalFile(self.meter.folder.resolve() / REPORT))

    def _connect(self) -> None:
        actions: dict[Any, Callable[..., object]] = {
            self.toolbar.start: self.toggle,
            self.toolbar.follow: self.lanes.follow,
            self.toolbar.show_all: self._show_all,
            self.toolbar.report: self._open_report,
        }
        for button, action in actions.items():
            button.clicked.connect(action)
        self.toolbar.follow.clicked.connect(self.lanes.refresh)
        self.toolbar.changed.connect(self.change)
        space = QShortcut(Qt.Key.Key_Space, self)
        space.setAutoRepeat(False)
        space.activated.connect(self.toggle)
        self.results.zoom_wanted.connect(
            lambda start_s, end_s: self.lanes.zoom(start_s - _ZOOM_MARGIN_S, end_s + _ZOOM_MARGIN_S)
        )
        for (role, controls), lane in zip(self.controls.items(), ("mic", "bot"), strict=True):
            controls.picker.opening.connect(self._offer_devices)
            controls.device_chosen.connect(partial(self.change, role))
            controls.threshold_chosen.connect(partial(self.change, f"{lane}_threshold_db"))

    def _lay_out(self) -> None:
        self.setWindowTitle("Backchat meter")
        self.resize(1380, 780)
        self.warning.setWordWrap(True)
        self.status.setMinimumWidth(1)  # or a long device name would widen the window
        inputs, timeline = QHBoxLayout(), style.card()
        for controls in self.controls.values():
            inputs.addWidget(controls, 1)
        QVBoxLayout(timeline).addWidget(self.lanes)
        left, body, page = QVBoxLayout(), QHBoxLayout(), QVBoxLayout(self)
        left.addLayout(inputs)
        left.addWidget(self.warning)
        left.addWidget(timeline, 1)
        body.addLayout(left, 1)
        body.addWidget(self.results)
        page.setContentsMargins(14, 12, 14, 10)
        page.setSpacing(10)
        page.addWidget(self.toolbar)
        page.addLayout(body, 1)
        page.addWidget(self.status)


def open_window(flags: dict[str, Any]) -> int:
    # With no screen, Qt would abort the process.
    if sys.platform == "linux" and not any(
        map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))
    ):
        raise BackchatError("there is no display for the window; `backchat meter record` needs none")
    sys.setswitchinterval(0.0002)  # or a frame would delay each step of reading a device by 5 ms
    application = QApplication(["backchat"])
    style.apply(application)
    window = Window(flags)
    window.show()
    for number in (signal.SIGINT, signal.SIGTERM):  # closing saves; it waits its turn in the event loop
        signal.signal(number, lambda *_: QTimer.singleShot(0, window.close))
    return application.exec()
