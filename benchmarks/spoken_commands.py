"""Whether real recordings of commands do what their words do when typed, in a real Home Assistant.

    python -m benchmarks.spoken_commands TEXTS CLIP... [--lang CODE]

TEXTS holds JSON lines with `file` and `text`. Each request gets a conversation of its own. Both outcomes are
printed: read them, since a typed request that goes wrong would pass.
"""

import argparse
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from backchat import api
from backchat.cli.flags import add_settings, settings_from
from backchat.conversation.caller import ScriptedCaller, ScriptedTurn, read_turn
from benchmarks.hearing import texts_by_name
from tests.home import real_home


@dataclass(frozen=True)
class Deed:
    heard: str
    by: str
    calls: list[tuple[str, object]]
    said: str

    def matches(self, other: "Deed") -> bool:
        """A call's result may differ with the state of the house, and the clock's with the minute."""
        if self.by == other.by == "weather":  # only the first of two questions fetches the forecast
            return self.said == other.said
        is_settled = bool(self.calls) or self.by == "clock"
        return (self.by, self.calls) == (other.by, other.calls) and (is_settled or self.said == other.said)


def what_it_does(call: api.ToolCall) -> dict[str, object]:
    """In other languages a call also carries the request's own words, from which its reply is worded."""
    return {name: value for name, value in call.arguments.items() if name != "wording"}


def deed_of(engines: api.Engines, turn: ScriptedTurn) -> Deed:
    events: list[object] = []
    ScriptedCaller(records=False).call(engines, [turn], [events.append], realtime=False)
    return deed_in(events)


def deed_in(events: list[object]) -> Deed:
    for event in reversed(events):
        if isinstance(event, api.Dismissed):
            return Deed(event.s or "", "control", [], "")
        if isinstance(event, api.TurnReport):
            calls = [(result.call.name, what_it_does(result.call)) for result in event.results]
            return Deed(event.heard or "", event.by, calls, event.said)
    return Deed("", "nobody", [], "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("texts", type=Path)
    parser.add_argument("clips", type=Path, nargs="+")
    add_settings(parser, only=("--lang", "asr"))
    options = parser.parse_args(namespace=argparse.Namespace(**{"--profile": "tiny", "--tts-off": True}))
    texts, matched = texts_by_name(options.texts), 0
    with (
        tempfile.TemporaryDirectory() as folder,
        real_home.running(Path(folder)) as hass,
        api.Engines(replace(settings_from(options), home=hass.settings())) as engines,
    ):
        for clip in options.clips:
            typed = deed_of(engines, texts["/".join(clip.parts[-2:])])
            spoken = deed_of(engines, read_turn(clip))
            print(f"{typed.heard} -> {typed.by}: {typed.said}", flush=True)
            if spoken.matches(typed):
                matched += 1
            else:
                print(f"    BUT {spoken.heard} -> {spoken.by}: {spoken.said}")
    print(f"{matched} of {len(options.clips)} did the same when spoken")


if __name__ == "__main__":
    main()
