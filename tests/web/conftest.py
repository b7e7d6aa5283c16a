import pytest
from playwright.sync_api import expect

from tests.web.browser import CHROMIUM, chromium
from tests.web.support import PATIENCE_S, Scripted

expect.set_options(timeout=PATIENCE_S * 1000)


@pytest.fixture
def scripted():
    with Scripted() as assistant:
        yield assistant


@pytest.fixture(scope="package")
def microphone(tmp_path_factory):
    """Write a WAV here before a page opens the microphone."""
    return tmp_path_factory.mktemp("microphone") / "microphone.wav"


# Not for the whole session: while Playwright runs, nothing else can use asyncio on this thread.
@pytest.fixture(scope="package")
def context(microphone):
    if not CHROMIUM:
        pytest.skip("Chromium is not on PATH")
    with chromium(microphone) as browser:
        yield browser.new_context()


@pytest.fixture
def page(context):
    context.grant_permissions(["microphone"])
    with context.new_page() as opened:
        opened.set_default_timeout(PATIENCE_S * 1000)
        errors = []
        opened.on("pageerror", lambda error: errors.append(error))
        yield opened
        assert not errors
