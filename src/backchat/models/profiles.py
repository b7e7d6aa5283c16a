"""A profile is a brain and the way to run it. The first run picks one for the machine."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from backchat.errors import BackchatError
from backchat.models.catalogue import CATALOGUE, Unavailable
from backchat.models.convert.smollm import GGUF_NAME
from backchat.models.store import Store
from backchat.settings import Settings
from backchat.system.machine import Machine, this_machine


@dataclass(frozen=True)
class Profile:
    name: str
    purpose: str
    ears: str  # "native" or "transcript"
    brain: str | None = None  # this and the next two are catalogue names
    head: str | None = None
    projector: str | None = None
    context_tokens: int = 4096
    small: bool = False  # too small to follow instructions, so it is prompted and sampled in its own way
    hint: str = ""  # one line on how to switch to something better; empty if nothing is


def _gemma(size: str, purpose: str, ears: str, hint: str = "") -> Profile:
    name = f"gemma-4-{size}"
    return Profile(size, purpose, ears, name, f"{name}-mtp", f"{name}-mmproj", hint=hint)


def _hint(gain: str, size: str) -> str:
    download_gb = CATALOGUE[f"gemma-4-{size}"].about_mb / 1000
    return f"{gain}: backchat talk --profile {size} (downloads about {download_gb:.0f} GB)"


_TINY = Profile("tiny", "smaller machines; fast, and not clever", "transcript", "smollm2-135m")
PROFILES = {  # smallest first
    "tiny": replace(_TINY, context_tokens=1024, small=True, hint=_hint("for much better answers", "e2b")),
    "e2b": _gemma("e2b", "four cores or more, 8 GB", "transcript", _hint("better, with a GPU", "e4b")),
    "e4b": _gemma("e4b", "a GPU, 16 GB", "native", _hint("for better answers, more slowly", "12b")),
    "12b": _gemma("12b", "on request", "native"),
}


@dataclass(frozen=True)
class BrainFiles:
    model: Path
    projector: Path | None
    head: Path | None


def best_profile(machine: Machine) -> str:
    # A machine sold with 16 or 8 GB reports less: firmware and graphics take their share.
    if machine.gpu and machine.memory_gb >= 14:
        return "e4b"
    return "e2b" if (machine.cores >= 4 or machine.gpu) and machine.memory_gb >= 7 else "tiny"


def remembered_profile(store: Store) -> str | None:
    with suppress(OSError):
        name = (store.folder / "profile").read_text(errors="replace").strip()
        return name if name in PROFILES else None
    return None


def choose_profile(
    settings: Settings, store: Store, notify: Callable[[str], None], *, afresh: bool = False
) -> Profile:
    """The profile to run, with its brain on disk. `afresh` picks again in place of the remembered one."""
    if settings.llm.url or settings.llm.model:
        return _for_own_brain(settings)
    if settings.profile:
        return _fetched(settings.profile, settings, store)
    remembered = None if afresh else remembered_profile(store)
    names = list(PROFILES)
    name = remembered or best_profile(this_machine())
    while True:
        try:
            profile = _fetched(name, settings, store)
            break
        except Unavailable as error:
            # A remembered brain that is on disk lacks only what a flag asked for: keep the pick.
            in_use = name == remembered and store.find(str(PROFILES[name].brain))
            if name == names[0] or in_use:
                raise
            name = names[names.index(name) - 1]
            notify(f"{error}; trying the {name} profile")
    if name != remembered:
        with suppress(OSError):  # models on a read-only disk still run
            (store.folder / "profile").write_text(name + "\n")
    return profile


def brain_files(settings: Settings, profile: Profile, store: Store, *, media: bool = False) -> BrainFiles:
    """What the embedded brain loads. `media` asks for the projector whatever the ears are."""
    llm, mtp = settings.llm, settings.mtp
    for flag, path in (("--llm-model", llm.model), ("--llm-mmproj", llm.mmproj), ("--mtp-model", mtp.model)):
        if path and not path.is_file():
            raise BackchatError(f"{flag}: {path} is not a file")
    if profile.ears == "native" and not (llm.mmproj or profile.projector):
        raise BackchatError("--llm-ears native needs an audio projector: use a Gemma profile or --llm-mmproj")
    model = llm.model or store.fetch(str(profile.brain))
    projector = head = None
    if profile.ears == "native" or media:
        projector = llm.mmproj or _companion(
            store, profile.projector, "--llm-mmproj takes a file of your own"
        )
    if not mtp.off:
        head = mtp.model or _companion(store, profile.head, "--mtp-off runs without it")
    return BrainFiles(model / GGUF_NAME if model.is_dir() else model, projector, head)


def _companion(store: Store, name: str | None, advice: str) -> Path | None:
    try:
        return store.fetch(name) if name else None
    except Unavailable as error:
        raise Unavailable(f"{error}; {advice}") from None


def _fetched(name: str, settings: Settings, store: Store) -> Profile:
    profile = replace(PROFILES[name], ears=settings.llm.ears or PROFILES[name].ears)
    brain_files(settings, profile, store)
    return profile


def _for_own_brain(settings: Settings) -> Profile:
    llm = settings.llm
    if llm.url and llm.model:
        raise BackchatError("--llm-url and --llm-model each name the brain; give one of them")
    ears = llm.ears or ("native" if llm.mmproj and not llm.url else "transcript")
    if llm.model and settings.profile:  # a local copy of that profile's model is run in the same way
        return replace(PROFILES[settings.profile], ears=ears, brain=None, head=None, projector=None)
    return Profile("custom", "your own brain", ears)
