"""A tab in real Chromium or Firefox, whose microphone and speaker are those of a real sound server.

Playwright drives only its own build of Firefox, so these go through Selenium.
"""

import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains

from tests.web.browser import CHROMIUM
from tests.web.support import until

BROWSERS = ("chromium", "firefox")
PHONE, SMALL_PHONE, DESKTOP = (320, 640), (375, 553), (1280, 800)
_FIREFOX = Path(sys.prefix) / "firefox/bin"  # where .ci/peers/browsers.sh puts it
_SET_FIREFOX_PERMISSION = """
Services.prefs.setIntPref("permissions.default.microphone", arguments[0]);
Services.prefs.setBoolPref("media.navigator.permission.disabled", arguments[0] === 1);
"""
_NOTE_ERRORS = """
window.errors = [];
addEventListener("error", (event) => errors.push(event.message));
addEventListener("unhandledrejection", (event) => errors.push(String(event.reason)));
"""


def _chromium(env):
    if not (CHROMIUM and (driver := shutil.which("chromedriver"))):
        pytest.skip("Chromium and chromedriver are not on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = CHROMIUM
    for flag in (
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        "--disable-dev-shm-usage",
        "--no-proxy-server",
    ):
        options.add_argument(flag)
    return webdriver.Chrome, options, webdriver.ChromeService(driver, env=env)


def _firefox(env):
    if not (_FIREFOX / "geckodriver").exists():
        pytest.skip("Firefox is not installed; see .ci/peers/browsers.sh")
    options = webdriver.FirefoxOptions()
    options.binary_location = str(_FIREFOX / "FirefoxApp/firefox")
    options.add_argument("--headless")
    options.set_preference("media.navigator.streams.fake", False)
    flags = ["--allow-system-access"]  # to set the microphone's permission, which WebDriver cannot yet
    service = webdriver.FirefoxService(str(_FIREFOX / "geckodriver"), env=env, service_args=flags)
    return webdriver.Firefox, options, service


@contextmanager
def open_tab(browser, env):
    """`env` names the sound server."""
    new_driver, options, service = {"chromium": _chromium, "firefox": _firefox}[browser](env)
    options.enable_bidi = options.accept_insecure_certs = True
    with new_driver(options=options, service=service) as driver:
        yield Tab(driver)


class Tab:
    def __init__(self, driver):
        self.driver = driver
        self.run = driver.execute_script

    def open(self, link, microphone="granted", size=PHONE):
        self.resize(*size)
        self.driver.get(link)
        self.run(_NOTE_ERRORS)
        if self.driver.name == "firefox":
            with self.driver.context(self.driver.CONTEXT_CHROME):
                self.run(_SET_FIREFOX_PERMISSION, ["prompt", "granted", "denied"].index(microphone))
        else:
            self.driver.permissions.set_permission(
                "microphone", microphone, self.run("return location.origin")
            )

    def start(self, link, badge="Listening", **options):
        self.open(link, **options)
        self.click("#talk")
        self.shows("#state", badge)

    def resize(self, width, height):
        viewport = {"width": width, "height": height}
        self.driver.browsing_context.set_viewport(
            context=self.driver.current_window_handle, viewport=viewport
        )

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def click(self, selector):
        self.find(selector).click()

    def act(self):
        """A chain of keys and pointer moves, to end with `perform()`."""
        return ActionChains(self.driver, duration=0)

    def press(self, *keys):
        self.act().send_keys(*keys).perform()

    def texts(self, selector):
        """Of the matching elements that are shown."""
        script = "return [...document.querySelectorAll(arguments[0])]"
        return self.run(
            f"{script}.filter((each) => each.checkVisibility()).map((each) => each.innerText)", selector
        )

    def shows(self, selector, *starts):
        """Waits until the matching elements begin with these texts, one each."""

        def matches():
            texts = self.texts(selector)
            return len(texts) == len(starts) and all(map(str.startswith, texts, starts))

        try:
            until(matches)
        except AssertionError:
            pytest.fail(
                f"{selector} is {self.texts(selector)}, not {starts}; {self.texts('#state, #problem')}"
            )
