import os
import re
import select
import socket
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from backchat.ask.arguments import files_and_question
from backchat.ask.pictures import read_still
from backchat.ask.source import identify
from backchat.cli.main import parse
from backchat.errors import BackchatError
from tests.ask.files import melody, write_sound, write_video


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.effect_noise((96, 96), 50).save("a.png")


@pytest.mark.parametrize(
    "question",
    ["What is this?", "describe", "yes/no?", "Is it 3.5 or 4/5 full", "Compare it with b.png.", "why " * 900],
)
def test_a_question_is_a_question(question):
    assert files_and_question([question, "a.png"]) == ([Path("a.png")], question.strip())


def test_a_question_may_be_unquoted_and_flags_may_come_anywhere():
    args = parse(["ask", "a.png", "-n", "70", "what", "-nv", "is", "--", "-5"])
    assert (args.budget, args.no_video) == (70, True)
    assert files_and_question(args.inputs)[1] == "what is -5"


@pytest.mark.parametrize("flags", [["--fsp", "2"], ["--fps", "0"], ["--fps", "nan"], ["-n", "0"]])
def test_a_bad_flag_is_refused(flags, capsys):
    with pytest.raises(SystemExit):
        parse(["ask", "a.png", *flags, "What?"])
    assert flags[0] in capsys.readouterr().err


@pytest.mark.parametrize(
    "missing",
    [
        "b.png",
        "My Holiday.MP4",
        "./b",
        "~/b c",
        "clips/b",
        r"C:\My clips\b",
        "*.jpg",
        "b.xyz",
        "IMG_2",
        "rtsp://b",
    ],
)
def test_a_missing_file_is_never_the_question(missing):
    with pytest.raises(BackchatError, match=re.escape(missing)):
        files_and_question(["a.png", missing, "What is this?"])


@given(st.lists(st.text(st.characters(min_codepoint=1, codec="utf-8")) | st.text("ab /.~?:\\"), max_size=4))
def test_no_argument_is_lost_or_taken_for_a_file_that_is_not_there(arguments):
    with suppress(BackchatError):
        paths, question = files_and_question(["a.png", *arguments])
        assert all(map(os.path.lexists, paths))
        assert all(text.strip() in question or Path(text).expanduser() in paths for text in arguments)


def test_a_question_alone_is_refused():
    with pytest.raises(BackchatError, match="at least one file"):
        files_and_question(["What is this?"])


def test_content_decides_and_not_the_name():
    assert identify(Path("a.png").rename("100%d é.mp4")).is_still
    source = identify(write_video(Path("b.mp4"), 2, melody(2)).rename("b"))
    assert (source.video_s, source.has_sound) == (2, True)


@pytest.mark.parametrize(("name", "codec"), [("a.mp3", "libmp3lame"), ("a.mp4", "aac"), ("a.flac", "flac")])
def test_cover_art_does_not_make_a_song_a_video(name, codec):
    path = write_sound(Path(name), melody(1), codec, cover=np.zeros((48, 48, 3), np.uint8))
    assert b"PNG" in path.read_bytes()
    assert (identify(path).has_sound, identify(path).has_pictures) == (True, False)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("empty.wav", b""),
        ("notes.txt", b"Buy milk and eggs.\n" * 200),
        ("page.jpg", b"<html>404 Not Found</html>"),
        ("page.mp4", b"<html>404 Not Found</html>"),
        ("paper.pdf", b"%PDF-1.7\n" + bytes(500)),
        ("logo.svg", b'<?xml version="1.0"?><svg xmlns="http://www.w3.org/2000/svg"/>'),
        ("film.srt", b"1\n00:00:01,000 --> 00:00:02,000\nHello\n"),
    ],
)
def test_what_is_not_media_is_named(name, content):
    Path(name).write_bytes(content)
    with pytest.raises(BackchatError, match=name):
        identify(Path(name))


def test_a_damaged_picture_a_folder_and_a_pipe_are_named():
    os.truncate("a.png", 2000)
    with pytest.raises(BackchatError, match=r"a\.png is a damaged picture"):
        read_still(Path("a.png"), 280)
    os.mkfifo("pipe")
    for name, what in ((".", "is a folder"), ("pipe", "is a pipe")):
        with pytest.raises(BackchatError, match=what):
            identify(Path(name))


def test_a_playlist_reaches_neither_a_file_nor_a_server():
    write_video(Path("b.ts"), 2)
    with socket.create_server(("127.0.0.1", 0)) as server:
        hls = "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{}\n#EXT-X-ENDLIST\n"
        playlists = {
            "file.m3u8": hls.format(Path("b.ts").absolute()),
            "net.m3u8": hls.format(f"http://127.0.0.1:{server.getsockname()[1]}/b.ts"),
            "list.mp4": "ffconcat version 1.0\nfile b.ts\n",
        }
        for name, text in playlists.items():
            Path(name).write_text(text)
            with pytest.raises(BackchatError, match=name):
                identify(Path(name))
        assert not select.select([server], [], [], 0)[0]
