"""Runs one turn through a real Pipecat pipeline, twice: pipecat_bot.py METER_URL DEAD_URL"""

import asyncio
import json
import sys
from pathlib import Path

from loguru import logger

logger.remove()
logger.add(sys.stderr, level="ERROR")
sys.path[0] = str(Path(__file__).parents[2] / "adapters")

from pipecat.frames import frames  # noqa: E402
from pipecat.metrics.metrics import TTFBMetricsData  # noqa: E402
from pipecat.pipeline.pipeline import Pipeline  # noqa: E402
from pipecat.processors.frame_processor import FrameProcessor  # noqa: E402
from pipecat.tests.utils import run_test  # noqa: E402
from pipecat_observer import MeterObserver  # noqa: E402


class Stage(FrameProcessor):
    """Passes everything on. A text frame stands for the user, who is announced both ways as in a real bot."""

    def __init__(self, ready):
        super().__init__()
        self._ready = ready

    async def process_frame(self, frame, direction):
        await super().process_frame(frame, direction)
        while type(frame) is frames.TextFrame and not self._ready():
            await asyncio.sleep(0.01)
        if isinstance(frame, frames.EndFrame):
            await asyncio.to_thread(sys.stdin.read)  # the test closes it once the events have arrived
        if type(frame) is frames.TextFrame:
            await self.broadcast_frame(frames.UserStartedSpeakingFrame)
            await self.broadcast_frame(frames.UserStoppedSpeakingFrame)
            for each in (
                frames.MetricsFrame([TTFBMetricsData(processor="tts", value=0.25)]),
                frames.TTSStartedFrame(),
                frames.BotStartedSpeakingFrame(),
                frames.TTSStoppedFrame(),
                frames.BotStoppedSpeakingFrame(),
            ):
                await self.push_frame(each)
        else:
            await self.push_frame(frame, direction)


async def turn(url, listening):
    observer = MeterObserver(url)
    stages = Pipeline([Stage(lambda: observer.connected or not listening), Stage(lambda: True)])
    sent = [frames.TextFrame("hello")]
    passed, _ = await run_test(stages, frames_to_send=sent, observers=[observer], start_timeout=60)
    left = [task for task in asyncio.all_tasks() if "MeterObserver" in task.get_coro().__qualname__]
    print(json.dumps({"frames": len(passed), "tasks_left": len(left)}))  # noqa: T201


asyncio.run(turn(sys.argv[1], listening=True))
asyncio.run(turn(sys.argv[2], listening=False))
