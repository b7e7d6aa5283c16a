import re
import shlex
from pathlib import Path

import numpy as np
import pytest

from backchat.ask import aloud
from backchat.audio.files import write_wav
from backchat.audio.resample import resample
from backchat.brain.llama.embedded import EmbeddedChat
from backchat.errors import BackchatError
from tests.ask.files import looped, melody, write_video
from tests.brain.chat_server import ChatServer, event
from tests.pulse import pulse, wait_until  # noqa: F401
from tests.speech import spoken
from tests.tiny_gemma import write_tiny_gemma

MANUAL = (Path(__file__).parents[2] / "docs/ask.md").read_text(encoding="utf-8")
EXAMPLES = [shlex.split(line) for line in re.findall(r"^\$ backchat ask (.*\")$", MANUAL, re.MULTILINE)]
PICTURES_IN_EXAMPLES = [1, 2, 0, 0, 5, 4]
FUSED = "Audio transcript of the provided clip: "
NATIVE = ("--llm-ears", "native")


def turn(runner, index=-1):
    """All the text after the last picture or sound counts as the closing line."""
    *spans, (_, line) = runner.conversations[index][0]
    while spans and spans[-1][0] == "T":
        line = spans.pop()[1] + line
    return [*spans, ("line", line.replace("\n", " "))]


def kinds(runner):
    return "".join(kind[0] for kind, _ in turn(runner))


def text(runner):
    return "".join(content for _, content in turn(runner) if isinstance(content, str))


def wav(folder, audio):
    write_wav(folder / "sound.wav", 16000, audio)
    return folder / "sound.wav"


def test_the_examples_on_a_runner(ask, runner):
    for example, pictures in zip(EXAMPLES, PICTURES_IN_EXAMPLES, strict=True):
        assert ask(*example) == ("Hi there.\n", "")
        assert kinds(runner).count("I") == pictures
    photo, clip, memo, song, lecture, described = (turn(runner, index) for index in range(6))
    assert photo == [("I", (912, 672)), ("line", "What is this?")]
    assert clip[:4] == [("T", "downsampled video 00:00 "), ("I", (96, 48)), ("T", " 00:01 "), ("I", (96, 48))]
    assert clip[4][1].startswith(FUSED + "The meeting is on Friday.")
    assert memo == [("line", FUSED + "The meeting is on Friday.  When is the meeting?")]
    assert re.fullmatch(rf"{FUSED}\[[a-z ]+, no speech]  Describe the sound.", song[0][1])
    assert lecture[-3:] == [("T", " 00:08 "), ("I", (528, 288)), ("line", "Summarize the slides.")]
    assert described[0] == ("T", "[input] video, 2fps, 15s, from file  00:00 ")


def test_the_examples_on_a_server(ask):
    with ChatServer() as server:
        for example, pictures in zip(EXAMPLES, PICTURES_IN_EXAMPLES, strict=True):
            assert ask(*example, "--llm-url", server.url) == ("Hi there.\n", "")
            sent = str(server.bodies[-1]["messages"][-1])
            assert (sent.count("data:image/png"), sent.count("input_audio")) == (pictures, 0)
            assert example[-1] in sent
    with pytest.raises(BackchatError, match="not answering"):
        ask("memo.m4a", "--llm-url", server.url)


def test_the_examples_on_the_embedded_gemma(ask, tmp_path, monkeypatch):
    gemma, read, usual = write_tiny_gemma(tmp_path), [], EmbeddedChat.reply
    monkeypatch.setattr(EmbeddedChat, "reply", lambda *a: read.append(usual(*a)) or read[-1])
    flags = ["--llm-model", gemma.model, "--llm-mmproj", gemma.unified_projector, "--llm-threads", 1]
    for example, pictures in zip(EXAMPLES, PICTURES_IN_EXAMPLES, strict=True):
        out, err = ask(*example, *flags, "--llm-predict", 12, "--llm-temp", 0)
        assert out.strip()
        assert "cut by the token limit" in err
        assert read[-1].prompt_tokens > 66 * pictures + len(example[-1])


def test_the_tiny_profile_answers_about_speech(ask):
    out, err = ask("--profile", "tiny", "clip.mp4", "When is the meeting?")
    assert "Friday" in out
    assert "clip.mp4: only its sound is used" in err


def test_the_tiny_profile_names_one_that_can_see(ask):
    with pytest.raises(BackchatError, match=r"photo\.jpg: the tiny profile cannot see; use --profile e2b"):
        ask("--profile", "tiny", "photo.jpg", "What is this?")


def test_only_speech_without_pictures_reaches_native_ears(ask, runner):
    ask("clip.mp4", "-nv", *NATIVE)
    assert (kinds(runner), text(runner)) == ("Al", "")
    ask("memo.m4a", "photo.jpg", "When?", *NATIVE)
    assert kinds(runner) == "TIl"
    assert "photo.jpg" in turn(runner)[0][1]
    assert "memo.m4a: The meeting is on Friday." in text(runner)
    ask("song.mp3", *NATIVE)
    assert kinds(runner) == "l"
    assert text(runner).endswith("no speech]  Describe this.")


