import asyncio
import base64
import json

from openai import AsyncOpenAI
from user import ADDRESS, INSTRUCTIONS, TOKEN, User

PARAMETERS = {"type": "object", "properties": {"city": {"type": "string"}}}


async def speak(user, connection):
    async for frame in user.microphone():
        await connection.input_audio_buffer.append(audio=base64.b64encode(frame).decode())


async def listen(user, connection):
    playing, played_bytes = None, 0
    async for event in connection:
        match event.type:
            case "response.output_audio.delta":
                playing, audio = event.item_id, base64.b64decode(event.delta)
                played_bytes += len(audio)
                user.hear(audio)
            case "input_audio_buffer.speech_started" if playing:
                user.met["interruptions"] += 1
                await connection.conversation.item.truncate(
                    item_id=playing, content_index=0, audio_end_ms=played_bytes // 48
                )
                playing = None
            case "response.output_audio_transcript.delta":
                user.read(event.delta)
            case "conversation.item.input_audio_transcription.completed":
                user.met["transcripts"].append(event.transcript)
            case "response.function_call_arguments.done":
                output = user.weather_in(**json.loads(event.arguments))
                item = {"type": "function_call_output", "call_id": event.call_id, "output": output}
                await connection.conversation.item.create(item=item)
                await connection.response.create()
            case "error":
                user.met["errors"].append(event.error.message)


async def main():
    user = User()
    client = AsyncOpenAI(
        base_url=f"http://{ADDRESS}/v1", websocket_base_url=f"ws://{ADDRESS}/v1", api_key=TOKEN
    )
    async with client.realtime.connect(model="gpt-realtime") as connection:
        tools = [{"type": "function", "name": "get_weather", "parameters": PARAMETERS}]
        await connection.session.update(
            session={"type": "realtime", "instructions": INSTRUCTIONS, "tools": tools}
        )
        listening = asyncio.create_task(listen(user, connection))
        await speak(user, connection)
        listening.cancel()
    user.report()


asyncio.run(main())
