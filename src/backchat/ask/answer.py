"""One question about some files: answered by the transcriber, or by whichever brain the settings name."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from backchat.ask.excerpts import Excerpter
from backchat.ask.listening import Listener
from backchat.ask.shortening import NoteTaker, Shortener
from backchat.ask.source import Reporter, Source, identify
from backchat.ask.tracks import with_tracks_chosen
from backchat.ask.transcript import format_asked_for, transcript
from backchat.ask.turn import DEFAULT_QUESTION, Capacity, Sampling, SoundReader, build_turn
from backchat.ask.visible import visible_reply
from backchat.brain.brain import Brain, BrainTraits, Message
from backchat.brain.budget import MESSAGE_TOKENS, estimate_tokens, reply_room_tokens
from backchat.brain.open import choose_profile, open_brain
from backchat.brain.prompt import configured_preamble, language_line
from backchat.errors import BackchatError
from backchat.hearing.open import open_detectors, open_transcriber
from backchat.language import language_for
from backchat.models.profiles import PROFILES, Profile
from backchat.models.store import Store
from backchat.settings import Settings
from backchat.system.machine import usable_cores

# Unless it is told this, a model claims to be a text model that can neither see nor hear.
_PROMPT = "You can see and hear what the user gives you. Answer their question from it."
_SMALL_PROMPT = "You answer the question from the transcript, in one short sentence."
_ALOUD = " Your answer is read aloud, so be brief and use plain spoken words."
_CONTEXT_FACTOR = 2  # a profile's context is sized for quick turns, and files need more
_MOST_THREADS = 4  # for the transcriber


@dataclass(frozen=True)
class Inquiry:
    paths: Sequence[Path]
    question: str = ""
    sampling: Sampling = field(default_factory=Sampling)
    transcript_format: str | None = None  # "text", "srt" or "vtt": the transcript, in place of an answer
    track: int | None = None  # the soundtrack to hear, counted from 1
    video: bool = True
    audio: bool = True
    transcriber: bool = True
    aloud: bool = False


def answer(
    inquiry: Inquiry, settings: Settings, store: Store, reporter: Reporter, on_text: Callable[[str], None]
) -> None:
    """`on_text` gets the answer as it comes, with no markup. With `aloud`, waits until it is said."""
    if not inquiry.aloud:
        return _answer(inquiry, settings, store, reporter, on_text)
    from backchat.ask.aloud import Aloud

    aloud = Aloud(settings, store)

    def show_and_say(text: str) -> None:
        on_text(text)
        aloud.feed(text)

    _answer(inquiry, settings, store, reporter, show_and_say)
    return aloud.finish()


def _answer(
    inquiry: Inquiry, settings: Settings, store: Store, reporter: Reporter, on_text: Callable[[str], None]
) -> None:
    sources = _wanted([identify(path) for path in dict.fromkeys(inquiry.paths)], inquiry, reporter)
    form = _transcript_format(inquiry, sources)
    if not form:
        return _ask_the_brain(inquiry, sources, settings, store, reporter, on_text)
    listener = _listener(settings, store)
    sources = [with_tracks_chosen(source, inquiry.track, listener, reporter) for source in sources]
    for text in transcript(sources, form, listener, reporter):
        on_text(text)
    return None


def _transcript_format(inquiry: Inquiry, sources: Sequence[Source]) -> str | None:
    """The transcript's format, or None if the brain is to answer. Text in a picture is left to the brain."""
    soundless = [source.path for source in sources if not source.has_sound]
    if not inquiry.transcript_format:
        return format_asked_for(inquiry.question) if inquiry.transcriber and not soundless else None
    if not (inquiry.transcriber and inquiry.audio):
        raise BackchatError("--transcript needs the sound and a transcriber; drop -na and -nw")
    if inquiry.question and not format_asked_for(inquiry.question):
        raise BackchatError(f'--transcript takes only files and text, srt or vtt, not "{inquiry.question}"')
    if soundless:
        raise BackchatError(f"{soundless[0]} has no sound to transcribe")
    return inquiry.transcript_format


