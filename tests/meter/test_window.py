"""The real window, off screen, fed by scripted devices."""

import json
import os

import pytest

pytest.importorskip("PySide6.QtWidgets", reason="the window needs the extra `meter`", exc_type=ImportError)

from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from backchat.audio.resample import resample
from backchat.meter.live import devices
from backchat.meter.timeline import Event
from backchat.meter.tint import Tint
from backchat.meter.window import app, preferences, style
from tests.meter.lanes import lanes, noise
from tests.meter.wiring import ScriptedRig
from tests.pulse import wait_until
from tests.speech import spoken

INPUTS = [devices.Input("usb", "USB microphone", False), devices.Input("out.monitor", "Speakers", True)]


def until(condition):
    wait_until(lambda: QTest.qWait(1) or condition())


@pytest.fixture(scope="module")
def application():
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    made = QApplication(["backchat"])
    style.apply(made)
    yield made
    del os.environ["QT_QPA_PLATFORM"]


@pytest.fixture
def window(application, monkeypatch, tmp_path):
    monkeypatch.setattr(app, "Rig", ScriptedRig)
    monkeypatch.setattr(devices, "inputs", lambda: INPUTS)
    made = app.Window({"rtvi_off": True, "out": tmp_path / "runs"})
    made.show()
    until(lambda: made.meter and made.isActiveWindow())
    yield made
    made.close()


def converse(window):
    """Two turns, the second a barge-in."""
    queues = window.meter.rig.queues
    QTest.keyClick(window, Qt.Key.Key_Space)
    for queue, audio in zip(
        queues, lanes([(0.5, 1.3), (2.6, 3.6)], [(1.6, 2.9), (4.2, 5)], 5.5, 48000), strict=True
    ):
        queue.push(audio)
    window.meter.timeline.events += [Event(1.5, "user_stopped_speaking", "", {}), Event(2, "metrics", "", {})]
    until(lambda: not len(queues[0]) and window.results.turns.model().rowCount() == 2)


def point_at(window, moment_s, share_down):
    view = window.lanes.getViewBox()
    x = view.mapViewToScene(QPointF(moment_s, 0)).x()
    QTest.mouseMove(window.lanes.viewport(), QPoint(round(x), round(share_down * view.height())))


def test_space_records_a_session_and_a_row_zooms_to_its_turn(window, tmp_path):
    converse(window)
    QTest.keyClick(window, Qt.Key.Key_Space)
    assert window.results.headline.text() == "600 ms"
    assert window.results.statistics["p50"].text() == "450"
    [saved] = tmp_path.glob("runs/*/result.json")
    assert json.loads(saved.read_text())["summary"]["measured"] == 2
    table = window.results.turns
    row = table.visualRect(table.model().index(1, 0)).center()
    QTest.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, pos=row)
    assert window.lanes.view_s == pytest.approx((1.6, 6.2), abs=0.01)


def test_hovering_measures_and_categories_hide(window):
    converse(window)
    point_at(window, 1.5, 0.2)
    event, edge_s, edge = window.lanes.hovered()
    assert (event.name, edge_s, edge) == (
        "user_stopped_speaking",
        pytest.approx(1.3, abs=0.001),
        "the user stopped",
    )
    window.grab()  # paints the measurement
    point_at(window, 2.75, 0.52)
    assert "300 ms" in window.lanes.interruption_tip()
    events = window.results.events.model()
    assert events.rowCount() == 1
    window.toolbar.categories["metrics"].click()
    until(lambda: events.rowCount() == 2)


def test_closing_saves_the_recording_and_names_a_silent_lane(window, tmp_path):
    QTest.keyClick(window, Qt.Key.Key_Space)
    window.close()
    [report] = tmp_path.glob("runs/*/report.html")
    assert "The bot lane is silent" in report.read_text(encoding="utf-8")


def test_choices_persist_and_flags_do_not(window):
    controls = window.controls["mic"]
    QTest.keyClick(controls.picker, Qt.Key.Key_Down)
    until(lambda: window.meter and window.meter.rig.devices["mic"].name == "usb")
    QTest.mouseClick(controls.meter, Qt.MouseButton.LeftButton)
    stored = preferences.load()
    assert (stored.mic, stored.mic_threshold_db, stored.rtvi_off) == ("usb", -40, False)
    assert window.meter.detectors.user.threshold_db == -40


def test_the_tint_marks_speech_and_not_a_fan():
    audio = resample(spoken(1.5, "What time is it?", 1.0), 16000, 48000)
    tint = Tint(48000)
    tint.process(audio + noise("fan", len(audio), 48000))
    assert tint.speech[0].start_s == pytest.approx(1.5, abs=0.2)
    assert tint.speech[-1].end_s == pytest.approx(len(audio) / 48000 - 1, abs=0.3)
