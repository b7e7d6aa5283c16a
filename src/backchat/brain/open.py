"""The brain that the settings name."""

from pathlib import Path

from backchat.brain.brain import Brain
from backchat.errors import BackchatError
from backchat.models.profiles import Profile, brain_files
from backchat.models.store import Store
from backchat.settings import Settings


def open_brain(
    settings: Settings, profile: Profile, store: Store, *, media: bool = False, patient: bool = True
) -> Brain:
    """`media` loads the profile's projector even if its ears are a transcript, to show it pictures.

    If `patient`, an HTTP server that is down is no error, since it may only be slower to start.
    """
    url = settings.llm.url
    brain: Brain
    if not url:
        from backchat.brain.llama.embedded import EmbeddedBrain

        warm_folder = store.folder / "prefilled" / profile.brain if profile.brain else None
        brain = EmbeddedBrain(
            settings, profile, brain_files(settings, profile, store, media=media), warm_folder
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
