"""The cues, and the echo measurement that shows what the training sound is worth."""

import numpy as np
import pytest

from backchat.audio.cues import failure_cue, training_sound, wake_cue
from backchat.audio.echo_measure import EchoMonitor, measure_echo
from backchat.audio.samples import rms, silence, to_db, window_rms
from backchat.hearing.echo.cleaner import Cleaner
from backchat.hearing.echo.webrtc import WebRtcCanceller
from backchat.settings.hearing import Aec
from tests.devices.caller import noise, tone


def voice(seconds, pitch_hz=140):
    """Syllables of a gliding buzz."""
    time_s = np.arange(round(seconds * 16000)) / 16000
    phase = 2 * np.pi * pitch_hz * (time_s + 0.02 * np.sin(7 * time_s))
    buzz = sum(np.sin(harmonic * phase) / harmonic for harmonic in range(1, 25))
    return (0.2 * buzz * np.sin(12 * time_s) ** 2).astype(np.float32)


def echo_of(played, delay_ms, gain=0.5):
    room = noise(0.1, 16000, seed=delay_ms) * np.logspace(0, -2, 1600)
    room[0] = 2 * np.linalg.norm(room)
    echo = np.convolve(np.pad(played, (16 * delay_ms, 0)), room * gain / np.linalg.norm(room))[: len(played)]
    return (echo + noise(len(played) / 16000, 16000) / 300).astype(np.float32)


@pytest.mark.parametrize("rate", [8000, 22050, 48000])
@pytest.mark.parametrize(("cue", "longest_s"), [(wake_cue, 0.2), (failure_cue, 0.5), (training_sound, 1)])
def test_cues_are_short_soft_and_do_not_click(cue, longest_s, rate):
    audio = cue(rate)
    assert audio.dtype == np.float32
    assert len(audio) < longest_s * rate
    assert -40 < to_db(rms(audio)) < -24
    assert max(abs(audio[0]), abs(audio[-1])) < 1e-3


@pytest.mark.parametrize("delay_ms", [120, 220])
def test_the_training_sound_keeps_the_first_replys_echo_from_the_transcriber(delay_ms):
    def loudest_residue_db(opening):
        played = np.concatenate([silence(1600), opening, silence(16000), voice(1.5)])
        lanes = Cleaner(Aec(), WebRtcCanceller()).lanes(echo_of(played, delay_ms), played)
        return to_db(window_rms(lanes.gentle[-24000:], 512).max())

    training = training_sound(16000)
    assert loudest_residue_db(training) < min(-40, loudest_residue_db(silence(len(training))) - 20)


@pytest.mark.parametrize(
    "played", [voice(2), np.pad(training_sound(16000), (0, 8000))], ids=["voice", "breath"]
)
@pytest.mark.parametrize("delay_ms", [0, 45, 400])
def test_echo_is_measured(played, delay_ms):
    raw = echo_of(played, delay_ms)
    clean = raw / 10
    clean[8000:9600] += voice(0.1, pitch_hz=220)
    echo = measure_echo(raw, clean, played)
    assert echo.delay_ms == pytest.approx(delay_ms, abs=0.2)
    assert echo.level_db == pytest.approx(
        to_db(rms(raw[16 * delay_ms :]) / rms(played[: len(played) - 16 * delay_ms])), abs=1.5
    )
    assert echo.removed_db == pytest.approx(20, abs=0.1)


def test_an_echo_as_late_as_a_televisions_is_measured():
    played = np.pad(training_sound(16000), (0, 32000))
    raw = echo_of(played, 1500)
    assert measure_echo(raw, raw, played).delay_ms == pytest.approx(1500, abs=0.2)


@pytest.mark.parametrize(
    "raw", [silence(32000), noise(2, 16000), voice(2, 190), tone(50, 2, 16000), silence(0)]
)
@pytest.mark.parametrize("played", [voice(2), noise(2, 16000, seed=1), silence(32000)])
def test_no_echo_is_invented(raw, played):
    assert measure_echo(raw, raw, played[: len(raw)]) is None


def test_the_monitor_reports_the_latest_sound_however_long_ago():
    monitor = EchoMonitor()
    assert monitor.measure() is None
    for played, delay_ms in ((voice(8), 30), (voice(4), 90), (silence(160000), 0)):
        raw = echo_of(played, delay_ms)
        for start in range(0, len(raw), 160):
            monitor.push(*(audio[start : start + 160] for audio in (raw, raw, played)))
    assert monitor.measure().delay_ms == 90
