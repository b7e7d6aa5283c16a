"""The commands as users run them, with the real tiny models."""

import copy
import json
import re
import signal
import socket
import subprocess
import sys
import tempfile
import wave
from contextlib import ExitStack, nullcontext, suppress
from pathlib import Path

import pytest

from backchat import __version__
from backchat.assistant import Engines
from backchat.audio.files import write_wav
from backchat.audio.samples import to_pcm16
from backchat.cli import demo, main
from tests.pulse import pulse, wait_until  # noqa: F401
from tests.session.scene import ScriptedBrain
from tests.speech import say, spoken

pytestmark = pytest.mark.slow

BACKCHAT = [sys.executable, "-m", "backchat"]
PATIENCE_S = 120
FRANCE = "What is the capital of France?"
WAKING = "Hey Gemma, what is the capital of Japan?"  # after this phrase, "France" is near to "friends"


@pytest.fixture
def run(engines, monkeypatch, capsys, tmp_path):
    """The command in this process, on the models that are already loaded. Gives (status, out, err)."""

    def loaded(settings, *_, **__):
        other = copy.copy(engines)
        other.settings = settings
        return nullcontext(other)

    def run(*args):
        return main.run([*map(str, args)]), *capsys.readouterr()

    monkeypatch.setattr("backchat.cli.assistant.Engines", loaded)
    monkeypatch.setattr("backchat.session.brain_link._CLOSE_S", PATIENCE_S)  # the next test needs the slot
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.chdir(tmp_path)
    return run


@pytest.fixture
def scratch(monkeypatch):
    """The temporary folder of child processes, which must leave it empty. Short, for a socket's sake."""
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("TMPDIR", folder)
        monkeypatch.delenv("ORT_DISABLE_TELEMETRY")  # if a child leaves that on, it writes a file here
        yield Path(folder)
        assert not list(Path(folder).iterdir())


def events(stdout):
    return [json.loads(line) for line in stdout.splitlines()]


def test_replay_holds_a_conversation_and_keeps_it(run, tmp_path):
    files = [tmp_path / "one.wav", tmp_path / "two.wav"]
    write_wav(files[0], 44_100, say(FRANCE, 44_100), say(FRANCE, 44_100))
    write_wav(files[1], 8000, say("What is the capital of Spain?", 8000))
    status, out, err = run("replay", *files, "--fast", "--out", "call.wav", "--cap-dir", tmp_path)
    assert status == 0, err
    assert re.search(r"you: .*France.*\nbackchat: .*Paris.*\n\[wait \d+ ms", out)
    assert all(f" {prefix}  " in err for prefix in ("llm", "asr", "tts", "aec", "vad", "kwd", "cap"))
    with wave.open(str(tmp_path / "call.wav")) as call:
        assert call.getnchannels() == 2
    (transcript,) = tmp_path.glob("*/transcript.jsonl")
    first, second = events(transcript.read_text())
    assert "France" in first["heard"] and "Spain" in second["heard"]
    assert second["said"] and not second["interrupted"]
    assert (
        first["speech_start_s"]
        < first["speech_end_s"]
        < first["closed_s"]
        <= first["sounded_s"]
        < second["in_at_s"]
    )
    sizes = {path.name[10:]: path.stat().st_size for path in transcript.parent.glob("turn-0001-*")}
    assert sizes["in-pre.wav"] == sizes["in-post.wav"] and sizes["out.wav"] > 24_000
    assert len(json.loads(run("meter", "analyze", transcript.parent, "--json")[1])["turns"]) == 2


def test_cancel_after_cuts_every_reply_and_fast_asks_for_each_only_once(run, engines, monkeypatch, tmp_path):
    monkeypatch.setattr(engines, "brain", brain := ScriptedBrain("The capital of France is Paris."))
    write_wav(clip := tmp_path / "one.wav", 16_000, say(FRANCE))
    _, out, _ = run("replay", clip, clip, "--fast", "--json", "--cancel-after", 200)
    assert [event["cancelled"] for event in events(out) if event["t"] == "end"] == [True, True]
    assert len(brain.asked) == 2


def test_a_pipe_is_a_microphone_tts_off_writes_only_the_reply_and_sigterm_tidies_up(scratch):
    pcm = to_pcm16(spoken(0.5, "How are you?", 1.0, WAKING, 3.0))
    command = [*BACKCHAT, "talk", "--dev-stdin", "--tts-off", "--profile", "tiny"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, bufsize=0, **pipes) as talk, ExitStack() as stack:
        stack.callback(talk.kill)
        talk.stdin.write(pcm)
        assert re.fullmatch(rb"[\w ,]*(Tokyo|capital)[^[\n]*\n", talk.stdout.readline())
        talk.terminate()  # while the pipe is open and silent
        assert (talk.wait(PATIENCE_S), talk.stdout.read()) == (128 + signal.SIGTERM, b"")
        assert b"[wake]" in talk.stderr.read()


