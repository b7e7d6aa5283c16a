import asyncio

from pipecat.frames import frames
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.runner import PipelineRunner
from pipecat.pipeline.task import PipelineTask
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import LLMContextAggregatorPair
from pipecat.processors.frame_processor import FrameProcessor
from pipecat.services.llm_service import FunctionCallParams
from pipecat.services.openai.realtime.llm import OpenAIRealtimeLLMService
from user import ADDRESS, INSTRUCTIONS, RATE, TOKEN, User


class Tap(FrameProcessor):
    def __init__(self, see):
        super().__init__()
        self._see = see

    async def process_frame(self, frame, direction):
        await super().process_frame(frame, direction)
        self._see(frame)
        await self.push_frame(frame, direction)


async def main():
    user = User()
    greeted = asyncio.Event()

    def see_going_up(frame):
        if isinstance(frame, frames.TranscriptionFrame):
            user.met["transcripts"].append(frame.text)
        elif isinstance(frame, frames.ErrorFrame):
            user.met["errors"].append(frame.error)

    def see_going_down(frame):
        if isinstance(frame, frames.TTSAudioRawFrame):
            user.hear(frame.audio)
        elif isinstance(frame, frames.TTSTextFrame):
            user.read(frame.text)
        elif isinstance(frame, frames.InterruptionFrame) and "mill" in user.met["replies"]:
            user.met["interruptions"] += 1
        elif isinstance(frame, frames.LLMFullResponseEndFrame):
            greeted.set()

    async def get_weather(params: FunctionCallParams, city: str):
        """Get the weather."""
        await params.result_callback(user.weather_in(city))

    llm = OpenAIRealtimeLLMService(
        api_key=TOKEN,
        base_url=f"ws://{ADDRESS}/v1/realtime",
        settings=OpenAIRealtimeLLMService.Settings(system_instruction=INSTRUCTIONS),
    )
    context = LLMContext([{"role": "user", "content": "Greet me."}], tools=[get_weather])
    aggregators = LLMContextAggregatorPair(context)
    stages = [aggregators.user(), Tap(see_going_up), llm, Tap(see_going_down), aggregators.assistant()]
    task = PipelineTask(Pipeline(stages))
    running = asyncio.create_task(PipelineRunner(handle_sigint=False).run(task))
    await task.queue_frame(frames.LLMRunFrame())
    await greeted.wait()
    await task.queue_frame(frames.InputImageRawFrame(bytes(3 * 64 * 48), (64, 48), "RGB"))  # as from a camera
    async for audio in user.microphone():
        await task.queue_frame(frames.InputAudioRawFrame(audio, RATE, 1))
    user.report()
    await task.cancel()
    await running


asyncio.run(main())
