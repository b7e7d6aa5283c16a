from tests.skills.conftest import embedder, house, in_london  # noqa: F401
