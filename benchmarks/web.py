"""The gap as the page measures it in Chromium, beside the assistant's own figure, and the relay's cost.

Run: python -m benchmarks.web [FLAGS FOR backchat web]
"""

import re
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from websockets.sync.client import connect

from backchat.audio.files import write_wav
from backchat.audio.samples import HEARING_RATE
from backchat.wire.hosts import socket_url
from tests.speech import spoken
from tests.web.browser import chromium
from tests.web.support import Scripted, backchat, page_for

QUESTIONS = (
    "What is the capital of France?",
    "How many legs does a spider have?",
    "Tell me a fact about the moon.",
    "Who wrote Romeo and Juliet?",
    "What should I cook tonight?",
    "Why is the sky blue?",
    "How do I boil an egg?",
    "Name a large animal.",
    "What is the tallest mountain?",
    "How far away is the sun?",
)
PAUSE_S = 3.0


def gaps(folder: Path, flags: list[str]) -> tuple[list[int], list[int]]:
    """Of each turn, by the page and by the assistant. Each reply is stopped once it has sounded."""
    voice = spoken(*(spoken(PAUSE_S, question) for question in QUESTIONS))
    write_wav(folder / "voice.wav", HEARING_RATE, spoken(voice, PAUSE_S))
    with (
        backchat(folder / "log", "web", "--profile", "tiny", "--web-port", 0, *flags) as web,
        chromium(folder / "voice.wav") as browser,
    ):
        page = browser.new_context(permissions=["microphone"]).new_page()
        page.goto(web.printed(r"open  (\S+)\n"))
        page.get_by_role("button", name="Start").click()
        end_at, shown = time.monotonic() + len(voice) / HEARING_RATE + PAUSE_S, []
        while time.monotonic() < end_at:
            page.wait_for_timeout(500)
            before, shown = shown, page.locator(".gap:not([hidden])").all_text_contents()
            if shown != before:
                page.keyboard.press("Escape")
        page.wait_for_timeout(500)
        own = re.findall(r"gap (\d+) ms", web.log.read_text())
    return [int(text.split()[0]) for text in shown], [int(ms) for ms in own]


def round_trip_ms(url: str) -> float:
    times = []
    with connect(url, proxy=None, compression=None) as client:
        for _ in range(500):
            started = time.perf_counter()
            client.send(bytes(1920))
            client.recv()
            times.append(time.perf_counter() - started)
    return statistics.median(times) * 1000


class Echo(Scripted):
    def _answer(self, connection) -> None:
        for frame in connection:
            connection.send(frame)


def main() -> None:
    with Echo() as echo, page_for(echo.url) as server:
        direct, relayed = round_trip_ms(echo.url), round_trip_ms(socket_url(server.link("127.0.0.1")))
    print(f"a 20 ms frame there and back: {direct:.2f} ms direct, {relayed:.2f} ms through the relay")
    with tempfile.TemporaryDirectory() as folder:
        measured = gaps(Path(folder), sys.argv[1:])
    for name, each in zip(("the page", "the assistant"), measured, strict=True):
        p50, p90 = np.percentile(each or [np.nan], (50, 90))
        print(
            f"{name}: gap p50 {p50:.0f} ms, p90 {p90:.0f} ms, {len(each)} of {len(QUESTIONS)} turns: {each}"
        )
    if len(measured[0]) == len(measured[1]):
        print(f"the page reads {np.median(np.subtract(*measured)):.0f} ms more (median of the turns)")


if __name__ == "__main__":
    main()
