import shutil
from contextlib import closing
from pathlib import Path

import pytest

from backchat.library.adding import Adder, changing
from backchat.library.library import Library
from backchat.models.store import Store
from tests.library.talking import embedder, talk_with
from tests.library.zims import ALIASES, PAGES, write_zim

SAMPLES = Path(__file__).parent / "samples"


@pytest.fixture(scope="session")
def stocked(tmp_path_factory):
    """A data folder whose library holds a small encyclopedia and the sample documents."""
    data = tmp_path_factory.mktemp("stocked")
    with changing(data / "backchat" / "library" / "library.sqlite") as connection:
        Adder(connection).add(write_zim(data / "small.zim", PAGES.items(), ALIASES))
        Adder(connection).add(SAMPLES)
    return data


@pytest.fixture(scope="session")
def library(stocked):
    with closing(Library(stocked / "backchat" / "library" / "library.sqlite", Store(), embedder())) as opened:
        yield opened


@pytest.fixture
def talk(library):
    return talk_with(library)


@pytest.fixture
def documents(tmp_path, monkeypatch):
    """A copy of the samples, beside an empty library."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    return Path(shutil.copytree(SAMPLES, tmp_path / "documents"))
