from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from backchat.ask import answer, listening
from backchat.cli.main import parse
from tests.ask.files import looped, melody, write_sound, write_video
from tests.brain.strict_runner import StrictRunner
from tests.speech import spoken


@pytest.fixture(scope="session")
def samples(tmp_path_factory):
    """The files that the manual's examples name."""
    folder = tmp_path_factory.mktemp("ask")
    speech = spoken(0.2, "The meeting is on Friday.", 0.2)
    Image.linear_gradient("L").resize((1600, 1200)).save(folder / "photo.jpg")
    write_video(folder / "clip.mp4", 2, speech)
    write_sound(folder / "memo.m4a", speech, "aac")
    write_sound(folder / "song.mp3", melody(3), "libmp3lame", cover=np.zeros((48, 48, 3), np.uint8))
    looped(write_video(folder / "slide.mp4", 2, size=(640, 360)), folder / "lecture.mp4", 5, 2)
    return folder


@pytest.fixture(scope="session")
def transcribe_once(engines):
    """The same samples go to one brain after another."""
    known, usual = {}, listening._transcribe

    def transcribe(transcriber, audio):
        key = (transcriber is engines.hearing.transcriber, audio.tobytes())
        return known.get(key) or known.setdefault(key, usual(transcriber, audio))

    return transcribe


@pytest.fixture
def ask(samples, engines, transcribe_once, monkeypatch, capsys):
    """Runs the command in this process, with the transcriber that is already loaded. Gives (out, err)."""
    monkeypatch.chdir(samples)
    monkeypatch.setattr(answer, "open_transcriber", lambda *_: engines.hearing.transcriber)
    monkeypatch.setattr(listening, "_transcribe", transcribe_once)
    monkeypatch.setattr("backchat.brain.openai.endpoint._DISCOVERY_TIMEOUT_S", 120)

    def run(*arguments):
        args = parse(["ask", "--verbosity", "0", *map(str, arguments)])
        assert args.run(args) == 0
        return capsys.readouterr()

    return run


@pytest.fixture
def runner(ask, monkeypatch):
    """The brain of `ask`, at a relative path because a socket's must be short."""
    with StrictRunner(Path("lg.sock")) as runner:
        monkeypatch.setenv("BACKCHAT_LLM_URL", "unix:lg.sock")
        yield runner
