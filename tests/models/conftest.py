import pytest

from backchat.models.store import Store
from tests.models.hub import Hub


@pytest.fixture
def hub(monkeypatch):
    """This process and its children download from it."""
    from huggingface_hub import constants

    with Hub() as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        monkeypatch.setattr(constants, "ENDPOINT", hub.url)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", hub.url + "/{repo_id}/resolve/{revision}/{filename}"
        )
        yield hub


@pytest.fixture
def progress():
    return []


@pytest.fixture
def store(tmp_path, monkeypatch, progress):
    """An empty one, which children use too."""
    monkeypatch.setenv("BACKCHAT_MODELS", str(tmp_path / "models"))
    return Store(progress.append)
