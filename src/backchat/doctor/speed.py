"""Times each engine, alone, on the kind of work that a turn gives it."""

import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import datetime
from functools import partial

import numpy as np

from backchat.assistant import Engines
from backchat.audio.cues import training_sound
from backchat.audio.samples import HEARING_RATE, HOP_SAMPLES, Audio
from backchat.brain.brain import Part, Speech
from backchat.brain.history import History
from backchat.brain.llama.pace import small_brain_ms
from backchat.brain.pick import predicted_profiles
from backchat.doctor.checkup import BUSY, Finding, judged
from backchat.errors import BackchatError
from backchat.hearing.echo.cleaner import Cleaner
from backchat.models.profiles import PROFILES
from backchat.models.store import Store
from backchat.settings import Settings
from backchat.system.machine import Machine, this_machine
from backchat.voice.shaping import render

_QUESTIONS = ("Why is the sky blue?", "How far away is the moon?", "What do whales like to eat?")
_ENOUGH_TOKENS = 16
_MOST_CORE_SHARE = 0.25  # these run all the time, on the thread that also feeds the speaker
_SLOW_EARS_MS = 1000  # any slower, and transcription would fall behind the speech
_SLOW_TOKEN_MS = 1500
_FEWEST_TOKENS_PER_S = 6  # speech uses about four a second, and the voice needs to be a clause ahead
_SLOW_VOICE_MS = 400
_LEAST_VOICE_SPEED = 2  # it shares the cores with the brain


def check_speed(settings: Settings, store: Store, notify: Callable[[str], None]) -> Iterator[Finding]:
    started = time.perf_counter()
    machine = this_machine()
    text = f"{machine.cores} core{'s' if machine.cores > 1 else ''}, {machine.memory_gb:.0f} GB"
    yield Finding("machine", f"{text}, {machine.gpu or 'no GPU that llama.cpp can use'}")
    try:
        engines = Engines(settings, store, notify=notify)
    except BackchatError as error:
        yield Finding("models", str(error), "broken", "Put that right; `backchat models` shows what is here.")
        return
    with engines:
        load_s, profile = time.perf_counter() - started, engines.profile
        advice = _better_profile_advice(settings, profile.name, machine)
        yield judged("models", f"the {profile.name} profile, loaded in {load_s:.1f} s", advice, load_s=load_s)
        yield from engine_findings(engines)


def _better_profile_advice(settings: Settings, in_use: str, machine: Machine) -> str:
    names = list(PROFILES)
    if in_use not in names:
        return ""
    best = predicted_profiles(machine, small_brain_ms(settings.for_one_conversation()))[0]
    if names.index(best) <= names.index(in_use):
        return ""
    return f"This machine should be fast enough for better answers, with --profile {best}."


def engine_findings(engines: Engines) -> Iterator[Finding]:
    """One engine's failure does not stop the others from being timed."""
    # Wait until the voice has finished rendering the nods.
    engines.scheduler.voice.call(lambda: None).result()
    clips = [training_sound(HEARING_RATE)] * len(_QUESTIONS)
    if engines.voices.default.voice:
        clips = [
            render(engines.voices.default.voice, text, engines.voices.default.leveller(), HEARING_RATE)
            for text in _QUESTIONS
        ]
    checks = {"canceller": _canceller, "detector": _detector, "ears": _ears, "brain": _brain, "voice": _voice}
    for topic, check in checks.items():
        try:
            yield check(engines, clips)
        except BackchatError as error:
            is_remote = topic == "brain" and engines.settings.llm.url
            advice = "Start that server, or correct --llm-url." if is_remote else "Put that right."
            yield Finding(topic, str(error), "broken", advice)


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def _steady(topic: str, name: str, process: Callable[[Audio], object], clips: list[Audio]) -> Finding:
    audio = np.concatenate(clips)
    hops = np.split(audio, range(HOP_SAMPLES, len(audio), HOP_SAMPLES))
    share = _seconds(lambda: [process(hop) for hop in hops]) * HEARING_RATE / len(audio)
    return judged(
        topic, f"{name}: {share:.1%} of a core", BUSY if share > _MOST_CORE_SHARE else "", percent=100 * share
    )


