"""The brain that the settings name, or that suits this machine."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from backchat.brain.brain import Brain, ToolSchema
from backchat.brain.prompt import configured_preamble
from backchat.errors import BackchatError
from backchat.models.profiles import Profile, brain_files, fetched_profile, own_profile, remembered_profile
from backchat.models.store import Store
from backchat.settings import Settings

_PICKED_HINT = "picked for this machine, and `backchat models fetch` picks again"


def start_brain(
    settings: Settings,
    store: Store,
    notify: Callable[[str], None],
    *,
    tools: Sequence[ToolSchema] = (),
    before_measuring: Callable[[], object] = lambda: None,
) -> tuple[Brain, Profile]:
    """The brain, loaded and with its system prompt read. The first start picks and proves a profile.

    That start measures the machine, so `before_measuring` should wait for the caller's other work to end.
    """
    if not (settings.llm.url or settings.llm.model or settings.profile or remembered_profile(store)):
        before_measuring()
    profile = choose_profile(settings, store, notify)
    with ExitStack() as on_failure:
        brain = on_failure.enter_context(closing(open_brain(settings, profile, store, tools=tools)))
        if not settings.llm.url:
            with closing(brain.chat()) as chat:
                chat.prefill(configured_preamble(settings, brain.traits, tools), lambda: False)
        on_failure.pop_all()
    return brain, profile


def choose_profile(
    settings: Settings, store: Store, notify: Callable[[str], None], *, afresh: bool = False
) -> Profile:
    """The profile to run, with its brain on disk. `afresh` picks again in place of the remembered one."""
    if settings.llm.url or settings.llm.model:
        return own_profile(settings)
    if settings.profile:
        return fetched_profile(settings.profile, settings, store, notify)
    if not afresh and (remembered := remembered_profile(store)):
        return replace(fetched_profile(remembered, settings, store, notify), hint=_PICKED_HINT)
    from backchat.brain.pick import pick_profile

    return replace(pick_profile(settings, store, notify), hint=_PICKED_HINT)


def open_brain(
    settings: Settings,
    profile: Profile,
    store: Store,
    *,
    tools: Sequence[ToolSchema] = (),
    media: bool = False,
    patient: bool = True,
) -> Brain:
    """Open the brain that the settings name, or else the profile's.

    `media` loads the profile's projector even if its ears are a transcript, so that it can be shown pictures.
    If `patient`, an HTTP server that is down is not an error, since it may still be starting.
    """
    url = settings.llm.url
    brain: Brain
    if not url:
        from backchat.brain.llama.embedded import EmbeddedBrain

        brain = EmbeddedBrain(
            settings, profile, brain_files(settings, profile, store, media=media), store, tools
        )
    elif url.startswith("unix:"):
        from backchat.brain.runner import RunnerBrain

        path = Path(url.removeprefix("unix:")).expanduser()
        brain = RunnerBrain(path, settings.llm.ctx_tokens or profile.context_tokens)
    else:
        from backchat.brain.openai.remote import RemoteBrain

        brain = RemoteBrain(settings, profile, patient)
    if profile.ears == "native" and not brain.traits.hears:
        brain.close()
        raise BackchatError(f"{brain.traits.name} cannot hear; use --llm-ears transcript")
    return brain
