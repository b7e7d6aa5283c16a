import json
from types import SimpleNamespace

import pytest

from backchat.cli.main import parse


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
