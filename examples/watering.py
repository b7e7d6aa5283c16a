"""A skill that waters plants, with its test. Run the test with `pytest examples/watering.py`."""

import re
from dataclasses import dataclass

from backchat import api


@dataclass(frozen=True)
class Watering:
    plant: str = ""  # whatever was not said stays empty


def water(plant: str) -> str:
    """Water a plant."""
    return f"Watered the {plant}."


class Garden(api.Skill[Watering]):
    name = "garden"
    examples = ("Water the roses.", "Give the ferns some water.", "Do the watering.")
    tools = (api.function_tool(water, api.Effects.ALLOWED),)

    def read(self, sentence):
        if match := re.fullmatch(r"water the (\w+)|give the (\w+) (?:some water|a drink)", sentence.tidy):
            return Watering(match[1] or match[2])
        return Watering() if sentence.is_meant and sentence.tidy.endswith("watering") else None

    def read_fragment(self, fragment, earlier):
        match = re.fullmatch(r"the (\w+)", fragment.tidy)
        return Watering(match[1]) if match else None

    def plan(self, request):
        if not request.plant:
            return api.Question("Which plant?")
        call = api.ToolCall("water", {"plant": request.plant})
        return api.Action(
            f"Water the {request.plant}", [call], subjects=[api.Subject(f"the {request.plant}")]
        )


def test_the_garden():
    talk = api.SkillTester([Garden()])
    assert talk.say("Could you do the watering?") == "Which plant?"
    assert talk.say("The roses.") == "Watered the roses."
    assert talk.say("And the ferns.") == "Watered the ferns."
    assert talk.say("Give them a drink.") == "Watered the ferns."
    assert talk.say("Why is water wet?") is None  # which is for the brain
