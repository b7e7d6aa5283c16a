"""What a program needs to embed the assistant. Names that are not here may change between releases."""

from backchat.assistant import Engines
from backchat.brain.brain import Brain, BrainTraits, Chat, Message, ReplyStats
from backchat.brain.simple import SimpleBrain
from backchat.devices.device import Block, CancelRequested, Device, DeviceTraits, HungUp, InputEnded, Stalled
from backchat.devices.soundcard.device import SoundCard
from backchat.errors import BackchatError
from backchat.servers.live.server import LiveServer
from backchat.session.caller import file_device
from backchat.session.events import Notice, PhaseChanged, TurnReport
from backchat.session.runtime import Conversation
from backchat.settings import Settings
from backchat.settings.load import load as load_settings
from backchat.wire.live import End, Heard, Start, Text, Wake

__all__ = [
    "BackchatError", "Block", "Brain", "BrainTraits", "CancelRequested", "Chat", "Conversation", "Device",
    "DeviceTraits", "End", "Engines", "Heard", "HungUp", "InputEnded", "LiveServer", "Message", "Notice",
    "PhaseChanged", "ReplyStats", "Settings", "SimpleBrain", "SoundCard", "Stalled", "Start", "Text",
    "TurnReport", "Wake", "file_device", "load_settings",
]  # fmt: skip
