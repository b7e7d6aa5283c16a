import json
from types import SimpleNamespace

import pytest

from backchat.audio.files import write_wav
from backchat.cli.main import parse
from tests.meter.lanes import lane


@pytest.fixture(autouse=True)
def private_home(tmp_path, monkeypatch):
    """Results and preferences go under the test's own folder."""
    monkeypatch.setattr("backchat.meter.exports.user_documents_path", lambda: tmp_path / "Documents")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))


@pytest.fixture
def meter(capsys):
    """Runs `backchat meter WORDS` in this process."""

    def run(*words):
        args = parse(["meter", *map(str, words)])
        status = args.run(args)
        out, err = capsys.readouterr()
        return SimpleNamespace(
            status=status, out=out, err=err, json=json.loads(out) if "--json" in words else None
        )

    return run


@pytest.fixture
def analyze(meter):
    return lambda *words: meter("analyze", *words, "--json", "--no-save").json


@pytest.fixture
def hear(analyze, tmp_path):
    """Analyses two lanes at 16 kHz."""

    def run(mic, bot, *flags):
        write_wav(tmp_path / "call.wav", 16000, mic, bot)
        return analyze(tmp_path / "call.wav", *flags)

    return run


@pytest.fixture
def clip(tmp_path):
    write_wav(tmp_path / "clip.wav", 16000, lane([(0.1, 0.9)], 1.2, 16000))
    return tmp_path / "clip.wav"
