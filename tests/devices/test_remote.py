import random

import pytest

from backchat.audio.samples import silence
from backchat.devices import remote
from backchat.wire.live import RATE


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


def test_a_steady_client_is_sent_audio_just_ahead_of_its_speaker(monkeypatch):
    assert lead_and_holes(monkeypatch, 0) == (pytest.approx(0.055, abs=0.01), 0)


def test_a_client_whose_frames_come_in_bursts_plays_without_holes(monkeypatch):
    lead_s, holes = lead_and_holes(monkeypatch, 0.2)
    assert (holes, lead_s < 0.3) == (0, True)