def test_it_ends_with_its_input_even_in_mid_sample(run, monkeypatch, tmp_path):
    (tmp_path / "raw").write_bytes(to_pcm16(say(WAKING)) + b"\0")
    with (tmp_path / "raw").open() as raw:
        monkeypatch.setattr(sys, "stdin", raw)
        status, out, _ = run("talk", "--dev-stdin", "--json")
    assert (status, events(out)[-1]["t"], "capital" in out) == (0, "end", True)


def test_the_demo_shows_each_gap_and_saves_the_call(run, tmp_path, monkeypatch):
    played = []
    monkeypatch.setattr(demo, "QUESTIONS", demo.QUESTIONS[:1])  # it runs in real time
    monkeypatch.setattr(
        "backchat.devices.soundcard.device.play_through", lambda audio, _: played.append(audio)
    )
    status, out, err = run("demo")
    assert (status, out.count("| gap "), "Paris" in out) == (0, 2, True), err
    assert re.search(r"timer.start.*(is up|is done|finished).*you: Stop", out, re.S), out
    with wave.open(str(tmp_path / "backchat-demo.wav")) as call:
        assert call.getnframes() == len(played[0]) > 3 * call.getframerate()


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["talk", "--no-such-flag"], "--no-such-flag"),
        (["talk", "--vad-silence", "soon"], "--vad-silence must be a whole number"),
        (["talk", "--dev-stdin", "--dev-remote"], "only one of"),
        (["talk", "--dev-remote", "--web-port", "BUSY"], "already in use"),
        (["talk", "--dev-remote", "--web-port", "0", "--kwd-wake", "missing.txt"], "missing.txt"),
        (["replay", "missing.wav"], "cannot read missing.wav"),
        (["replay", __file__], "test_assistant.py"),
        (["replay", "one.wav", "--out", "one.wav"], "would overwrite"),
    ],
)
def test_a_mistake_gets_one_line(run, monkeypatch, args, message):
    monkeypatch.setattr("backchat.cli.assistant.Engines", Engines)
    write_wav(Path("one.wav"), 16_000, spoken(0.1))
    with socket.create_server(("127.0.0.1", 0)) as busy:
        status, _, err = run(
            *(busy.getsockname()[1] if arg == "BUSY" else arg for arg in args), "--profile", "tiny"
        )
    assert status and message in err and err.count("\n") == 1, err


def test_with_no_sound_card_it_points_to_demo_and_web(run, pulse):  # noqa: F811
    status, _, err = run("talk")
    assert (status, err.count("\n")) == (1, 1)
    assert "backchat demo" in err and "backchat web" in err


def test_nods_can_be_written_out(run, engines, monkeypatch, tmp_path):
    monkeypatch.setattr("backchat.voice.voices.open_voice", lambda *_: engines.voices.default.voice)
    assert run("talk", "--nod-phrases", "Sure.,Okay.", "--nod-dump", tmp_path)[0] == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["nod-1.wav", "nod-2.wav"]


@pytest.mark.parametrize("through_service", [False, True])
def test_a_room_with_open_speakers(pulse, scratch, tmp_path, through_service):  # noqa: F811
    pulse.add_room(echo_db=-6)
    write_wav(clip := tmp_path / "ask.wav", 16_000, spoken(1.5 * (not through_service), WAKING))
    service = ["--socket", str(pulse.folder / "service")]
    flags = ["talk", "--profile", "tiny", "--json", *(["--dev-service", service[1]] * through_service)]

    def is_answered():
        """Whether asking once more gets a whole reply."""
        start = len(log.read_text())
        pulse.play(clip).wait()
        before = len(speaker.audio)
        with suppress(AssertionError):
            wait_until(lambda: re.search(r'"end".*\n', log.read_text()[start:]), "the reply", 30)
        seen = events(log.read_text()[start:].rpartition("\n")[0])
        kinds = [
            kind for kind in dict.fromkeys(event["t"] for event in seen) if kind not in ("wake", "sleep")
        ]
        return (
            kinds == ["eou", "heard", "start", "txt", "end"]
            and any("capital" in event.get("s", "") for event in seen)
            and any(event.get("cancelled") is False for event in seen)
            and abs(speaker.audio[before:]).max() > 0.05
        )

    with (log := tmp_path / "events").open("w") as out, pulse.record() as speaker, ExitStack() as stack:
        if through_service:
            stack.callback(subprocess.run, [*BACKCHAT, "audio", "stop", *service], capture_output=True)
            subprocess.run([*BACKCHAT, "audio", "start", *service], check=True, capture_output=True)
        talk = stack.enter_context(subprocess.Popen([*BACKCHAT, *flags], stdout=out))
        stack.callback(talk.kill)
        wait_until(lambda: "\n" in log.read_text(), "ready", PATIENCE_S)
        # A machine that stalls tears a hole in the sound, and then anyone would ask again.
        assert any(is_answered() for _ in range(4)), log.read_text()
        talk.send_signal(signal.SIGTERM if through_service else signal.SIGINT)
        assert talk.wait(PATIENCE_S) == (0 if through_service else 130)
    assert [event["t"] for event in events(log.read_text())[:2]] == ["ready", "wake"]


