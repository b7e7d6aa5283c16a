import pytest

from backchat.models.store import Store
from tests.models.hub import Hub


@pytest.fixture
def hub(monkeypatch, tmp_path_factory):
    """This process and its children download from it, and find nothing in the hub client's own cache."""
    from huggingface_hub import constants

    cache = str(tmp_path_factory.mktemp("hub-cache"))
    monkeypatch.setenv("HF_HUB_CACHE", cache)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", cache)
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
