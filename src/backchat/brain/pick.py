"""Picks a profile for this machine: predicts from a measurement, then proves the pick on the real model."""

import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from importlib.resources import as_file, files

import numpy as np

from backchat.audio.samples import HEARING_RATE
from backchat.brain.brain import Chat, Message, Part, Piece, Speech
from backchat.brain.llama.embedded import EmbeddedBrain
from backchat.brain.llama.pace import FIRST_REPLY_TOKENS, small_brain_ms
from backchat.errors import BackchatError
from backchat.models.catalogue import Refused, Unavailable
from backchat.models.profiles import Profile, brain_files, fetched_profile, remember_profile
from backchat.models.store import Store
from backchat.settings import Settings
from backchat.settings.brain import Llm
from backchat.system.machine import Machine, is_busy, this_machine

_ANSWER_MS = 750  # from the user's last sound to the reply's first; much over 700 feels like a wait
_EARS_AND_VOICE_MS = 150
_BRAIN_MS = _ANSWER_MS - _EARS_AND_VOICE_MS
_SMALLEST = "tiny"

_QUESTION = "What is the capital of France?"  # spoken in prompts/proof.flac
_ANSWER = "paris"
_PROOF_TOKENS = 32
_PROOF_TRIES = 3  # the first try is slowed by cold caches, and any try may be slowed by other work


@dataclass(frozen=True)
class _Needs:
    memory_gb: float  # a machine sold with 16, 8 or 4 GB reports less: firmware and graphics take their share
    time_factor: float  # how many times as long as `small` it takes
    gpu: bool = False


# Best first. Gemma has not been timed, so its factors come from the bytes that it reads for each token,
# doubled for safety.
_NEEDS = {
    "e4b": _Needs(memory_gb=14, time_factor=5.2, gpu=True),  # its ears add a hundred tokens to each turn
    "e2b": _Needs(memory_gb=7, time_factor=2.6),
    # Each token takes 1.6 times as long, and it needs four more tokens.
    "medium": _Needs(memory_gb=5, time_factor=2.1),
    "small": _Needs(memory_gb=2.8, time_factor=1),
}


class Unfit(BackchatError):
    """The model was tried on this machine, and is wrong or slow."""


def predicted_profiles(machine: Machine, small_ms: float) -> list[str]:
    """Those that should fit and answer in time, best first. The smallest is always among them."""
    fitting = [
        name
        for name, needs in _NEEDS.items()
        if machine.memory_gb >= needs.memory_gb
        and (machine.gpu or not needs.gpu)
        and small_ms * needs.time_factor <= _BRAIN_MS
    ]
    return [*fitting, _SMALLEST]


def pick_profile(settings: Settings, store: Store, notify: Callable[[str], None]) -> Profile:
    """The best profile that passes `prove`.

    It is remembered, unless a passing fault ruled out a better one.
    """
    doubt = _doubt_if_busy()
    small_ms = small_brain_ms(settings.for_one_conversation())
    *larger, smallest = names = predicted_profiles(this_machine(), small_ms)
    if small_ms > _BRAIN_MS:
        notify(f"the small profile would take about {small_ms + _EARS_AND_VOICE_MS:.0f} ms to answer here")
    for name, next_name in zip(larger, names[1:], strict=True):
        try:
            profile = fetched_profile(name, settings, store, notify)
            prove(settings, profile, store, _BRAIN_MS)
            break
        except (Unfit, Unavailable) as error:
            notify(f"{error}; trying the {next_name} profile")
            if isinstance(error, Unfit):
                doubt = doubt or _doubt_if_busy()  # a download may have taken minutes
            elif not isinstance(error, Refused):
                doubt = "a better one could not be downloaded"
    else:
        profile = fetched_profile(smallest, settings, store, notify)
        prove(settings, profile, store, within_ms=None)  # slow is better than nothing
    if doubt:
        notify(f"using the {profile.name} profile for now: {doubt}, so the next start picks again")
    else:
        remember_profile(store, profile.name)
    return profile


def _doubt_if_busy() -> str | None:
    return "other programs are keeping the processor busy" if is_busy() else None


def prove(settings: Settings, profile: Profile, store: Store, within_ms: float | None) -> None:
    """Raises `Unfit` unless the profile loads, and answers a known question rightly and in time."""
    # The user's own prompt, language or token limit could make a good model miss the answer, so they are not
    # used.
    llm = Llm(mmproj=settings.llm.mmproj, threads=settings.llm.threads, temp=0, predict_tokens=_PROOF_TOKENS)
    plain = Settings(llm=llm, mtp=settings.mtp, verbosity=settings.verbosity)
    model_files = brain_files(plain, profile, store)
    try:
        with (
            closing(EmbeddedBrain(plain, profile, model_files, store)) as brain,
            closing(brain.chat()) as chat,
        ):
            tries = [_asked(chat, brain.preamble, profile) for _ in range(_PROOF_TRIES if within_ms else 1)]
    except BackchatError as error:
        raise Unfit(f"the {profile.name} profile does not run here: {error}") from None
    answer, took_ms = min(tries, key=lambda attempt: attempt[1])
    if _ANSWER not in answer.lower():
        raise Unfit(f"the {profile.name} profile answered {_QUESTION!r} with {answer[:60]!r}")
    if within_ms and took_ms > within_ms:
        raise Unfit(f"the {profile.name} profile takes about {took_ms + _EARS_AND_VOICE_MS:.0f} ms to answer")


def _asked(chat: Chat, preamble: tuple[Message, ...], profile: Profile) -> tuple[str, float]:
    """The answer, and the milliseconds to its first words.

    Most of the question is prefilled, as in a turn.
    """
    read_early: tuple[Part, ...] = (_QUESTION.rpartition(" ")[0],)
    question: Part = _QUESTION
    if profile.ears == "native":
        # Prefilling text evicts the last try's audio from the cache.
        read_early, question = ("Listen:",), _spoken_question()
    chat.prefill([*preamble, Message("user", read_early)], lambda: False)
    pieces: list[str] = []
    times_s: list[float] = []

    def on_text(piece: Piece) -> None:
        if piece:
            pieces.append(str(piece))
            times_s.append(time.perf_counter())

    started = time.perf_counter()
    chat.reply([*preamble, Message("user", (question,))], on_text, lambda: False)
    first_words_s = max(times_s[:FIRST_REPLY_TOKENS], default=started)
    return "".join(pieces).strip(), 1000 * (first_words_s - started)


def _spoken_question() -> Speech:
    from backchat.audio.files import read_mono

    with as_file(files("backchat.brain") / "prompts" / "proof.flac") as path:
        return Speech(np.concatenate(list(read_mono(path, HEARING_RATE))))