def _ask_the_brain(
    inquiry: Inquiry,
    sources: Sequence[Source],
    settings: Settings,
    store: Store,
    reporter: Reporter,
    on_text: Callable[[str], None],
) -> None:
    has_pictures = any(source.has_pictures for source in sources)
    profile = choose_profile(settings, store, reporter.notify)
    if has_pictures:  # beside pictures, speech always goes as a transcript
        profile = replace(profile, ears="transcript")
    if not settings.llm.url:
        profile = replace(profile, context_tokens=profile.context_tokens * _CONTEXT_FACTOR)
    # Not patient, so that a server that is down is reported before the slow work of reading the files.
    brain = open_brain(settings.for_one_conversation(), profile, store, media=has_pictures, patient=False)
    with closing(brain):
        traits, native = brain.traits, profile.ears == "native"
        if not traits.sees:
            sources = _for_the_blind(sources, inquiry, settings, profile, reporter)
        if not (inquiry.transcriber or native):
            sources = _for_the_deaf(sources, reporter)
        messages = _instructions(settings, traits, inquiry.aloud)
        tokens = traits.context_tokens - reply_room_tokens(traits.context_tokens, settings.llm.predict_tokens)
        tokens -= 2 * MESSAGE_TOKENS + sum(estimate_tokens(m.parts) + MESSAGE_TOKENS for m in messages)

        listener = _listener(settings, store)
        sources = [with_tracks_chosen(source, inquiry.track, listener, reporter) for source in sources]
        shortener = _shortener(
            brain, inquiry.question or DEFAULT_QUESTION, settings.lang, tokens, store, reporter
        )
        reader = SoundReader(listener if inquiry.transcriber else None, shortener)
        capacity = Capacity(traits, tokens, native)
        parts = build_turn(sources, inquiry.question, inquiry.sampling, capacity, reader, reporter)
        del listener, reader  # frees the transcriber's model before the brain needs the memory

        reporter.turn(parts)
        reporter.progress(f"the model is reading about {estimate_tokens(parts)} tokens", None)
        reply = visible_reply(brain, [*messages, Message("user", parts)], on_text)
    if reply.was_cut:
        reporter.notify("the answer was cut by the token limit; raise --llm-predict or --llm-ctx for more")
    if not reply.text.strip():
        raise BackchatError("the model gave no answer")


def _listener(settings: Settings, store: Store) -> Listener:
    _, new_detector = open_detectors(settings, store)
    return Listener(
        new_detector, partial(open_transcriber, settings, store, min(usable_cores(), _MOST_THREADS))
    )


def _shortener(
    brain: Brain, question: str, lang: str, turn_tokens: int, store: Store, reporter: Reporter
) -> Shortener:
    note_taker = NoteTaker(brain, question, turn_tokens, reporter)
    if brain.traits.small:
        return Excerpter(question, language_for(lang), partial(store.fetch, "minilm"), note_taker, reporter)
    return note_taker


def _wanted(sources: Sequence[Source], inquiry: Inquiry, reporter: Reporter) -> list[Source]:
    """Without what -nv and -na leave out."""
    flags = []
    if not inquiry.video:
        flags.append("-nv")
        sources = [source.without_pictures() for source in sources]
    if not inquiry.audio:
        flags.append("-na")
        sources = [replace(source, tracks=()) for source in sources]
    kept = [source for source in sources if source.has_pictures or source.has_sound]
    if not kept:
        raise BackchatError(f"nothing of {sources[-1].path} is left to ask about with {' and '.join(flags)}")
    for source in sources:
        if source not in kept:
            reporter.notify(f"{source.path} is left out by {' and '.join(flags)}")
    return kept


def _for_the_blind(
    sources: Sequence[Source], inquiry: Inquiry, settings: Settings, profile: Profile, reporter: Reporter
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
        if source.has_pictures and not (source.has_sound and inquiry.transcriber):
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
    return [replace(source, tracks=()) for source in sources if source.has_pictures]


def _instructions(settings: Settings, traits: BrainTraits, aloud: bool) -> list[Message]:
    if settings.sys.prompt != "voice":
        return configured_preamble(settings, traits)
    if traits.has_own_prompt and not aloud:
        return []
    prompt = _SMALL_PROMPT if traits.small else _PROMPT
    if aloud and not traits.small:
        prompt += _ALOUD
    if aloud:
        prompt += language_line(settings.lang)  # the voice can speak only this language
    return [Message("system", (prompt,))]
