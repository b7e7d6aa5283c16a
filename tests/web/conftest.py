import pytest
from playwright.sync_api import expect

from tests.pulse import PulseServer
from tests.web.browser import CHROMIUM, chromium
from tests.web.support import PATIENCE_S, Scripted, page_for
from tests.web.tab import BROWSERS, open_tab

expect.set_options(timeout=PATIENCE_S * 1000)


@pytest.fixture
def scripted():
    with Scripted() as assistant:
        yield assistant


@pytest.fixture
def link(scripted):
    with page_for(scripted.url, "s3cret", phonemes=True) as server:
        yield server.link("127.0.0.1")


@pytest.fixture(scope="package")
def room():
    """A sound server with a speaker and a microphone."""
    with PulseServer() as server:
        server.add_room()
        yield server


@pytest.fixture(scope="package", params=BROWSERS)
def browser(request, room):
    with open_tab(request.param, room.env) as opened:
        yield opened


@pytest.fixture
def tab(browser):
    yield browser
    errors = browser.run("return window.errors")
    browser.run("if (location.host) localStorage.clear()")  # a later test may be given the same port
    browser.driver.get("about:blank")
    assert not errors


# Not for the whole session: while Playwright runs, nothing else can use asyncio on this thread.
@pytest.fixture(scope="package")
def context():
    if not CHROMIUM:
        pytest.skip("Chromium is not on PATH")
    with chromium() as browser:
        yield browser.new_context()


@pytest.fixture
def page(context):
    with context.new_page() as opened:
        opened.set_default_timeout(PATIENCE_S * 1000)
        errors = []
        opened.on("pageerror", lambda error: errors.append(error))
        yield opened
        assert not errors
