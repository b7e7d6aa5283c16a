"""Skills of a program's own, and of an installed package."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from backchat import api
from backchat.audio.files import write_wav
from backchat.skills import catalogue
from examples.watering import test_the_garden  # noqa: F401  (so that it runs with the rest)
from tests.speech import spoken

ROOT = Path(__file__).parents[2]


def test_the_docs_show_the_example_whole():
    example = (ROOT / "examples" / "watering.py").read_text().partition("\n\n")[2]
    assert example in (ROOT / "docs" / "writing-skills.md").read_text()


def test_a_name_that_is_no_skills_is_an_error(engines):
    with pytest.raises(api.BackchatError, match=r"no skill called 'timers'.*timer"):
        engines.set_up(api.ConversationOptions(skills=["timers"]))


def test_only_the_chosen_skills_are_asked():
    talk = api.SkillTester(["maths"])
    assert (talk.say("What is 2 plus 2?"), talk.say("Set a timer for a minute.")) == ("2 plus 2 is 4.", None)


def test_an_installed_package_offers_a_skill_to_the_household_alone(tmp_path, monkeypatch, request):
    (tmp_path / "plants.py").write_text("from examples.watering import Garden\nmake = lambda _: Garden()\n")
    (record := tmp_path / "plants-1.dist-info").mkdir()
    (record / "METADATA").write_text("Name: plants\nVersion: 1\n")
    (record / "entry_points.txt").write_text("[backchat.skills]\ngarden = plants:make\n")
    monkeypatch.syspath_prepend(tmp_path)
    catalogue._installed.cache_clear()
    request.addfinalizer(catalogue._installed.cache_clear)
    assert api.SkillTester(catalogue.default_skills(True)).say("Water the roses.") == "Watered the roses."
    assert "garden" not in catalogue.default_skills(False)


@pytest.mark.parametrize("is_typed", [True, False])
def test_the_robot_turns_and_stops(tmp_path, monkeypatch, is_typed):
    monkeypatch.setenv("BACKCHAT_PROFILE", "tiny")
    write_wav(clip := tmp_path / "orders.wav", 16_000, spoken("Turn left.", 4.0, "Stop.", 1.0))
    command = [sys.executable, ROOT / "examples" / "robot.py", "--typed" if is_typed else clip]
    done = subprocess.run(command, input="Turn left.\nStop.\n", capture_output=True, text=True)
    assert re.findall(r"motors: (\w+)", done.stdout) == ["left", "stop"], done.stdout + done.stderr