def test_the_example_of_the_python_api(tmp_path):
    write_wav(clip := tmp_path / "one.wav", 16_000, say("I like bananas."))
    example = Path(__file__).parents[2] / "examples" / "parrot.py"
    done = subprocess.run([sys.executable, example, clip], capture_output=True, text=True)
    assert re.fullmatch(r"You said: I like bananas.?\n", done.stdout), done.stderr
    assert example.read_text() in (example.parents[1] / "docs" / "python.md").read_text()


def test_replay_leaves_the_stored_lists_and_notes_alone(run, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    Path("turns.txt").write_text("We're out of soap.\nRemember that the code is 12.\nWhat's the code?")
    _, out, _ = run("replay", "--text", "turns.txt", "--tts-off")
    assert "Added soap" in out and "You told me" in out and "only until this conversation ends" in out
    assert not (tmp_path / "state").exists()


@pytest.mark.parametrize("saved_as", ["utf-8", "utf-8-sig"])
def test_typed_lines_are_turns_and_a_blank_line_starts_afresh(run, engines, monkeypatch, saved_as):
    monkeypatch.setattr(engines, "brain", brain := ScriptedBrain("Very well."))
    Path("turns.txt").write_bytes(
        "I am Ada.\r\nSet a timer for an hour.\r\n \r\n\r\nWho wrote Emma?".encode(saved_as)
    )
    status, out, _ = run("replay", "--text", "turns.txt", "--json", "--tts-off")
    seen = events(out)
    assert [event["s"] for event in seen if event["t"] == "heard"] == [
        "I am Ada.",
        "Set a timer for an hour.",
        "Who wrote Emma?",
    ]
    assert [event["by"] for event in seen if event["t"] == "start"] == ["brain", "timer", "brain"]
    assert {"t": "tool", "name": "timer.start", "args": {"seconds": 3600}, "ok": True} in seen
    assert status == 0 and {"t": "txt", "s": "Very well."} in seen and "Ada" not in str(brain.asked[-1])


def test_replay_fails_if_nothing_was_heard_or_every_turn_failed(run, engines, monkeypatch):
    monkeypatch.setattr(engines, "brain", ScriptedBrain(""))
    write_wav(Path("quiet.wav"), 16_000, spoken(1.0))
    write_wav(Path("one.wav"), 16_000, say(FRANCE), -say(FRANCE))  # its channels are opposed
    for name, reason in (("quiet.wav", "no words were heard"), ("one.wav", "every turn failed")):
        status, _, err = run("replay", name, "--fast")
        assert status == 1 and reason in err


def test_a_saved_call_is_private_and_replaces_only_another(run, engines, monkeypatch):
    monkeypatch.setattr(engines, "brain", ScriptedBrain())
    for name in ("one.wav", "two.wav"):
        write_wav(Path(name), 16_000, say(FRANCE))
    recording = Path("one.wav").read_bytes()
    status, _, err = run("replay", "--fast", "--out", "one.wav", "two.wav")  # as `--out *.wav` expands
    assert (status, "would overwrite" in err, Path("one.wav").read_bytes()) == (1, True, recording)
    assert [run("replay", "--fast", "--out", "call.wav", "two.wav")[0] for _ in range(2)] == [0, 0]
    assert Path("call.wav").stat().st_mode & 0o077 == 0


def test_a_models_escape_sequences_do_not_reach_the_terminal(run, engines, monkeypatch):
    monkeypatch.setattr(engines, "brain", ScriptedBrain("One\x1b[2J\x9b two.\nThree."))
    Path("turns.txt").write_text("Tell me about owls.")
    _, out, _ = run("replay", "--text", "turns.txt", "--tts-off")
    assert "\x1b" not in out and "\x9b" not in out and "\nThree." in out


def test_the_version(run):
    assert run("--version")[:2] == (0, f"backchat {__version__}\n")
