"""A line through virtual sound devices, to an agent that knows nothing of the meter.

The caller's lane is recorded back from the device that it plays into, and each clip is found there by
correlation, so the playback buffer's delay is not counted as the agent's.
"""

import threading
import time
from collections import deque

import numpy as np

from backchat.audio.resample import resample
from backchat.audio.samples import Audio, SampleQueue, silence
from backchat.errors import BackchatError
from backchat.meter.caller import clips
from backchat.meter.caller.line import Line, Microphone, Surroundings
from backchat.meter.live import devices
from backchat.meter.live.devices import DEVICE_ERRORS, RATE
from backchat.meter.live.rig import Rig
from backchat.meter.timeline import Timeline

_BLOCK = RATE // 50
_BUFFER = RATE // 8
_SEARCH_S = (0.4, 3.0)  # how late a clip usually comes back, and at worst
_LEAST_MATCH = 0.25  # a normalised correlation that speech under louder noise still reaches


class DeviceLine(Line):
    def __init__(self, dev_in: str, dev_out: str, surroundings: Surroundings | None = None) -> None:
        """The caller speaks into the output `dev_out`, and hears the agent on the input `dev_in`."""
        self.rate, self.replies, self.heard = RATE, [], []
        self._microphone = Microphone(RATE, surroundings or Surroundings())
        self._speaker = devices.choose(dev_out, devices.library().all_speakers(), "outputs")
        self._rig = Rig(str(self._speaker.id), dev_in)
        self.name = self._rig.feeds["system"].device.name
        self._opening = self._rig.read().bot
        self.origin_s = self._rig.read_until_s
        self._echo: deque[Audio] = deque(maxlen=3)
        self._sought: Audio | None = None
        self._recorded: list[Audio] = []
        self._recorded_from_s = 0.0
        self._said_at_s: float | None = None
        self._searches = 0
        self._failure = ""
        self._closed = threading.Event()
        self._player = threading.Thread(target=self._play, name="meter-caller", daemon=True)
        self._player.start()

    @property
    def replying(self) -> bool:
        return False

    def opening(self) -> Audio:
        return self._opening

    def say(self, clip: clips.Clip) -> None:
        audio, voice = resample(clip.audio, clips.RATE, RATE), SampleQueue()
        voice.push(audio)
        self._microphone.voice = voice  # swapped whole, as the player's thread is reading it
        self._sought = audio[: round(clip.speech.end_s * RATE)]
        self._recorded, self._recorded_from_s = [], self._rig.read_until_s - self.origin_s
        self._said_at_s, self._searches = None, 0

    def said_at_s(self) -> float | None:
        return self._said_at_s

    def advance(self, timeline: Timeline) -> tuple[Audio, Audio]:
        time.sleep(0.1)
        if self._failure:
            raise BackchatError(f"cannot play into {self._speaker.id}: {self._failure}")
        reading = self._rig.read()
        for gap in reading.discontinuities:
            timeline.note_discontinuity(gap, self.origin_s)
        self._echo.append(reading.bot)
        if self._sought is not None:
            self._recorded.append(reading.mic)
            self._search(self._sought)
        return reading.mic, reading.bot

    def close(self) -> None:
        self._closed.set()
        self._player.join(2)
        self._rig.close()

    def _search(self, sought: Audio) -> None:
        if sum(map(len, self._recorded)) < len(sought) + _SEARCH_S[self._searches] * RATE:
            return
        recorded = np.concatenate(self._recorded)
        size = 1 << len(recorded).bit_length()
        match = np.fft.irfft(np.fft.rfft(recorded, size) * np.fft.rfft(sought, size).conj(), size)
        lag = int(match[: len(recorded)].argmax())
        found = recorded[lag : lag + len(sought)]
        self._searches += 1
        if len(found) == len(sought) and match[lag] > _LEAST_MATCH * np.linalg.norm(found) * np.linalg.norm(
            sought
        ):
            self._said_at_s, self._sought = self._recorded_from_s + lag / RATE, None
        elif self._searches == len(_SEARCH_S):
            raise BackchatError(
                f"what was played into {self._speaker.id} did not come out of it: is it muted?"
            )

    def _play(self) -> None:
        played = SampleQueue()
        try:
            with self._speaker.player(RATE, blocksize=_BUFFER) as player:
                player.play(silence(_BUFFER))
                # SoundCard polls while it waits for room, so most of each block is slept away here.
                while not self._closed.wait(0.7 * _BLOCK / RATE):
                    while self._echo:
                        played.push(self._echo.popleft())
                    played.pop(max(0, len(played) - RATE // 4))
                    player.play(np.clip(self._microphone.hear(played.pop_padded(_BLOCK)), -1, 1))
        except DEVICE_ERRORS as error:
            self._failure = str(error) or "the device has gone"
