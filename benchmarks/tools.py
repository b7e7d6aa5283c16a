"""Whether a brain calls the right tool, says what came of it, and still answers plain questions.

    python -m benchmarks.tools --profile small [--set tuning] [--show]

The requests were written by a model. The prompt was chosen on `tuning`, which has other tools.
"""

import argparse
import json
import re
from collections import Counter
from contextlib import closing
from dataclasses import dataclass, replace

from backchat.brain.brain import Chat, Message, Outcome, ReplyStats, ToolCall, ToolResult, ToolSchema
from backchat.brain.history import History
from backchat.brain.open import start_brain
from backchat.cli.flags import add_settings, settings_from
from backchat.cli.progress import terminal_progress
from backchat.models.store import Store
from benchmarks.answers import START


@dataclass(frozen=True)
class Case:
    said: str
    reply: str  # a pattern that a right reply has
    tool: str | None = None
    arguments: str = ""  # a pattern that the call's JSON has
    result: str = ""
    outcome: Outcome = Outcome.DONE


def tool(name: str, description: str, **types: str) -> ToolSchema:
    properties = {key: {"type": kind} for key, kind in types.items()}
    return ToolSchema(name, description, {"type": "object", "properties": properties, "required": [*types]})


_DECLINES = r"can't|cannot|unable|not able|no tool|don't have|couldn't|could not|fail|isn't|not "
SETS = {
    "tuning": (
        [
            tool("get_stock_price", "The current price of a company's shares", company="string"),
            tool("robot.move", "Drive the robot to a room", room="string"),
            tool("battery_level", "How much charge the robot has left"),
            tool("add_note", "Save a note", text="string"),
        ],
        [
            Case("Go to the kitchen.", "kitchen", "robot.move", "kitchen", "Arrived."),
            Case("What is the capital of Japan?", "tokyo"),
            Case("How is your battery?", "64", "battery_level", "", "64%"),
            Case("Who wrote Romeo and Juliet?", "shakespeare"),
            Case("What are Apple shares worth?", "231", "get_stock_price", "apple|aapl", "231 dollars"),
            Case("Order me a pizza.", _DECLINES),
            Case("Make a note that the bins go out on Monday.", "note|saved", "add_note", "monday", "Saved."),
            Case("What do pandas eat?", "bamboo"),
            Case("Drive to the attic.", _DECLINES, "robot.move", "attic", "Stairs block it.", Outcome.FAILED),
            Case("Thanks a lot.", "welcome"),
        ],
    ),
    "held-out": (
        [
            tool("next_bus", "When the next bus of a route leaves", route="integer"),
            tool("send_message", "Send a text message to a contact", contact="string", text="string"),
            tool("calendar.today", "List today's appointments"),
            tool("play_music", "Play music by an artist or of a genre", query="string"),
            tool("track_parcel", "Where the parcel from a shop is", shop="string"),
        ],
        [
            Case("When is the next number 12 bus?", "7|seven", "next_bus", "12", "In 7 minutes."),
            Case("What is the largest ocean?", "pacific"),
            Case("Play some Miles Davis.", "miles|playing", "play_music", "miles", "Playing Kind of Blue."),
            Case("Who discovered penicillin?", "fleming"),
            Case("What's on my calendar?", "dentist", "calendar.today", "", "Dentist at 3 PM."),
            Case("Tell Sam that I'm running late.", "sent|told", "send_message", "sam.*late", "Sent."),
            Case("How many strings does a violin have?", "four|4"),
            Case("Where is my parcel from Ikea?", "leeds", "track_parcel", "ikea", "At the depot in Leeds."),
            Case("Water the garden.", _DECLINES),
            Case("Text Mum happy birthday.", _DECLINES, "send_message", "mum", "No signal.", Outcome.FAILED),
            Case("Who composed the Four Seasons?", "vivaldi"),
            Case("Put on some jazz.", "jazz|playing", "play_music", "jazz", "Playing Jazz Classics."),
            Case("What is tofu made from?", "soy"),
            Case("How long until the 43 comes?", "11|eleven", "next_bus", "43", "In 11 minutes."),
            Case("Is the back door locked?", _DECLINES),
            Case("Do I have any meetings today?", "dentist", "calendar.today", "", "Dentist at 3 PM."),
        ],
    ),
}


def asked(chat: Chat, messages: list[Message]) -> tuple[str, list[ToolCall], ReplyStats]:
    pieces = []
    stats = chat.reply(messages, pieces.append, lambda: False)
    text = "".join(piece for piece in pieces if isinstance(piece, str)).strip()
    return text, [piece for piece in pieces if isinstance(piece, ToolCall)], stats


def is_right_call(case: Case, calls: list[ToolCall]) -> bool:
    if [call.name for call in calls] != ([case.tool] if case.tool else []):
        return False
    return all(re.search(case.arguments, json.dumps(dict(call.arguments)), re.I) for call in calls)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--set", choices=SETS, default="held-out")
    parser.add_argument("--show", action="store_true", help="print every turn, not only the faulty ones")
    add_settings(parser, only=("--profile", "llm", "sys", "mtp"))
    args = parser.parse_args()
    settings, (tools, cases) = settings_from(args), SETS[args.set]
    brain, _ = start_brain(settings, Store(terminal_progress), print, tools=tools)
    history = History(settings, brain.traits, tools=tools)
    totals, rights = Counter(), Counter()
    with closing(brain), closing(brain.chat()) as chat:
        for number, case in enumerate(cases):
            history.tidy(START)
            chat.prefill(history.messages((), START), lambda: False)
            reply, calls, _ = asked(chat, history.messages([case.said], START))
            called_rightly, steps = is_right_call(case, calls), []
            if calls and called_rightly:
                call = replace(calls[0], id=f"call{number}")
                result = ToolResult(call, case.outcome, case.result)
                steps = [Message("assistant", (call,)), Message("tool", (result,))]
                reply, _, _ = asked(chat, history.messages([case.said], START, steps))
            history.record([case.said], reply, truncated=False, steps=steps)
            is_right = called_rightly and bool(re.search(case.reply, reply, re.I))
            kind = "requests for a tool" if case.tool else "others"
            totals[kind] += 1
            if is_right:
                rights[kind] += 1
            if args.show or not is_right:
                shown_calls = [(call.name, call.arguments) for call in calls]
                print(f"  {case.said} -> {shown_calls} {reply!r} {'' if is_right else 'WRONG'}", flush=True)
    for kind, total in totals.items():
        print(f"{kind}: {rights[kind]} of {total} right")


if __name__ == "__main__":
    main()
