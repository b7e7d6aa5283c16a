"""The commands as users run them, with the real tiny models."""

import json
import signal
import socket
import subprocess
import sys
import wave
from pathlib import Path

import pytest

from backchat.audio.files import write_wav
from backchat.audio.samples import to_pcm16
from tests.pulse import pulse, wait_until  # noqa: F401
from tests.speech import say, spoken

BACKCHAT = [sys.executable, "-m", "backchat"]
FRANCE = "What is the capital of France?"


def run(*args, **options):
    return subprocess.run([*BACKCHAT, *map(str, args), "--profile", "tiny"], capture_output=True, **options)


def events(stdout):
    return [json.loads(line) for line in stdout.splitlines()]


def test_replay_holds_a_conversation_and_keeps_it(tmp_path):
    files = [tmp_path / "one.wav", tmp_path / "two.wav"]
    write_wav(files[0], 44_100, say(FRANCE, 44_100), say(FRANCE, 44_100))
    write_wav(files[1], 8000, say("How many legs does a spider have?", 8000))
    done = run("replay", *files, "--fast", "--out", tmp_path / "call.wav", "--cap-dir", tmp_path, text=True)
    assert done.returncode == 0, done.stderr
    assert f"you: {FRANCE}\nbackchat: The capital of France is Paris.\n[wait 250 ms" in done.stdout
    assert all(f" {prefix}  " in done.stderr for prefix in ("llm", "asr", "tts", "aec", "vad", "kwd", "cap"))
    with wave.open(str(tmp_path / "call.wav")) as call:
        assert call.getnchannels() == 2
    (transcript,) = tmp_path.glob("*/transcript.jsonl")
    first, second = events(transcript.read_text())
    assert (first["heard"], "legs" in second["said"], second["interrupted"]) == (FRANCE, True, False)
    assert (
        first["speech_start_s"]
        < first["speech_end_s"]
        < first["closed_s"]
        <= first["sounded_s"]
        < second["in_at_s"]
    )
    sizes = {path.name[10:]: path.stat().st_size for path in transcript.parent.glob("turn-0001-*")}
    assert sizes["in-pre.wav"] == sizes["in-post.wav"] and sizes["out.wav"] > 24_000
    measured = subprocess.run(
        [*BACKCHAT, "meter", "analyze", transcript.parent, "--json"], capture_output=True
    )
    assert len(json.loads(measured.stdout)["turns"]) == 2


def test_cancel_after_cuts_every_reply(tmp_path):
    write_wav(clip := tmp_path / "one.wav", 16_000, say(FRANCE))
    done = run("replay", clip, clip, "--fast", "--json", "--cancel-after", 200)
    assert [event["cancelled"] for event in events(done.stdout) if event["t"] == "end"] == [True, True]


def test_a_pipe_is_a_microphone_and_tts_off_writes_only_the_reply():
    pcm = to_pcm16(spoken(0.5, "How are you?", 1.0, f"Hey Gemma, {FRANCE}"))
    done = run("talk", "--dev-stdin", "--tts-off", input=pcm + b"\0")
    assert (done.returncode, done.stdout) == (0, b"The capital of France is Paris.\n")
    assert b"[wake]" in done.stderr


def test_the_demo_shows_each_gap_and_saves_the_call(tmp_path):
    done = run("demo", cwd=tmp_path, text=True)
    assert (done.returncode, done.stdout.count("| gap ")) == (0, 3), done.stderr
    assert (tmp_path / "backchat-demo.wav").stat().st_size > 500_000


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["talk", "--no-such-flag"], "--no-such-flag"),
        (["talk", "--vad-silence", "soon"], "--vad-silence must be a whole number"),
        (["talk", "--dev-stdin", "--dev-remote"], "only one of"),
        (["talk", "--dev-remote", "--web-port", "BUSY"], "already in use"),
        (["talk", "--dev-stdin", "--kwd-wake", "missing.txt"], "missing.txt"),
        (["replay", "missing.wav"], "cannot read missing.wav"),
        (["replay", __file__], "test_assistant.py"),
    ],
)
def test_a_mistake_gets_one_line(args, message):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        done = run(*(busy.getsockname()[1] if arg == "BUSY" else arg for arg in args), text=True, input="")
    assert done.returncode and message in done.stderr and done.stderr.count("\n") == 1, done.stderr


def test_with_no_sound_card_it_points_to_demo_and_web(pulse):  # noqa: F811
    done = run("talk", text=True)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "backchat demo" in done.stderr and "backchat web" in done.stderr


def test_nods_can_be_written_out(tmp_path):
    assert run("talk", "--nod-phrases", "Sure.,Okay.", "--nod-dump", tmp_path).returncode == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["nod-1.wav", "nod-2.wav"]


@pytest.mark.parametrize("through_service", [False, True])
def test_a_room_with_open_speakers(pulse, tmp_path, through_service):  # noqa: F811
    pulse.add_room(echo_db=-6)
    write_wav(clip := tmp_path / "ask.wav", 16_000, spoken(1.5, f"Hey Gemma, {FRANCE}", 0.2))
    service = ["--socket", str(pulse.folder / "service")]
    if through_service:
        subprocess.run([*BACKCHAT, "audio", "start", *service], check=True, capture_output=True)
    flags = ["talk", "--profile", "tiny", "--json", *(["--dev-service", service[1]] * through_service)]
    with (log := tmp_path / "events").open("w") as out, pulse.record() as speaker:
        talk = subprocess.Popen([*BACKCHAT, *flags], stdout=out)
        try:
            wait_until(lambda: '"ready"' in log.read_text(), "ready", 60)
            pulse.play(clip).wait()
            before = len(speaker.audio)
            wait_until(lambda: '"end"' in log.read_text(), "the reply", 30)
            talk.send_signal(signal.SIGTERM if through_service else signal.SIGINT)
            assert talk.wait(10) == (0 if through_service else 130)
        finally:
            talk.kill()
            subprocess.run([*BACKCHAT, "audio", "stop", *service], capture_output=True)
    seen = events(log.read_text())
    assert list(dict.fromkeys(event["t"] for event in seen)) == [
        "ready",
        "wake",
        "eou",
        "heard",
        "start",
        "txt",
        "end",
    ]
    assert "capital" in seen[3]["s"] and not seen[-1]["cancelled"]
    assert abs(speaker.audio[before:]).max() > 0.1


def test_the_example_of_the_python_api(tmp_path):
    write_wav(clip := tmp_path / "one.wav", 16_000, say("I like bananas."))
    example = Path(__file__).parents[2] / "examples" / "parrot.py"
    done = subprocess.run([sys.executable, example, clip], capture_output=True, text=True)
    assert done.stdout == "You said: I like bananas.\n", done.stderr
    assert example.read_text() in (example.parents[1] / "docs" / "python.md").read_text()
