"""Sends a Pipecat bot's events to `backchat meter`. Copy this file beside the bot:

    from pipecat_observer import MeterObserver

    worker = PipelineWorker(pipeline, observers=[MeterObserver("ws://127.0.0.1:8123")])

It needs only what Pipecat installs. While no meter is running it drops the events and keeps trying.
"""

import asyncio
import json
from contextlib import suppress

from pipecat.frames import frames
from pipecat.metrics.metrics import TTFBMetricsData
from pipecat.observers.base_observer import BaseObserver, FramePushed
from pipecat.processors.frame_processor import FrameDirection
from websockets.asyncio.client import connect
from websockets.exceptions import WebSocketException

NAMES = {
    frames.UserStartedSpeakingFrame: "user_started_speaking",
    frames.UserStoppedSpeakingFrame: "user_stopped_speaking",
    frames.VADUserStartedSpeakingFrame: "vad_user_started_speaking",
    frames.VADUserStoppedSpeakingFrame: "vad_user_stopped_speaking",
    frames.TranscriptionFrame: "user_transcription",
    frames.LLMFullResponseStartFrame: "bot_llm_started",
    frames.LLMFullResponseEndFrame: "bot_llm_stopped",
    frames.TTSStartedFrame: "bot_tts_started",
    frames.TTSStoppedFrame: "bot_tts_stopped",
    frames.BotStartedSpeakingFrame: "bot_started_speaking",
    frames.BotStoppedSpeakingFrame: "bot_stopped_speaking",
}
RETRY_S = 1.0


class MeterObserver(BaseObserver):
    def __init__(self, url: str = "ws://127.0.0.1:8123") -> None:
        super().__init__(observe_every_push=False)
        self.connected = False
        self._url = url
        self._outbox: asyncio.Queue[str] = asyncio.Queue(256)
        self._link: asyncio.Task[None] | None = None

    async def on_push_frame(self, data: FramePushed) -> None:
        self._link = self._link or asyncio.create_task(self._stay_connected())
        frame = data.frame
        if frame.broadcast_sibling_id is not None and data.direction is not FrameDirection.DOWNSTREAM:
            return  # the same moment is on its way downstream too
        if isinstance(frame, frames.MetricsFrame):
            for each in frame.data:
                if isinstance(each, TTFBMetricsData) and each.value:
                    self._send("metrics_ttfb", {"processor": each.processor, "ttfb_ms": each.value * 1000})
        elif name := NAMES.get(type(frame)):
            self._send(name, {})

    async def cleanup(self) -> None:
        if self._link:
            self._link.cancel()
            await asyncio.gather(self._link, return_exceptions=True)
            self._link = None
        await super().cleanup()

    def _send(self, name: str, meta: dict) -> None:
        # The meter stamps events on arrival, so one kept for later would only mislead.
        if self.connected and not self._outbox.full():
            self._outbox.put_nowait(
                json.dumps({"v": 1, "type": "event", "name": name, "source": "pipecat", "meta": meta})
            )

    async def _stay_connected(self) -> None:
        while True:
            with suppress(OSError, TimeoutError, WebSocketException):
                async with connect(self._url, compression=None, open_timeout=2, close_timeout=0.2) as socket:
                    self._outbox = asyncio.Queue(256)
                    forwarding = asyncio.create_task(self._forward(socket))
                    self.connected = True
                    try:
                        await socket.wait_closed()
                    finally:
                        self.connected = False
                        forwarding.cancel()
            await asyncio.sleep(RETRY_S)

    async def _forward(self, socket) -> None:
        with suppress(WebSocketException):
            while True:
                await socket.send(await self._outbox.get())
