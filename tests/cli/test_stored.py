"""`backchat stored`, on what real conversations have stored."""

import io
import json
from contextlib import closing
from datetime import datetime

import pytest

from backchat.cli import main
from backchat.hearing.embedding import Embedder
from backchat.household.records import Records
from backchat.models.store import Store
from backchat.skills.schedule import schedule_path
from tests.pulse import wait_until
from tests.skills.household import Household


@pytest.fixture
def folder(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    return schedule_path().parent


@pytest.fixture
def house(folder):
    with closing(Records(folder)) as records:
        embedder = Embedder(Store().fetch("minilm"))
        house = Household(embedder, start=datetime.now(), path=schedule_path(), records=records)
        house.say("Add crème fraîche to the shopping list.")
        house.say("Remember that the gate code is 4471.")
        house.say("Set a pasta timer for 9 minutes.")
        house.say("Remind me tomorrow at 7 pm to feed the cat.")
        yield house


def test_everything_is_shown_and_exported(house, capsys):
    assert main.run(["stored"]) == 0
    shown = capsys.readouterr().out
    assert all(words in shown for words in ("crème fraîche", "code is 4471", "timer, pasta", "feed the cat"))
    assert main.run(["stored", "export"]) == 0
    exported = json.loads(capsys.readouterr().out)
    assert exported["lists"]["items"][0]["text"] == "crème fraîche"
    assert exported["notes"]["notes"][0]["text"] == "the gate code is 4471"
    assert exported["timers"] == json.loads(schedule_path().read_text())


def test_erasing_needs_consent_and_leaves_no_trace(house, folder, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("y\n"))
    assert main.run(["stored", "erase"]) == 1
    (folder / "notes.json.damaged-0").write_text("the gate code is 4471")
    assert main.run(["stored", "erase", "notes", "--yes"]) == 0
    wait_until(lambda: house.say("What do you remember?") == "I have no notes.")
    assert not any("4471" in file.read_text() for file in folder.glob("notes*"))
    assert "fraîche" in house.say("Read the shopping list.")
    assert main.run(["stored", "erase", "--yes"]) == 0
    assert not any("pasta" in file.read_text() or "fra" in file.read_text() for file in folder.iterdir())


@pytest.mark.parametrize("arguments", [[], ["export"], ["erase", "--yes"]])
def test_no_file_is_made_where_nothing_is_stored(folder, arguments):
    assert main.run(["stored", *arguments]) == 0
    assert not folder.exists()
