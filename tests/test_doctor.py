import json
import socket
import threading
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from backchat.audio.cues import training_sound
from backchat.audio.echo_measure import Echo
from backchat.audio.files import write_wav
from backchat.audio.samples import silence
from backchat.brain.runner import RunnerBrain
from backchat.cli.main import parse
from backchat.doctor import sound as checkup_sound
from backchat.doctor import speed as checkup_speed
from backchat.doctor.sound import check_sound, echo_finding, level_finding
from backchat.models.store import Store
from backchat.settings import Settings
from backchat.settings.brain import Llm
from tests.pulse import despite_stalls, pulse  # noqa: F401
from tests.speech import spoken

ENGINES = ["canceller", "detector", "ears", "brain", "voice"]


def until(findings, topic):
    """The findings up to that one, by topic."""
    found = {}
    while topic not in found:
        finding = next(findings)
        found[finding.topic] = finding
    return found


def run_here(capsys, *flags):
    args = parse(["doctor", *flags])
    return args.run(args), "".join(capsys.readouterr())


@despite_stalls
def test_it_measures_the_echo_and_the_voice_in_a_room(pulse, monkeypatch, tmp_path):  # noqa: F811
    pulse.add_speaker()
    pulse.add_microphone()
    pulse.add_echo(-10, latency_ms=120)
    monkeypatch.setattr(checkup_sound, "_PHRASE", "Please stay quiet.")
    monkeypatch.setattr(checkup_sound, "_ENOUGH_SPEECH_WINDOWS", 20)
    write_wav(tmp_path / "user.wav", 16000, spoken(0.3, "This is how I sound from my chair in the kitchen."))
    with closing(check_sound(Settings(), Store(), 10, lambda _: None)) as findings:
        found = until(findings, "echo")
        pulse.play(tmp_path / "user.wav")
        found |= until(findings, "dropouts")
    assert found["microphone"].text == "microphone, 48000 Hz"
    echo = found["echo"].figures
    assert 60 < echo["delay_ms"] < 600
    assert echo["level_db"] == pytest.approx(-10, abs=3)
    assert echo["removed_db"] > 3  # a busy machine's dropouts cost the canceller most of its usual 30
    assert found["level"].figures["speech_dbfs"] == pytest.approx(-26, abs=4)  # as it was played
    assert found["level"].verdict == "ok"


