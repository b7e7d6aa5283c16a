"""A profile is a brain and the way to run it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from backchat.errors import BackchatError
from backchat.models.catalogue import Unavailable
from backchat.models.store import Store
from backchat.settings import Settings


@dataclass(frozen=True)
class Profile:
    name: str
    purpose: str
    ears: str  # "native" or "transcript"
    brain: str | None = None  # this and the next two are catalogue names
    head: str | None = None
    projector: str | None = None
    context_tokens: int = 4096
    small: bool = False  # it follows examples better than instructions, and copies what it has read
    # Its second-likeliest token is seldom right, so it is decoded greedily; it may also make up a tool.
    erratic: bool = False
    calls_tools: bool = True  # if its chat template has a place for them
    template: str | None = None  # a file of brain/prompts, in place of the model's chat template
    hint: str = ""  # for the start-up block


def _gemma(size: str, purpose: str, ears: str) -> Profile:
    name = f"gemma-4-{size}"
    return Profile(size, purpose, ears, name, f"{name}-mtp", f"{name}-mmproj")


_TINY = Profile(
    "tiny",
    "the slowest machines; often wrong",
    "transcript",
    "smollm2-360m",
    context_tokens=1024,
    small=True,
    erratic=True,
    calls_tools=False,
    hint="--profile small gives better answers",
)
# Its context is small because each token of it takes 0.2 MB, all of which is read for every token that it
# writes.
_SMALL = Profile(
    "small",
    "two fast cores, 3 GB",
    "transcript",
    "smollm2-1.7b",
    context_tokens=1024,
    small=True,
    erratic=True,
    template="smollm.jinja",
)
_MEDIUM = Profile(
    "medium", "four fast cores, 6 GB", "transcript", "smollm3-3b", erratic=True, template="smollm3.jinja"
)
PROFILES = {  # smallest first
    "tiny": _TINY,
    "small": _SMALL,
    "medium": _MEDIUM,
    "e2b": _gemma("e2b", "a fast processor or a GPU, 8 GB", "transcript"),
    "e4b": _gemma("e4b", "a GPU, 16 GB", "native"),
    "12b": _gemma("12b", "on request", "native"),
}


@dataclass(frozen=True)
class BrainFiles:
    model: Path
    projector: Path | None
    head: Path | None


def remembered_profile(store: Store) -> str | None:
    with suppress(OSError):
        name = (store.folder / "profile").read_text(errors="replace").strip()
        return name if name in PROFILES else None
    return None


def remember_profile(store: Store, name: str) -> None:
    with suppress(OSError):  # models on a read-only disk still run
        (store.folder / "profile").write_text(name + "\n")


def fetched_profile(name: str, settings: Settings, store: Store, notify: Callable[[str], None]) -> Profile:
    """That profile with the ears that the settings ask for, once its files are on disk."""
    profile = replace(PROFILES[name], ears=settings.llm.ears or PROFILES[name].ears)
    brain_files(settings, profile, store)
    if profile.head and not (settings.mtp.off or settings.mtp.model):
        try:
            store.fetch(profile.head)
        except Unavailable as error:  # the head only makes the same replies come faster
            notify(f"{error}; running without MTP, as --mtp-off does")
    return profile


def own_profile(settings: Settings) -> Profile:
    """For a brain that --llm-url or --llm-model names."""
    llm = settings.llm
    if llm.url and llm.model:
        raise BackchatError("--llm-url and --llm-model each name the brain; give one of them")
    ears = llm.ears or ("native" if llm.mmproj and not llm.url else "transcript")
    if llm.model and settings.profile:  # a local copy of that profile's model is run in the same way
        return replace(PROFILES[settings.profile], ears=ears, brain=None, head=None, projector=None, hint="")
    return Profile("custom", "your own brain", ears)


def brain_files(settings: Settings, profile: Profile, store: Store, *, media: bool = False) -> BrainFiles:
    """What the embedded brain loads. `media` asks for the projector whatever the ears are."""
    llm, mtp = settings.llm, settings.mtp
    for flag, path in (("--llm-model", llm.model), ("--llm-mmproj", llm.mmproj), ("--mtp-model", mtp.model)):
        if path and not path.is_file():
            raise BackchatError(f"{flag}: {path} is not a file")
    if profile.ears == "native" and not (llm.mmproj or profile.projector):
        raise BackchatError("--llm-ears native needs an audio projector: use a Gemma profile or --llm-mmproj")
    model = llm.model or store.gguf(str(profile.brain))
    projector = None
    if profile.ears == "native" or media:
        projector = llm.mmproj or _projector(profile, store)
    head = mtp.model or (store.find(profile.head) if profile.head else None)
    return BrainFiles(model, projector, None if mtp.off else head)


def _projector(profile: Profile, store: Store) -> Path | None:
    try:
        return store.fetch(profile.projector) if profile.projector else None
    except Unavailable as error:
        raise type(error)(f"{error}; --llm-mmproj takes a file of your own") from None
