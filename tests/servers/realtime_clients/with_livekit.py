import asyncio
import time

import aiohttp
from livekit import rtc
from livekit.agents import Agent, AgentSession, function_tool
from livekit.agents.voice import io
from livekit.plugins.openai.realtime import RealtimeModel
from user import ADDRESS, INSTRUCTIONS, RATE, TOKEN, User


class Microphone(io.AudioInput):
    def __init__(self, user):
        super().__init__(label="microphone")
        self._frames = user.microphone()

    async def __anext__(self):
        audio = await anext(self._frames)
        return rtc.AudioFrame(audio, RATE, 1, len(audio) // 2)


class Loudspeaker(io.AudioOutput):
    """It plays each frame as it comes."""

    def __init__(self, user):
        super().__init__(label="speaker", capabilities=io.AudioOutputCapabilities(pause=False))
        self._user = user
        self._played_s = 0

    async def capture_frame(self, frame):
        await super().capture_frame(frame)
        if not self._played_s:
            self.on_playback_started(created_at=time.time())
        self._played_s += frame.duration
        self._user.hear(bytes(frame.data))

    def flush(self):
        super().flush()
        asyncio.get_running_loop().call_later(0.2, self._finish, False)

    def clear_buffer(self):
        self._finish(True)

    def _finish(self, interrupted):
        if self._played_s:
            self.on_playback_finished(playback_position=self._played_s, interrupted=interrupted)
            self._played_s = 0


async def main():
    user = User()

    @function_tool
    async def get_weather(city: str) -> str:
        """Get the weather."""
        return user.weather_in(city)

    def item_added(event):
        if getattr(event.item, "role", None) == "assistant":
            user.met["interruptions"] += int(event.item.interrupted)
            user.read(event.item.text_content or "")

    async with aiohttp.ClientSession() as http:
        model = RealtimeModel(base_url=f"http://{ADDRESS}/v1", api_key=TOKEN, http_session=http)
        session = AgentSession(
            llm=model, vad=None, turn_handling={"turn_detection": "realtime_llm"}, aec_warmup_duration=None
        )
        session.input.audio = Microphone(user)
        session.output.audio = Loudspeaker(user)
        session.on("conversation_item_added", item_added)
        session.on("user_input_transcribed", lambda event: user.met["transcripts"].append(event.transcript))
        session.on("error", lambda event: user.met["errors"].append(str(event.error)))
        await session.start(Agent(instructions=INSTRUCTIONS, tools=[get_weather]))
        await user.answered.wait()
        user.report()
        await session.aclose()


asyncio.run(main())
