import pytest

from tests.tiny_gemma import THINKING_TEMPLATE, write_tiny_gemma


@pytest.fixture(scope="session")
def gemma(tmp_path_factory):
    return write_tiny_gemma(tmp_path_factory.mktemp("gemma"))


@pytest.fixture(scope="session")
def thinker(tmp_path_factory):
    """Its template opens a thought, which random weights never close."""
    return write_tiny_gemma(tmp_path_factory.mktemp("thinker"), template=THINKING_TEMPLATE)


@pytest.fixture(autouse=True)
def no_clock(monkeypatch):
    """Batch sizes would follow the clock and change the rounding, and a slow server would count as down."""
    monkeypatch.setattr("backchat.brain.llama.slot._STEP_S", 1000)
    monkeypatch.setattr("backchat.brain.openai.endpoint._DISCOVERY_TIMEOUT_S", 120)
