"""Real Chromium, with a recording as its microphone."""

import shutil
from contextlib import contextmanager

import numpy as np
from playwright.sync_api import sync_playwright

from backchat.audio.samples import from_pcm16

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")


@contextmanager
def chromium(microphone):
    """The recording loops, and is read again each time that a page opens the microphone."""
    flags = ["--use-fake-device-for-media-stream", f"--use-file-for-fake-audio-capture={microphone}"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=[*flags, "--disable-gpu"])
        yield browser
        browser.close()


def channels(frames):
    """The microphone and the reference in what a page sent."""
    audio = from_pcm16(b"".join(frame for frame in frames if isinstance(frame, bytes)))
    return np.reshape(audio, (-1, 2)).T
