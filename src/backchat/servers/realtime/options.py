"""A Realtime session's configuration as a conversation's options."""

import asyncio
from dataclasses import dataclass, replace

from backchat.assistant import Engines
from backchat.brain.brain import ToolSchema
from backchat.errors import BackchatError
from backchat.session.options import ConversationOptions
from backchat.session.setup import Setup
from backchat.system.workers import in_own_thread
from backchat.tools.tool import Effects, Tool
from backchat.wire.realtime import BadEvent, FunctionTool, SessionConfig

_SLOWEST_SPEED = 0.5  # the API goes down to a quarter, and the voice does not


@dataclass(frozen=True)
class PreparedConfig:
    config: SessionConfig
    setup: Setup

    @property
    def answers(self) -> bool:
        return self.setup.options.answers


def first_config(engines: Engines) -> SessionConfig:
    changes = {"audio": {"output": {"speed": engines.settings.tts.speed}}}
    return _speakable(SessionConfig().updated(changes), engines)


async def prepare(config: SessionConfig, base: ConversationOptions, engines: Engines) -> PreparedConfig:
    """On a thread, since it may load a voice."""
    return await asyncio.wrap_future(in_own_thread("configure", lambda: _prepared(config, base, engines)))


def _prepared(config: SessionConfig, base: ConversationOptions, engines: Engines) -> PreparedConfig:
    config = _speakable(config, engines)
    detection = config.audio.input.turn_detection
    options = replace(
        base,
        prompt=config.instructions.strip() or None,
        voice=_known_voice(config.audio.output.voice_name, engines),
        may_fetch=False,
        speed=max(_SLOWEST_SPEED, config.audio.output.speed),
        tools=[_clients_tool(function) for function in config.offered_tools],
        speaks=config.speaks,
        answers=detection is None or detection.create_response,
        interruptible=detection is None or detection.interrupt_response,
    )
    try:
        return PreparedConfig(config, engines.set_up(options))
    except BackchatError as error:
        raise BadEvent(str(error)) from None


def _speakable(config: SessionConfig, engines: Engines) -> SessionConfig:
    return config if engines.voices.default.voice else config.updated({"output_modalities": ["text"]})


def _known_voice(name: str, engines: Engines) -> str | None:
    """The name, or None for an unknown voice, such as one of OpenAI's, so that the default is used."""
    try:
        engines.voices.get(name)
    except BackchatError:
        return None
    return name


def _clients_tool(function: FunctionTool) -> Tool:
    parameters = function.parameters or {"type": "object", "properties": {}}
    return Tool(ToolSchema(function.name, function.description or "", parameters), None, Effects.ALLOWED)
