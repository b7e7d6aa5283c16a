"""Every command mixes a file's channels down in the same way."""

import av
import numpy as np
import pytest

from backchat.audio.files import read_mono, write_wav
from backchat.audio.samples import silence
from tests.meter.lanes import voice

RATE = 16000
SPEECH = voice(2.5, RATE)


def read(path):
    return np.concatenate(list(read_mono(path, RATE)))


@pytest.mark.parametrize(
    ("gains", "expected"), [((1,), 1), ((1, 1), 1), ((1, -1), 1), ((0.5, -1), 0.75), ((0, 1), 0.5)]
)
def test_channels_add_up_however_they_are_wired(tmp_path, gains, expected):
    write_wav(tmp_path / "a.wav", RATE, *(gain * SPEECH for gain in gains))
    assert read(tmp_path / "a.wav") == pytest.approx(expected * SPEECH, abs=1e-4)


def test_two_speakers_are_both_kept(tmp_path):
    other = np.concatenate([silence(RATE), voice(1.5, RATE, 210)])
    write_wav(tmp_path / "a.wav", RATE, SPEECH, other)
    assert read(tmp_path / "a.wav") == pytest.approx((SPEECH + other) / 2, abs=1e-4)


def test_samples_that_are_no_numbers_become_silence(tmp_path):
    damaged = SPEECH.copy()
    damaged[100:103] = np.nan, np.inf, -np.inf
    with av.open(str(tmp_path / "a.wav"), "w") as container:
        stream = container.add_stream("pcm_f32le", rate=RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(damaged[None], "flt", "mono")
        frame.sample_rate = RATE
        container.mux(stream.encode(frame))
    assert read(tmp_path / "a.wav") == pytest.approx(np.nan_to_num(damaged, posinf=0, neginf=0))


def test_a_title_that_is_not_utf8_does_not_stop_the_reading(tmp_path):
    path = tmp_path / "a.wav"
    write_wav(path, RATE, SPEECH)
    clean = read(path)
    wav = path.read_bytes()
    title = b"LIST\x12\0\0\0INFOINAM\x06\0\0\0caf\xe9\0\0"
    path.write_bytes(wav.replace(b"data", title + b"data", 1))
    assert np.array_equal(read(path), clean)
