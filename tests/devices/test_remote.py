import random

import numpy as np
import pytest
from hypothesis import given

from backchat.audio.samples import silence, to_pcm16
from backchat.devices import remote
from backchat.devices.device import Block, Stalled
from backchat.wire.live import RATE
from tests.devices.caller import noise
from tests.meter.damage import examples, in_pieces


def lead_and_holes(monkeypatch, burst_s):
    """A link that delivers in bursts both ways, in virtual time. The reply starts after 3 s."""
    now, rng, sent_s = 0.0, random.Random(1), []
    monkeypatch.setattr(remote.time, "monotonic", lambda: now)
    device = remote.RemoteDevice(lambda data: sent_s.append(len(data) / 2 / RATE))
    next_burst, frames, buffered_s, begun, holes = 0.0, 0, 0.0, False, 0
    for tick in range(1, 2000):
        now = tick * 0.005
        if now > 3 and (room := device.room()):
            device.play(silence(room))
        if now >= next_burst:
            next_burst = now + rng.uniform(0.5, 1) * burst_s
            while (frames + 1) * 0.02 <= now:
                frames += 1
                device.receive(bytes(1920))
            buffered_s, begun = buffered_s + sum(sent_s), begun or bool(sent_s)
            sent_s.clear()
        holes += begun and buffered_s < 0.005
        buffered_s = max(0, buffered_s - 0.005)
    return device.unplayed() / RATE, holes


def heard(frames):
    device = remote.RemoteDevice(lambda _: None)
    for frame in frames:
        device.receive(frame)
    return np.hstack([[item.mic, item.reference] for item in device.read() if isinstance(item, Block)])


PCM = to_pcm16(noise(0.04, RATE))


@examples(30)
@given(in_pieces(PCM))
def test_a_clients_frames_may_end_anywhere(frames):
    np.testing.assert_allclose(heard(frames), heard([PCM]), atol=1e-6)


def test_a_steady_client_is_sent_audio_just_ahead_of_its_speaker(monkeypatch):
    assert lead_and_holes(monkeypatch, 0) == (pytest.approx(0.055, abs=0.01), 0)


def test_a_client_whose_frames_come_in_bursts_plays_without_holes(monkeypatch):
    lead_s, holes = lead_and_holes(monkeypatch, 0.2)
    assert (holes, lead_s < 0.3) == (0, True)


def test_a_client_that_batches_a_silence_is_cut_as_quickly_afterwards(monkeypatch):
    now = 0.0
    monkeypatch.setattr(remote.time, "monotonic", lambda: now)
    device, leads_s = remote.RemoteDevice(lambda _: None), []
    for frame_s, frames in ((0.2, 50), (0.02, 15)):
        for _ in range(frames):
            now += frame_s
            device.receive(bytes(round(4 * RATE * frame_s)))
        leads_s.append(device.room() / RATE)
    assert leads_s == pytest.approx([0.22, 0.06], abs=0.005)


def test_empty_frames_are_no_sign_of_life(monkeypatch):
    now = 0.0
    monkeypatch.setattr(remote.time, "monotonic", lambda: now)
    device = remote.RemoteDevice(lambda _: None)
    now = 1.5
    device.receive(b"")
    assert [type(item) for item in device.read()] == [Stalled]