def _canceller(engines: Engines, clips: list[Audio]) -> Finding:
    cleaner = Cleaner(engines.settings.aec, engines.hearing.new_canceller())
    return _steady("canceller", engines.hearing.canceller_name, lambda hop: cleaner.process(hop, hop), clips)


def _detector(engines: Engines, clips: list[Audio]) -> Finding:
    return _steady("detector", engines.hearing.detector_name, engines.hearing.new_detector().process, clips)


def _ears(engines: Engines, clips: list[Audio]) -> Finding:
    passes = (partial(engines.hearing.transcriber.begin().update, clip, lambda: False) for clip in clips)
    pass_ms = 1000 * statistics.median(map(_seconds, passes))
    is_smallest = engines.settings.asr.model == "whisper-tiny"
    advice = BUSY if is_smallest else "Use --asr-model whisper-tiny, which is faster and mishears more."
    text = f"{engines.hearing.transcriber.name}: {pass_ms:.0f} ms for a short question"
    return judged("ears", text, advice if pass_ms > _SLOW_EARS_MS else "", pass_ms=pass_ms)


def _brain(engines: Engines, clips: list[Audio]) -> Finding:
    is_native = engines.profile.ears == "native"
    turns: list[Part] = [Speech(clip) for clip in clips] if is_native else list(_QUESTIONS)
    replies = [_arrivals_s(engines, turn) for turn in turns]
    if not all(replies):
        raise BackchatError(f"{engines.brain.traits.name} gave an empty reply")
    first_ms = 1000 * statistics.median(reply[0] for reply in replies)
    writing_s = sum(reply[-1] - reply[0] for reply in replies)
    rate = sum(len(reply) - 1 for reply in replies) / writing_s if writing_s else None
    advice = ""
    if first_ms > _SLOW_TOKEN_MS or (rate and rate < _FEWEST_TOKENS_PER_S):
        names, name = list(PROFILES), engines.profile.name
        smaller = f"--profile {names[names.index(name) - 1]}" if name in names[1:] else "a smaller model"
        advice = BUSY if name == names[0] else f"Replies will be slow. Use {smaller}, or a faster machine."
    text = f"{engines.brain.traits.name}: first token in {first_ms:.0f} ms"
    figures = {"first_token_ms": first_ms} | ({"tokens_per_s": rate} if rate else {})
    return judged("brain", text + (f", then {rate:.0f} a second" if rate else ""), advice, **figures)


def _arrivals_s(engines: Engines, turn: Part) -> list[float]:
    """When each piece of a reply came, with the system prompt already read."""
    history, arrivals = History(engines.settings, engines.brain.traits), list[float]()
    with closing(engines.brain.chat()) as chat:
        chat.prefill(history.messages((), datetime.now()), lambda: False)
        started = time.perf_counter()
        chat.reply(
            history.messages([turn], datetime.now()),
            lambda _: arrivals.append(time.perf_counter() - started),
            lambda: len(arrivals) >= _ENOUGH_TOKENS,
        )
    return arrivals


def _voice(engines: Engines, _clips: list[Audio]) -> Finding:
    if not (voice := engines.voices.default.voice):
        return Finding("voice", "off")
    firsts_s, made_s, began = [], 0.0, time.perf_counter()
    for text in _QUESTIONS:
        started = time.perf_counter()
        for index, chunk in enumerate(voice.begin().say(text, whole=True)):
            if index == 0:
                firsts_s.append(time.perf_counter() - started)
            made_s += len(chunk.audio) / voice.rate
    first_ms, speed = 1000 * statistics.median(firsts_s), made_s / (time.perf_counter() - began)
    advice = BUSY if first_ms > _SLOW_VOICE_MS else ""
    if speed < _LEAST_VOICE_SPEED:
        advice = "Replies may stutter. Set --tts-prime 1000, or pick a lighter voice with --tts-voice."
    text = f"{voice.name}: first sound in {first_ms:.0f} ms, {speed:.1f} times as fast as speech"
    return judged("voice", text, advice, first_sound_ms=first_ms, speed=speed)
