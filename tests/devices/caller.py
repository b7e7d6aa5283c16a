"""Drives a real-time device as a conversation does, and keeps all that it gave."""

import threading
import time

import numpy as np

from backchat.audio.samples import HEARING_RATE, SampleQueue, silence, window_rms
from backchat.devices.device import Block, Stalled


def tone(hz, seconds, rate, level=0.2):
    return (level * np.sin(2 * np.pi * hz / rate * np.arange(round(seconds * rate)))).astype(np.float32)


def noise(seconds, rate, seed=0):
    return np.random.default_rng(seed).normal(0, 0.1, round(seconds * rate)).astype(np.float32)


def pitch_hz(audio, rate=HEARING_RATE):
    return np.abs(np.fft.rfft(audio)).argmax() * rate / len(audio)


def sounding_s(audio, rate=HEARING_RATE, above=0.01):
    return (window_rms(audio, rate // 200) > above).sum() / 200


class Caller:
    def __init__(self, device):
        self.device = device
        self.blocks, self.stalls = [], []
        self.speech = SampleQueue()
        self._woken = threading.Event()

    def __enter__(self):
        self.device.open(self._woken.set)
        return self

    def __exit__(self, *_):
        self.device.close()

    @property
    def mic(self):
        return np.concatenate([silence(0), *(block.mic for block in self.blocks)])

    @property
    def reference(self):
        return np.concatenate([silence(0), *(block.reference for block in self.blocks)])

    def until(self, condition, timeout_s=60):
        deadline = time.monotonic() + timeout_s
        while not condition():
            assert time.monotonic() < deadline, f"timed out; stalls: {self.stalls}"
            self._woken.wait(0.1)
            self._woken.clear()
            for item in self.device.read():
                {Block: self.blocks, Stalled: self.stalls}[type(item)].append(item)
            self.device.play(self.speech.pop(self.device.room()))

    def listen(self, seconds):
        first = len(self.blocks)
        self.until(lambda: sum(len(block.mic) for block in self.blocks[first:]) >= seconds * HEARING_RATE)

    def say(self, audio):
        self.speech.push(audio)
        self.until(lambda: not self.speech and not self.device.unplayed())