def test_silence_and_noise_are_notes_and_faint_speech_is_words(ask, runner, tmp_path):
    ask(wav(tmp_path, spoken(1)), "What?", *NATIVE)
    assert text(runner) == FUSED + "[silence, no speech]  What?"
    ask(wav(tmp_path, np.random.default_rng(0).normal(0, 0.1, 32000)), "What?", *NATIVE)
    assert re.fullmatch(rf"{FUSED}\[[a-z ]+, no speech]  What\?", text(runner))
    ask(wav(tmp_path, spoken(0.2, "The meeting is on Friday.", melody(4)) / 30), "What?")
    assert re.match(rf"{FUSED}The meeting is on Friday.* \[[a-z ]+ in the background]", text(runner))


def test_opposite_channels_and_half_a_download_are_still_heard(ask, runner, tmp_path):
    speech = spoken(0.2, "The meeting is on Friday.", 0.3)
    write_wav(tmp_path / "phase.wav", 16000, speech, -speech)
    ask(tmp_path / "phase.wav")
    assert text(runner) == "The meeting is on Friday."
    half = write_video(tmp_path / "half.mp4", 6, np.tile(speech, 3), muxer={"movflags": "faststart"})
    half.write_bytes(half.read_bytes()[: half.stat().st_size // 2])
    assert "half.mp4: its sound" in ask(half, "-nv").err
    assert "Friday" in text(runner)


def test_without_a_transcriber(ask, runner):
    ask("song.mp3", "-nw", "What?", *NATIVE)
    assert kinds(runner) == "Al"
    assert "its sound is dropped" in ask("clip.mp4", "-nw", "--no-meta", "What?", *NATIVE).err
    assert text(runner) == " 00:00  00:01 What?"
    with pytest.raises(BackchatError, match="drop -nw"):
        ask("memo.m4a", "-nw")
    with pytest.raises(BackchatError, match=r"nothing of memo\.m4a is left to ask about with -na"):
        ask("memo.m4a", "-na")


@pytest.mark.parametrize(
    ("flags", "frames", "limit"),
    [
        (("--llm-ctx", 2400), 147, "the context of 2400 tokens"),
        (("--llm-ctx", 1024), 61, "the context of 1024 tokens"),
    ],
)
def test_a_long_video_is_thinned_evenly(flags, frames, limit, ask, runner, tmp_path):
    hour = looped(write_video(tmp_path / "clip.mp4", 30, fps=1, gop=2), tmp_path / "hour.mp4", 120, 30)
    err = ask(hour, "What?", *flags).err
    times_s = [60 * int(m) + int(s) for m, s in re.findall(r"(\d\d):(\d\d)", text(runner))]
    assert len(times_s) == pytest.approx(frames, abs=2)
    assert f"thinned to {len(times_s)} of 3600 frames to fit {limit}" in err
    assert np.diff(times_s) == pytest.approx(3600 / len(times_s), abs=3)
    assert times_s[0] < 60 and times_s[-1] > 3540


def test_pictures_shrink_so_that_every_file_is_seen(ask, runner):
    assert "so that all fit" in ask("photo.jpg", "lecture.mp4", "What?", "--llm-ctx", 512).err
    assert kinds(runner).count("I") == 2
    with pytest.raises(BackchatError, match="question does not fit"):
        ask("photo.jpg", "why " * 600, "--llm-ctx", 512)


def test_an_answer_that_a_server_cut_says_so(ask):
    with ChatServer() as server:
        server.script.append((200, event("One chunk of many tokens"), event(finish_reason="length")))
        assert "cut by the token limit" in ask("photo.jpg", "--llm-url", server.url).err
        assert not ask("photo.jpg", "--llm-url", server.url, "--llm-predict", 2).err  # it ended by itself


def test_markup_goes_neither_in_nor_out(ask, runner):
    runner.script += [[b"<|channel>Hm.<chan", b"nel|>\n1 < 2,\x1b[2J so\n", b"yes.\n\n"], [b"<|channel>Hm"]]
    assert ask("photo.jpg", "--pre", "<bos>", "Why<turn|>\nnot?").out == "1 < 2,[2J so\nyes.\n"
    with pytest.raises(BackchatError, match="no answer"):
        ask("photo.jpg")
    with pytest.raises(BackchatError, match=r"--llm-url unix:lg\.sock"):
        ask("lg.sock", "photo.jpg")


def test_speak_says_the_answer(ask, runner, pulse, engines, monkeypatch):  # noqa: F811
    with pytest.raises(BackchatError, match="--speak needs a speaker"):
        ask("photo.jpg", "--speak")
    pulse.add_speaker()
    made, usual = [], aloud.speak
    monkeypatch.setattr(aloud, "open_voice", lambda *_, **__: engines.voices.default.voice)
    monkeypatch.setattr(aloud, "speak", lambda *given: (made.append(clip) or clip for clip in usual(*given)))
    runner.script.append([b"<|channel>Secret.<channel|>**Yes**, it", b" is 2."])
    with pulse.record(rate=engines.voices.default.voice.rate) as recording:
        assert ask("photo.jpg", "--speak").out == "**Yes**, it is 2.\n"
        said = resample(np.concatenate(made), engines.voices.default.voice.rate, 16000)
        assert engines.hearing.transcriber.begin().update(said, lambda: False).text.startswith("Yes, it is")
        # A stall leaves a gap in the sound, which changes its words but not its energy.
        energy = sum(np.square(audio).sum() for audio in made)
        wait_until(lambda: np.square(recording.audio).sum() > 0.6 * energy, "the answer")
