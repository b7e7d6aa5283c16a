"""From a command's last sound to the changed light, and to the transcript in Home Assistant's pipeline.

    python -m benchmarks.home [--turns N] [--only light|wyoming]

It starts the tests' Home Assistant, which .ci/run installs. The commands are synthesised, so that their last
sound is known exactly, and are played in real time.
"""

import argparse
import asyncio
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from wyoming import asr, audio, info
from wyoming.event import async_read_event, async_write_event

from backchat import api
from backchat.audio.samples import HEARING_RATE, Audio, from_pcm16, silence, window_rms
from backchat.devices.simulated import BLOCK_S, BLOCK_SAMPLES, SimulatedDevice, in_blocks
from backchat.models.store import Store
from backchat.servers.listening import listen
from backchat.servers.wyoming.offer import describe
from backchat.servers.wyoming.server import WyomingServer
from tests.home import real_home
from tests.home.pipeline import new_pipeline, run_pipeline, wyoming_entities
from tests.speech import spoken

COMMANDS = (
    ("Turn on the bed light.", "light.bed_light", "on"),
    ("Turn off the kitchen lights.", "light.kitchen_lights", "off"),
    ("Switch off the lights in the office.", "light.office_rgbw_lights", "off"),
    ("Please turn the ceiling lights on.", "light.ceiling_lights", "on"),
    ("Set the bed light to fifty percent.", "light.bed_light", "on"),
)
LAST_SOUND_RMS = 0.005  # 20 dB under the speech
REST_S = 3.0  # for the reply, before the next command


def clip(text: str) -> Audio:
    """It ends at its last sound."""
    sound = spoken(0.3, text)
    window = HEARING_RATE // 100
    return sound[: (np.flatnonzero(window_rms(sound, window) > LAST_SOUND_RMS)[-1] + 1) * window]


def row(name: str, times_ms: list[float], turns: int) -> None:
    p50, p95 = np.percentile(times_ms, [50, 95])
    print(f"| {name} | {len(times_ms)} of {turns} | {p50:.0f} | {p95:.0f} |", flush=True)


def to_the_light(hass: real_home.RealHome, engines: api.Engines, commands: list) -> None:
    times_ms = []

    def rest() -> Iterator[Audio]:
        return in_blocks(silence(round(REST_S * HEARING_RATE)))

    def script() -> Iterator[Audio]:
        for text, light, wanted in commands:
            hass.call("light.turn_off" if wanted == "on" else "light.turn_on", light)
            sound = clip(text)
            for block in in_blocks(np.concatenate([silence(-len(sound) % BLOCK_SAMPLES), sound])):
                ended_at = time.time()  # a block is handed over as its last sample is recorded
                yield block
            yield from rest()
            state = hass.states()[light]
            if state["state"] == wanted:
                times_ms.append((datetime.fromisoformat(state["last_changed"]).timestamp() - ended_at) * 1000)

    api.Conversation(engines, SimulatedDevice("script", script(), realtime=True, always_awake=True)).run()
    row("to the changed light", times_ms, len(commands))


@contextmanager
def plain_whisper(engines: api.Engines) -> Iterator[int]:
    """The same Whisper as a usual Wyoming server offers it: one pass, once Home Assistant ends the audio."""
    offer = info.Info(asr=describe(engines, Store()).asr)
    offer.asr[0].requires_external_vad = True

    async def attend(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        heard = b""
        while event := await async_read_event(reader):
            heard += event.payload or b""
            if info.Describe.is_type(event.type):
                await async_write_event(offer.event(), writer)
            elif audio.AudioStop.is_type(event.type):
                transcript = engines.hearing.transcriber.begin().update(
                    from_pcm16(heard), lambda: False, True
                )
                await async_write_event(asr.Transcript(transcript.text).event(), writer)
        writer.close()

    async def serve() -> None:
        await (await asyncio.start_server(attend, sock=listener)).serve_forever()

    listener = listen("127.0.0.1", 0)
    threading.Thread(target=lambda: asyncio.run(serve()), daemon=True).start()
    yield listener.getsockname()[1]


def to_the_transcript(name: str, hass: real_home.RealHome, port: int, commands: list) -> None:
    times_ms = []
    with wyoming_entities(hass, port) as entities:
        pipeline = new_pipeline(hass, entities)
        for text, _, _ in commands:
            sound = clip(text)
            ended = run_pipeline(hass, pipeline, sound, end="stt").get("stt-end")
            if ended and "light" in ended["stt_output"]["text"].lower():
                times_ms.append((ended["at_s"] - len(sound) / HEARING_RATE) * 1000)
            time.sleep(10 * BLOCK_S)
    row(name, times_ms, len(commands))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--turns", type=int, default=20)
    parser.add_argument("--only", choices=("light", "wyoming"))
    options = parser.parse_args()
    commands = list(islice(cycle(COMMANDS), options.turns))
    for text, _, _ in COMMANDS:
        clip(text)  # which is cached from now on
    with tempfile.TemporaryDirectory() as folder, real_home.running(Path(folder)) as hass:
        flags = {"--profile": "tiny", "--home-url": hass.url, "--home-token": hass.token}
        with api.Engines(api.load_settings(None, {}, flags)) as engines:
            print("| from the last sound | right | p50 ms | p95 ms |\n|---|---|---|---|")
            if options.only != "wyoming":
                to_the_light(hass, engines, commands)
            if options.only != "light":
                with WyomingServer(engines, "127.0.0.1", 0) as server:
                    to_the_transcript("to the transcript", hass, server.port, commands)
                with plain_whisper(engines) as port:
                    to_the_transcript("the same, with Home Assistant's wait", hass, port, commands)


if __name__ == "__main__":
    main()
