"""Home Assistant's Assist beside Backchat, on the same sentences in the same house.

    python -m benchmarks.assist FOLDER [--show]

It starts the Home Assistant that .ci/run installs. FOLDER holds clinc.jsonl and slurp.jsonl, of which
only the quarter that the router was not fitted to is used. A model wrote and labelled assist_requests.tsv.
"""

import argparse
import tempfile
from collections import Counter
from contextlib import closing
from datetime import datetime
from pathlib import Path

from backchat.dialogue.decision import Consent, Move
from backchat.hearing.embedding import Embedder
from backchat.models.store import Store
from backchat.skills.home.connection import open_home
from scripts.corpora import is_held_out
from scripts.fit_router import public_sentences
from tests.home import real_home
from tests.skills.household import Household

KINDS = ("timer", "alarm", "clock", "maths", "convert", "home.device", "lists", "weather")
LIT = ["light.kitchen_lights", "light.ceiling_lights", "light.living_room_rgbww_lights"]
OFF = ["light.bed_light", "light.office_rgbw_lights", "fan.ceiling_fan", "switch.coffee_maker"]
ATTRIBUTES = ("brightness", "rgb_color", "temperature", "volume_level")


class Assist:
    def __init__(self, hass: real_home.RealHome) -> None:
        self._hass = hass

    def takes_up(self, text: str, skill: str) -> bool:
        response = self._hass.post("/api/conversation/process", text=text, language="en")["response"]
        said = response["speech"].get("plain", {}).get("speech", "")
        # Its timers need a satellite, so this complaint shows that it understood.
        return response["response_type"] != "error" or (skill == "timer" and "timer" in said.lower())


class Backchat:
    def __init__(self, home) -> None:
        self._home, self._embedder = home, Embedder(Store().fetch("minilm"))

    def takes_up(self, text: str, skill: str) -> bool:
        household = Household(self._embedder, start=datetime.now(), home=self._home)
        household.say(text)
        decision = household.decision
        if isinstance(decision.opens, Consent):
            household.say("Yes.")
        return decision.by == skill and decision.move is not Move.REFUSAL


def reset(hass: real_home.RealHome) -> None:
    hass.call("light.turn_on", LIT, brightness=128, rgb_color=[255, 0, 0])
    hass.call("homeassistant.turn_off", OFF)
    hass.call("cover.close_cover", "cover.kitchen_window")
    hass.call("climate.set_temperature", "climate.heatpump", temperature=20)
    hass.call("media_player.media_play", "media_player.walkman")
    hass.call("media_player.volume_set", "media_player.walkman", volume_level=0.5)


def changes(before: dict, after: dict) -> dict[str, object]:
    changed = {}
    for entity in [*LIT, *OFF, "cover.kitchen_window", "climate.heatpump", "media_player.walkman"]:
        old, new = before[entity], after[entity]
        if old["state"] != new["state"]:
            changed[entity] = new["state"]
            continue
        for name in ATTRIBUTES:
            if old["attributes"].get(name) != new["attributes"].get(name):
                value = new["attributes"][name]
                changed[f"{entity}:{name}"] = f"{value:g}" if isinstance(value, int | float) else value
    return changed


def outcome(hass: real_home.RealHome, assistant, text: str, expected: dict[str, str]) -> str:
    reset(hass)
    before = hass.states()
    assistant.takes_up(text, "home")
    changed = changes(before, hass.states())
    if any(expected.get(key) not in ("*", value) for key, value in changed.items()):
        return "wrong"
    return "right" if changed.keys() == expected.keys() else "not done"


def compare_outcomes(hass: real_home.RealHome, assistants: list, show: bool) -> None:
    lines = Path(__file__).with_name("assist_requests.tsv").read_text().splitlines()
    cases = [line.partition("\t") for line in lines if not line.startswith("#")]
    print(f"| of {len(cases)} requests | right | not done | wrong |\n|---|---|---|---|")
    for assistant in assistants:
        counts = Counter()
        for text, _, wanted in cases:
            result = outcome(hass, assistant, text, dict(each.split("=") for each in wanted.split()))
            counts[result] += 1
            if show and result != "right":
                print(f"  {result}: {text}")
        print(
            f"| {type(assistant).__name__} | {counts['right']} | {counts['not done']} | {counts['wrong']} |"
        )


def compare_reach(folder: Path, assistants: list) -> None:
    rows = [row for name in ("clinc", "slurp") for row in public_sentences(folder / f"{name}.jsonl")]
    print("\n| carried out, answered or asked about | sentences | Assist | Backchat |\n|---|---|---|---|")
    for kind in KINDS:
        texts = [text for text, _, topic in rows if topic == kind and is_held_out(text)]
        skill = kind.partition(".")[0]
        shares = [sum(each.takes_up(text, skill) for text in texts) / len(texts) for each in assistants]
        print(f"| {kind} | {len(texts)} | {shares[0]:.0%} | {shares[1]:.0%} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--show", action="store_true", help="print each request that was not right")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        real_home.running(Path(folder)) as hass,
        closing(open_home(hass.settings())) as home,
    ):
        real_home.wait_until(lambda: home.house)
        assistants = [Assist(hass), Backchat(home)]
        compare_outcomes(hass, assistants, options.show)
        compare_reach(options.folder, assistants)


if __name__ == "__main__":
    main()
