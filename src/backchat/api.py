"""What a program needs to embed the assistant. Names that are not here may change between releases."""

from backchat.assistant import Engines
from backchat.brain.brain import (
    Brain,
    BrainTraits,
    Chat,
    Message,
    Outcome,
    ReplyStats,
    ToolCall,
    ToolResult,
    ToolSchema,
)
from backchat.brain.simple import SimpleBrain
from backchat.conversation.caller import file_device
from backchat.conversation.conversation import Conversation
from backchat.devices.device import (
    Block,
    CancelRequested,
    Device,
    DeviceTraits,
    HoldRequested,
    HungUp,
    InputEnded,
    Stalled,
)
from backchat.devices.soundcard.device import SoundCard
from backchat.devices.speakerless import SpeakerlessDevice
from backchat.errors import BackchatError
from backchat.servers.host import LiveServer
from backchat.session.events import (
    Committed,
    Debug,
    Dismissed,
    End,
    EndOfUtterance,
    Event,
    Forgot,
    Heard,
    ListsChanged,
    Notice,
    Origin,
    PartialTranscript,
    PhaseChanged,
    Phonemes,
    RawText,
    Ringing,
    ScheduleChanged,
    Sleep,
    Start,
    Text,
    TimersChanged,
    ToolRequested,
    ToolUsed,
    TurnReport,
    Wake,
)
from backchat.session.options import ConversationOptions
from backchat.session.skill_tester import SkillTester
from backchat.settings import Settings
from backchat.settings.load import load as load_settings
from backchat.skills.catalogue import BUILT_IN_SKILLS
from backchat.skills.skill import (
    Action,
    Answer,
    Attention,
    Kind,
    Link,
    Plan,
    Question,
    Refusal,
    Sentence,
    Skill,
    Subject,
)
from backchat.skills.surroundings import Surroundings
from backchat.tools.function import function_tool
from backchat.tools.tool import Effects, Tool
from backchat.turns.phases import Phase

__all__ = [
    "BUILT_IN_SKILLS", "Action", "Answer", "Attention", "BackchatError", "Block", "Brain", "BrainTraits",
    "CancelRequested", "Chat", "Committed", "Conversation", "ConversationOptions", "Debug", "Device",
    "DeviceTraits", "Dismissed", "Effects", "End", "EndOfUtterance", "Engines", "Event", "Forgot", "Heard",
    "HoldRequested", "HungUp", "InputEnded", "Kind", "Link", "ListsChanged", "LiveServer", "Message",
    "Notice", "Origin", "Outcome", "PartialTranscript", "Phase", "PhaseChanged", "Phonemes", "Plan",
    "Question", "RawText", "Refusal", "ReplyStats", "Ringing", "ScheduleChanged", "Sentence", "Settings",
    "SimpleBrain", "Skill", "SkillTester", "Sleep", "SoundCard", "SpeakerlessDevice", "Stalled", "Start",
    "Subject", "Surroundings", "Text", "TimersChanged", "Tool", "ToolCall", "ToolRequested", "ToolResult",
    "ToolSchema", "ToolUsed", "TurnReport", "Wake", "file_device", "function_tool", "load_settings",
]  # fmt: skip