@despite_stalls
def test_a_dead_microphone_is_broken_even_with_no_voice_to_test_with(pulse, capsys, monkeypatch):  # noqa: F811
    pulse.add_room()
    monkeypatch.setattr(checkup_sound, "training_sound", lambda rate: training_sound(rate)[: rate // 50])
    monkeypatch.setattr(checkup_sound, "MAX_DELAY_SAMPLES", 0)
    status, out = run_here(capsys, "--only", "sound", "--listen", "0.5", "--tts-voice", "/no/voice.onnx")
    assert status == 1
    for text in ("speaker: speaker (default)", "none heard", "Say a sentence", "unmute it"):
        assert text in out
    assert "BROKEN  level       the microphone gives pure silence" in out


def test_an_unknown_device_is_named_beside_those_there_are(pulse, capsys):  # noqa: F811
    pulse.add_room()
    status, out = run_here(capsys, "--only", "sound", "--dev-in", "yeti")
    assert status == 1
    assert "no microphone matches 'yeti'" in out
    assert "microphone: microphone (default)" in out


def test_a_speaker_monitor_is_no_microphone_and_unplugging_is_reported(pulse, monkeypatch):  # noqa: F811
    speaker = pulse.add_speaker()
    monkeypatch.setattr(checkup_sound, "_phrase", lambda *_: silence(0))
    findings = check_sound(Settings(), Store(), 60, lambda _: None)
    assert "not a microphone" in until(findings, "speaker")["microphone"].advice
    pulse.unload(speaker)
    [last] = findings
    assert (last.topic, bool(last.advice)) == ("echo", True)


def test_with_no_sound_device_it_still_times_every_engine(pulse, engines, capsys, monkeypatch):  # noqa: F811
    monkeypatch.setattr(checkup_speed, "Engines", lambda *_, **__: engines)
    monkeypatch.setattr(type(engines), "__exit__", lambda *_: None)  # other tests need them
    monkeypatch.setattr(checkup_speed, "_ENOUGH_TOKENS", 4)
    monkeypatch.setattr(checkup_speed, "_QUESTIONS", ["Why is it?", "Name a dog."])
    status, out = run_here(capsys, "--profile", "tiny", "--json")
    found = {finding["topic"]: finding for finding in map(json.loads, out.splitlines())}
    assert status == 0
    assert list(found) == ["devices", "machine", "models", *ENGINES]
    assert "backchat demo" in found["devices"]["advice"]
    assert list(found["brain"]["figures"]) == ["first_token_ms", "tokens_per_s"]
    assert all(found[topic]["figures"] and min(found[topic]["figures"].values()) > 0 for topic in ENGINES)


def test_models_that_do_not_load_are_a_finding(capsys):
    before = set(threading.enumerate())
    status, out = run_here(capsys, "--only", "speed", "--tts-off", "--llm-model", "missing.gguf")
    for loader in set(threading.enumerate()) - before:  # one still in ONNX Runtime would abort Python's exit
        loader.join(60)
    assert status == 1
    assert "BROKEN  models      --llm-model: missing.gguf is not a file" in out


def test_a_dead_brain_stops_no_other_check_and_slow_engines_get_advice(engines, monkeypatch, tmp_path):
    with socket.socket(socket.AF_UNIX) as gone:
        monkeypatch.chdir(tmp_path)
        gone.bind("runner")
    monkeypatch.setattr(engines, "brain", RunnerBrain(Path("runner"), 4096))
    monkeypatch.setattr(engines, "settings", replace(engines.settings, llm=Llm(url="unix:runner")))
    monkeypatch.setattr(checkup_speed, "_SLOW_EARS_MS", 0)
    monkeypatch.setattr(checkup_speed, "_LEAST_VOICE_SPEED", np.inf)
    monkeypatch.setattr(checkup_speed, "_QUESTIONS", ["Why?"])
    found = {finding.topic: finding for finding in checkup_speed.engine_findings(engines)}
    assert list(found) == ENGINES
    assert found["brain"].verdict == "broken"
    assert "--llm-url" in found["brain"].advice
    assert "whisper-tiny" in found["ears"].advice
    assert "--tts-prime" in found["voice"].advice


@pytest.mark.parametrize(
    ("echo", "is_clipped", "advice"),
    [
        (Echo(60, -6, 35), False, ""),
        (Echo(60, -40, 5), False, ""),  # so faint that little needs removing
        (Echo(60, -6, 8), False, "interrupt itself"),
        (Echo(60, 9, 35), False, "hard to interrupt"),
        (Echo(60, 9, 8), True, "overloads"),
        (Echo(320, -6, 35), False, "wired speaker"),
    ],
)
def test_advice_on_echo(echo, is_clipped, advice):
    finding = echo_finding(echo, is_clipped)
    assert advice in finding.advice
    assert finding.verdict == ("change" if advice else "ok")


@pytest.mark.parametrize(
    ("room_rms", "speech_rms", "advice"),
    [
        (0.001, 0.05, ""),
        (0.0001, 0.002, "faint"),
        (0.02, 0.05, "quieter"),
        (0.001, 0.8, "Lower the input"),
        (0.001, None, "If you spoke"),
        (0.05, None, "quieter"),
    ],
)
def test_advice_on_level(room_rms, speech_rms, advice):
    levels = np.repeat([room_rms, speech_rms or room_rms], 20 * 512)
    audio = np.random.default_rng(0).normal(0, levels).clip(-1, 1).astype(np.float32)
    finding = level_finding(audio, [False] * 20 + [bool(speech_rms)] * 20)
    assert advice in finding.advice
    assert finding.verdict == ("change" if advice else "ok")
