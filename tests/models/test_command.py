import re

import pytest

from backchat.cli.main import parse
from backchat.cli.progress import terminal_progress
from backchat.errors import BackchatError
from backchat.models.store import Progress


@pytest.fixture
def models(hub, store, capsys):
    def models(*arguments):
        args = parse(["models", *arguments])
        assert args.run(args) == 0
        return capsys.readouterr()

    return models


def test_the_list_gives_licence_and_state_and_asks_no_hub(models, hub):
    listed = models().out
    assert re.findall(r"^(\w+):", listed, re.M) == ["tiny", "small", "medium", "e2b", "e4b", "12b"]
    assert re.search(r"gemma-4-e2b +~2.6 GB +Apache-2.0 +not fetched", listed)
    assert hub.requests == []


def test_fetching_a_profile_gets_its_brain_ears_and_voice(models, hub):
    hub.offer("gemma-4-e2b", "gemma-4-e2b-mtp", "minilm", "moonshine", "vibevoice", "vibevoice-voice")
    flags = ["--profile", "e2b", "--asr-model", "moonshine", "--tts-model", "vibevoice"]
    fetched = models("fetch", *flags)
    assert fetched.out.startswith("the e2b profile is ready")
    assert fetched.err.count("downloading") == len(fetched.err.splitlines()) == 6
    listed = models(*flags).out
    assert (listed.count("on disk"), listed.count("not fetched")) == (6, 0)


def test_a_misspelt_name_is_reported_before_any_download(models, hub):
    with pytest.raises(BackchatError, match="no model is called firerde"):
        models("fetch", "moonshine", "firerde")
    assert hub.requests == []


def test_a_terminal_gets_a_bar(capsys, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    terminal_progress(Progress("model", "downloading", 10**9, 2 * 10**9))
    terminal_progress(Progress("model", "done"))
    drawn = capsys.readouterr().err.split("\r\x1b[K")
    assert drawn == ["", "model: downloading 2.0 GB [##########          ] 50%", "model: ready\n"]
