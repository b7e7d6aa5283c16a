import pytest

from tests.web.support import Scripted


@pytest.fixture
def scripted():
    with Scripted() as assistant:
        yield assistant
