"""What the contract tests of all four seams share."""

from importlib.util import find_spec
from unittest.mock import create_autospec

import pytest

from backchat.models.store import Store
from backchat.settings.load import load
from backchat.system.crisp import Crisp
from backchat.system.crisp_host import Host


def flags(**given):
    return load(None, {}, {"--" + name.replace("_", "-"): value for name, value in given.items()})


def needs(library, *weights):
    """Optional weights are never downloaded by a test."""
    if not find_spec(library):
        pytest.skip(f"{library} is not installed")
    for name in weights:
        if not Store().find(name):
            pytest.skip(f"no weights: `backchat models fetch {name}`")


def signed_crispasr(monkeypatch):
    """Calls go to a crispasr with the installed one's names and signatures, and nothing behind them."""
    real = pytest.importorskip("crispasr")
    library = create_autospec(real)
    host = Host(library)
    monkeypatch.setattr(Crisp, "_start", lambda _: None)
    monkeypatch.setattr(Crisp, "_exchange", lambda _, call: host.run(call))
    return library
