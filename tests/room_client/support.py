"""The client as a process on a real sound server, and a poor network to put in front of it."""

import asyncio
import random
import threading
from contextlib import suppress
from urllib.parse import urlsplit

import numpy as np

from backchat.audio.files import write_wav
from backchat.audio.samples import HEARING_RATE, window_rms
from tests.speech import spoken
from tests.web.support import backchat


def room_client(pulse, folder, link, *flags):
    """Its log and all that it stores go in `folder`."""
    environment = pulse.env | {"XDG_STATE_HOME": str(folder / "client")}
    return backchat(folder / "client.log", "room", link, "--name", "Bedroom", *flags, env=environment)


def say(pulse, *items):
    """Starts to speak into the microphone. Returns the process, to `wait` for."""
    path = pulse.folder / f"{random.random()}.wav"
    write_wav(path, HEARING_RATE, spoken(0.2, *items, 0.2))
    return pulse.play(path)


def has_pitch(audio, hz):
    """Whether a tone of that pitch fills some tenth of a second."""
    samples = HEARING_RATE // 10
    windows = audio[: len(audio) // samples * samples].reshape(-1, samples)
    amplitudes = np.abs(windows @ np.exp(2j * np.pi * hz * np.arange(samples) / HEARING_RATE)) / samples
    return bool((amplitudes > np.maximum(0.01, 0.6 * window_rms(audio, samples))).any())


class Network:
    """Carries TCP to `url`'s port, each way after `delay_s` and up to `jitter_s` more. Use it in a `with`."""

    def __init__(self, url, delay_s=0.0, jitter_s=0.0):
        self.is_silent = False  # it swallows everything, and closes nothing
        self._target = urlsplit(url)
        self._delay_s, self._jitter_s = delay_s, jitter_s
        self._chance = random.Random(0)
        self._writers = set()
        self._loop = asyncio.new_event_loop()
        self._server = self._loop.run_until_complete(asyncio.start_server(self._carry, "127.0.0.1"))
        self.url = self._target._replace(
            netloc=f"127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        ).geturl()

    def __enter__(self):
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._close(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def drop(self):
        """Breaks every connection, with whatever is on its way."""
        self._loop.call_soon_threadsafe(self._abort_all)

    def _abort_all(self):
        while self._writers:
            self._writers.pop().transport.abort()

    async def _close(self):
        self._server.close()
        self._abort_all()
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})

    async def _carry(self, from_client, to_client):
        try:
            from_server, to_server = await asyncio.open_connection("127.0.0.1", self._target.port)
        except OSError:
            to_client.close()
            return
        self._writers |= {to_client, to_server}
        await asyncio.gather(self._pump(from_client, to_server), self._pump(from_server, to_client))

    async def _pump(self, reader, writer):
        def deliver(data):
            if not writer.is_closing():
                writer.write(data)

        due_at, is_lost = 0.0, False
        with suppress(OSError):
            while data := await reader.read(1 << 16):
                late_s = self._delay_s + self._chance.uniform(0, self._jitter_s)
                due_at = max(due_at + 1e-6, self._loop.time() + late_s)  # TCP keeps the order
                is_lost |= self.is_silent
                if not is_lost:
                    self._loop.call_at(due_at, deliver, data)
        if not is_lost:
            self._loop.call_at(due_at + 1e-6, writer.close)
