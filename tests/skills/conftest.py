import time

import pytest

from backchat.hearing.embedding import Embedder
from backchat.models.store import Store
from tests.skills.household import Household


@pytest.fixture(scope="module", autouse=True)
def in_london():
    """Its clocks go forward at 1:00 on 28 March 2027, and back at 2:00 on 31 October."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "GMT0BST,M3.5.0/1,M10.5.0")
        time.tzset()
        yield
    time.tzset()


@pytest.fixture(scope="session")
def embedder():
    return Embedder(Store().fetch("minilm"))


@pytest.fixture
def house(embedder):
    return Household(embedder)
