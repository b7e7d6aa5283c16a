"""A robot that takes "go forward", "turn left" and "stop", besides all that Backchat does.

It listens to the microphone, or to a recording if you name one. With --typed it reads lines of text.
"""

import os
import re
import sys
import threading
from dataclasses import dataclass, replace
from typing import Annotated, Literal

from backchat import api

Way = Literal["forward", "back", "left", "right", "stop"]
WAYS = "forward|back|left|right"


@dataclass(frozen=True)
class Movement:
    way: Annotated[Way | None, "where to go"] = None  # with a description, a brain may fill it in


class Robot(api.Skill[Movement]):
    name = "robot"
    ability = "drive about"
    examples = ("Go forward.", "Turn left.", "Turn right.", "Move back.", "Drive ahead.", "Stop.", "Halt.")
    request_type = Movement

    def __init__(self):
        self.is_moving = False
        self.tools = [api.function_tool(self.drive, api.Effects.ALLOWED)]

    def drive(self, way: Way) -> str:
        """Drive the robot."""
        self.is_moving = way != "stop"
        print(f"[motors: {way}]")
        return f"Going {way}." if self.is_moving else "Stopped."

    def attention(self):
        return api.Attention.BUSY if self.is_moving else api.Attention.NONE

    def vocabulary(self):
        return ["go forward", "go back", "turn left", "turn right"]

    def read(self, sentence):
        if match := re.fullmatch(rf"(?:go|turn|move|drive) (?:to the )?({WAYS})(?:wards?|s)?", sentence.tidy):
            return Movement(match[1])
        is_for_us = sentence.has_attention or sentence.is_meant
        return Movement("stop") if is_for_us and re.match(r"stop|halt", sentence.tidy) else None

    def read_fragment(self, fragment, earlier):
        return Movement(fragment.tidy) if re.fullmatch(WAYS, fragment.tidy) else None

    def plan(self, request):
        if not request.way:
            return api.Question("Which way?")
        summary = "Stop" if request.way == "stop" else f"Go {request.way}"
        return api.Action(summary, [api.ToolCall("drive", {"way": request.way})], is_closed=True)


def show(event):
    if isinstance(event, api.TurnReport) and event.said:
        print(f"robot: {event.said}")


def type_lines(conversation):
    for line in filter(str.strip, sys.stdin):
        conversation.send_text(line.strip()).result()
    conversation.stop()


def main(source=""):
    options = api.ConversationOptions(skills=[Robot(), *api.BUILT_IN_SKILLS])
    with api.Engines(api.load_settings(None, os.environ, {"--kwd-off": True})) as engines:
        if source == "--typed":
            conversation = api.Conversation(
                engines, api.SpeakerlessDevice(), [show], replace(options, speaks=False)
            )
            threading.Thread(target=type_lines, args=[conversation], daemon=True).start()
        else:
            device = api.file_device(source) if source else api.SoundCard(None, None)
            conversation = api.Conversation(engines, device, [show], options)
        conversation.run()


if __name__ == "__main__":
    main(*sys.argv[1:])
