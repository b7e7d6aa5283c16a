"""A household's day, typed to the whole product in a real Home Assistant, for a reader to judge.

    python -m benchmarks.day FILE [--profile NAME] [--room AREA]

Each line of FILE is a turn, a tab, and the right outcome in words. A blank line ends a scene, after which
the dialogue has forgotten its subjects. The skills' clock stands at 7:00 AM, so nothing rings and a later
scene can ask about any timer. The house is that of tests/home/quirks/family.py.
"""

import argparse
import os
import tempfile
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime, time
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

from backchat import api, assistant
from backchat.dialogue.dialogue import Dialogue
from backchat.session import assembly
from backchat.skills.schedule import Schedule
from tests.home import real_home

TIME_OF_DAY = time(7, 0)
TURN_S = 10
BETWEEN_SCENES_S = 600  # longer than the dialogue remembers a subject

Scene = list[tuple[str, str]]  # each turn with its right outcome


class DialogueClock:
    """It moves only when it is told to, so a slow brain changes no answer."""

    now_s = 0.0

    def __call__(self) -> float:
        return self.now_s


def scenes_in(path: Path) -> list[Scene]:
    scenes: list[Scene] = [[]]
    for line in path.read_text(encoding="utf-8-sig").splitlines():
        if not line.strip():
            scenes.append([])
        elif not line.startswith("#"):
            turn, _, outcome = line.partition("\t")
            scenes[-1].append((turn, outcome))
    return list(filter(None, scenes))


@contextmanager
def talking(engines: api.Engines, clock: DialogueClock) -> Iterator[api.Conversation]:
    schedule = Schedule.open(None, datetime.combine(date.today(), TIME_OF_DAY).timestamp)
    with (
        patch.object(assistant, "Schedule", SimpleNamespace(open=lambda _: schedule)),
        patch.object(assembly, "Dialogue", partial(Dialogue, now=clock)),
    ):
        options = api.ConversationOptions(speaks=False)
        conversation = api.Conversation(engines, api.SpeakerlessDevice(), [], options)
    running = threading.Thread(target=conversation.run)
    running.start()
    try:
        yield conversation
    finally:
        conversation.stop()
        running.join()


def live(engines: api.Engines, scenes: list[Scene]) -> None:
    clock = DialogueClock()
    answered_by: Counter[str] = Counter()
    with talking(engines, clock) as conversation:
        for scene in scenes:
            for turn, outcome in scene:
                report = conversation.send_text(turn).result()
                answered_by[report.by] += 1
                print(
                    f"{answered_by.total()}. {turn}  [{outcome}]\n    {report.by}: {report.said}", flush=True
                )
                for result in report.results:
                    print(f"      {result.call.name} {dict(result.call.arguments)}: {result.outcome.value}")
                clock.now_s += TURN_S
            clock.now_s += BETWEEN_SCENES_S
            print()
    print(f"answered by: {dict(answered_by)}")


def run_day(hass: real_home.RealHome, path: Path, profile: str, room: str) -> None:
    flags = {"--profile": profile, "--llm-stall": 120, "--home-url": hass.url, "--home-token": hass.token}
    with api.Engines(api.load_settings(None, {}, flags | {"--home-area": room})) as engines:
        real_home.wait_until(lambda: engines.household.home.house)
        live(engines, scenes_in(path))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("--profile", default="small")
    parser.add_argument("--room", default="Kitchen", help="the area that the assistant stands in")
    args = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        patch.dict(os.environ, XDG_STATE_HOME=folder),  # the user's own lists and notes are left alone
        real_home.running(Path(folder)) as hass,
        hass.family_house(),
    ):
        run_day(hass, args.file, args.profile, args.room)


if __name__ == "__main__":
    main()
