"""One question about some files, put to whichever brain the settings name."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from backchat.ask.listening import Listener
from backchat.ask.source import Reporter, Source, identify
from backchat.ask.turn import Policy, Room, build_turn
from backchat.brain.brain import Brain, BrainTraits, Message
from backchat.brain.budget import MESSAGE_TOKENS, estimate_tokens, reply_room_tokens
from backchat.brain.open import open_brain
from backchat.brain.prompt import language_line, preamble
from backchat.errors import BackchatError
from backchat.models.profiles import PROFILES, Profile, choose_profile
from backchat.models.store import Store
from backchat.settings import Settings

# A model that is not told so claims to be a text model that can neither see nor hear.
_PROMPT = "You can see and hear what the user gives you. Answer their question from it."
_SMALL_PROMPT = "You answer the question from the transcript, in one short sentence."
_ALOUD = " Your answer is read aloud, so be brief and use plain spoken words."
_CONTEXT_FACTOR = 2  # a profile's context is sized for quick turns, and files need more


@dataclass(frozen=True)
class Request:
    paths: Sequence[Path]
    question: str
    policy: Policy
    video: bool = True
    audio: bool = True
    transcriber: bool = True
    aloud: bool = False


def answer(
    request: Request, settings: Settings, store: Store, reporter: Reporter, on_text: Callable[[str], None]
) -> None:
    """`on_text` gets the raw reply as it comes."""
    sources = _wanted([identify(path) for path in dict.fromkeys(request.paths)], request, reporter)
    has_pictures = any(source.has_pictures for source in sources)
    profile = choose_profile(settings, store, reporter.notify)
    if has_pictures:  # its ears will not be used, so it need not have any
        profile = replace(profile, ears="transcript")
    if not settings.llm.url:
        profile = replace(profile, context_tokens=profile.context_tokens * _CONTEXT_FACTOR)
    with closing(_opened(settings, profile, store, has_pictures)) as brain:
        traits, native = brain.traits, profile.ears == "native"
        if not traits.sees:
            sources = _for_the_blind(sources, request, settings, profile, reporter)
        if not (request.transcriber or native):
            sources = _for_the_deaf(sources, reporter)
        messages = _instructions(settings, traits, request.aloud)
        tokens = traits.context_tokens - reply_room_tokens(traits.context_tokens, settings.llm.predict_tokens)
        tokens -= 2 * MESSAGE_TOKENS + sum(estimate_tokens(m.parts) + MESSAGE_TOKENS for m in messages)
        listens = request.transcriber and any(source.has_sound for source in sources)
        listener = Listener(settings, store) if listens else None
        room = Room(traits, tokens, native)
        parts = build_turn(sources, request.question, request.policy, room, listener, reporter)
        del listener  # and its model, before the brain needs the memory
        reporter.turn(parts)
        reporter.progress(f"the model is reading about {estimate_tokens(parts)} tokens", None)
        with closing(brain.chat()) as chat:
            stats = chat.reply([*messages, Message("user", parts)], on_text, lambda: False)
    if stats.reply_tokens >= settings.llm.predict_tokens:
        reporter.notify(f"the answer was cut at {stats.reply_tokens} tokens; raise --llm-predict for more")


def _opened(settings: Settings, profile: Profile, store: Store, media: bool) -> Brain:
    # A server that is down would otherwise be found only after the long work.
    return open_brain(settings.for_one_conversation(), profile, store, media=media, patient=False)


def _wanted(sources: Sequence[Source], request: Request, reporter: Reporter) -> list[Source]:
    kept = []
    for source in sources:
        source = source if request.video else source.without_pictures()
        source = source if request.audio else replace(source, has_sound=False)
        if source.has_pictures or source.has_sound:
            kept.append(source)
        else:
            flags = " and ".join(["-nv"] * (not request.video) + ["-na"] * (not request.audio))
            if source.path == sources[-1].path and not kept:
                raise BackchatError(f"nothing of {source.path} is left to ask about with {flags}")
            reporter.notify(f"{source.path} is left out by {flags}")
    return kept


def _for_the_blind(
    sources: Sequence[Source], request: Request, settings: Settings, profile: Profile, reporter: Reporter
) -> list[Source]:
    seeing = next(name for name, other in PROFILES.items() if other.projector)
    if settings.llm.url:
        why = (
            f"the server's model cannot see; serve one that can, or use --profile {seeing} with no --llm-url"
        )
    elif settings.llm.model:
        why = f"this model cannot see; give its vision projector with --llm-mmproj, or use --profile {seeing}"
    else:
        why = f"the {profile.name} profile cannot see; use --profile {seeing}, which can"
    for source in sources:
        if source.has_pictures and not (source.has_sound and request.transcriber):
            raise BackchatError(f"{source.path}: {why}")
    for source in sources:
        if source.has_pictures:
            reporter.notify(f"{source.path}: only its sound is used, because {why}")
    return [source.without_pictures() for source in sources]


def _for_the_deaf(sources: Sequence[Source], reporter: Reporter) -> list[Source]:
    if not any(source.has_pictures for source in sources):
        raise BackchatError("with -nw only native ears could hear this; drop -nw, or add --llm-ears native")
    for source in sources:
        if source.has_sound:
            reporter.notify(
                f"{source.path}: its sound is dropped: beside pictures it needs a transcript (-nw)"
            )
    return [replace(source, has_sound=False) for source in sources if source.has_pictures]


def _instructions(settings: Settings, traits: BrainTraits, aloud: bool) -> list[Message]:
    if settings.sys.prompt != "voice":
        return preamble(settings, traits)
    if traits.append_only and not aloud:  # the runner is started with a system prompt of its own
        return []
    prompt = _SMALL_PROMPT if traits.small else _PROMPT + _ALOUD * aloud
    return [Message("system", (prompt + language_line(settings.lang) * aloud,))]  # the voice has only one
