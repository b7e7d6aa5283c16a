"""A browser's alarms, with real models at one end and a voice at the other."""

import os
from urllib.parse import urlsplit

import pytest
from websockets.sync.client import connect

from backchat.wire.hosts import socket_url
from tests.room_client.support import say
from tests.web.support import PATIENCE_S, backchat, until

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("browser", ["chromium"], indirect=True)
def test_an_alarm_outlives_a_reload_a_hang_up_another_caller_and_a_kill(tab, room, tmp_path):
    def serve(port):
        environment = os.environ | {"XDG_STATE_HOME": str(tmp_path)}
        return backchat(tmp_path / "log", "web", "--profile", "tiny", "--web-port", port, env=environment)

    def is_told_of_it_again():
        """Until the assistant has reported, the row is only the browser's memory, and has no live button."""
        until(lambda: tab.texts("#schedule li:has(:enabled) .name") == ["Alarm on weekdays"])

    with serve(0) as web:
        tab.start(link := web.printed(r"open  (\S+)\n"))
        say(room, "Set an alarm for seven thirty A M on weekdays.")
        is_told_of_it_again()
        tab.start(link)
        is_told_of_it_again()
        tab.click("#hang-up")
        with connect(f"{socket_url(link)}?page=1&key={'b' * 32}", proxy=None) as other:
            assert '"items":[]' in until(lambda: "schedule" in (told := other.recv(PATIENCE_S)) and told)
            tab.click("#talk")
            is_told_of_it_again()
        say(room, "Set an alarm in five seconds.")
        until(lambda: len(tab.texts("#schedule li")) == 2)
    tab.shows("#state", "Reconnecting")
    with serve(urlsplit(link).port):
        until(lambda: any("your alarm" in said for said in tab.texts("article:not(.forgotten) .said")))
        tab.click("#dismiss")
        tab.shows("#ring")
        is_told_of_it_again()
        tab.click("#schedule button")
        tab.shows("#schedule li")
