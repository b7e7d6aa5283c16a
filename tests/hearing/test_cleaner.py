import numpy as np
import pytest

from backchat.audio.samples import HEARING_RATE, HOP_SAMPLES, from_db, rms, silence, to_db
from backchat.hearing.echo.cleaner import Cleaner
from backchat.hearing.echo.webrtc import WebRtcCanceller
from backchat.settings.hearing import Aec


def bursts(seconds, seed=0):
    time_s = np.arange(seconds * HEARING_RATE) / HEARING_RATE
    noise = np.random.default_rng(seed).normal(0, 0.1, len(time_s))
    return (noise * (time_s % 0.4 > 0.2)).astype(np.float32)


def tone(hz, level_db):
    return (from_db(level_db) * 2**0.5 * np.sin(2 * np.pi * hz / HEARING_RATE * np.arange(8000))).astype("f4")


def test_blocks_of_any_size_give_the_same_whole_hops():
    mic, reference = bursts(1), bursts(1, seed=1)
    cuts = np.sort(np.random.default_rng(0).integers(0, len(mic), 150))
    cleaner = Cleaner(Aec(), WebRtcCanceller())
    pieces = [
        cleaner.process(*pair) for pair in zip(np.split(mic, cuts), np.split(reference, cuts), strict=True)
    ]
    assert all(len(a) == len(b) == len(c) and len(a) % HOP_SAMPLES == 0 for a, b, c in pieces)
    assert all(part.dtype == np.float32 for piece in pieces for part in piece)
    whole = Cleaner(Aec(), WebRtcCanceller()).process(mic, reference)
    np.testing.assert_allclose(np.concatenate(pieces, axis=1), whole, atol=1e-6)


def test_raw_and_clean_line_up_sample_for_sample():
    raw, clean, _ = Cleaner(Aec(hpf_hz=0), WebRtcCanceller()).process(bursts(2), silence(2 * HEARING_RATE))
    assert np.argmax(np.correlate(clean, raw[400:-400], "valid")) == 400


def test_echo_is_removed_and_the_reference_keeps_its_place():
    played = bursts(3)
    raw, clean, reference = Cleaner(Aec(), WebRtcCanceller()).process(np.roll(played, 800) / 2, played)
    np.testing.assert_array_equal(raw[2000:] * 2, reference[1200:-800])
    assert to_db(rms(raw[HEARING_RATE:])) - to_db(rms(clean[HEARING_RATE:])) > 20


@pytest.mark.parametrize(
    ("settings", "hz", "level_db", "expected_db"),
    [
        (Aec(), 300, -20, -20),
        (Aec(), 40, -20, -44),
        (Aec(hpf_hz=0), 40, -20, -20),
        (Aec(), 300, -75, -75),
        (Aec(gate_dbfs=-70), 300, -75, -200),
    ],
)
def test_a_cancelled_microphone_still_gets_the_high_pass_and_the_gate(settings, hz, level_db, expected_db):
    mic = tone(hz, level_db)
    raw, clean, _ = Cleaner(settings, None).process(mic, silence(len(mic)))
    np.testing.assert_array_equal(raw, mic)
    assert to_db(rms(clean[4000:])) == pytest.approx(expected_db, abs=0.5)
