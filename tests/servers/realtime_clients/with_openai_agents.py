import asyncio

from agents import function_tool, set_tracing_disabled
from agents.realtime import RealtimeAgent, RealtimeRunner
from user import ADDRESS, INSTRUCTIONS, TOKEN, User

set_tracing_disabled(True)  # traces would go to OpenAI


async def listen(user, session):
    async for event in session:
        match event.type:
            case "audio":
                user.hear(event.audio.data)
            case "audio_interrupted":
                user.met["interruptions"] += 1
            case "error":
                user.met["errors"].append(str(event.error))
            case "raw_model_event" if event.data.type == "transcript_delta":
                user.read(event.data.delta)
            case "raw_model_event" if event.data.type == "input_audio_transcription_completed":
                user.met["transcripts"].append(event.data.transcript)


async def main():
    user = User()

    @function_tool
    def get_weather(city: str) -> str:
        return user.weather_in(city)

    runner = RealtimeRunner(RealtimeAgent("Teller", instructions=INSTRUCTIONS, tools=[get_weather]))
    async with await runner.run(
        model_config={"url": f"ws://{ADDRESS}/v1/realtime", "api_key": TOKEN}
    ) as session:
        listening = asyncio.create_task(listen(user, session))
        async for frame in user.microphone():
            await session.send_audio(frame)
        listening.cancel()
    user.report()


asyncio.run(main())
