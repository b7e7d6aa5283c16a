"""Builds one turn for the model from files and a question, so that it fits the context.

Gemma ignores audio once it has seen a picture, and invents things when it is played anything but speech. It
does trust a transcript, as long as that is labelled as one and is part of the question.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from backchat.ask.listening import Listener
from backchat.ask.pictures import PATCH, read_still
from backchat.ask.shortening import Coverage, Shortener
from backchat.ask.soundtrack import Soundtrack, transcribed, unjudged
from backchat.ask.source import Reporter, Source, clock
from backchat.ask.video import frames_wanted, read_frames
from backchat.brain.brain import BrainTraits, Part, Picture
from backchat.brain.budget import estimate_tokens
from backchat.errors import BackchatError

VIDEO_TAG = "downsampled video"
DEFAULT_QUESTION = "Describe this."
_FRAME_EXTRA_TOKENS = 10  # its markers and its timestamp
_SMALLEST_BUDGET_TOKENS = 16


@dataclass(frozen=True)
class Sampling:
    """How pictures are taken and introduced."""

    fps: float = 1.0
    budget_tokens: int = 280  # for each picture
    pre: str | None = None
    tags_video: bool = True


@dataclass(frozen=True)
class Capacity:
    """What the model can take."""

    traits: BrainTraits
    tokens: int
    native_ears: bool


@dataclass(frozen=True)
class SoundReader:
    """With no listener nothing can be transcribed, so the sound can only go to native ears, unchanged."""

    listener: Listener | None
    shortener: Shortener


def build_turn(
    sources: Sequence[Source],
    question: str,
    sampling: Sampling,
    capacity: Capacity,
    reader: SoundReader,
    reporter: Reporter,
) -> tuple[Part, ...]:
    are_named = len(sources) > 1
    seen = [source for source in sources if source.has_pictures]
    tag = VIDEO_TAG if sampling.tags_video and sampling.pre is None else ""
    labels = {source: _label(source, are_named, tag) for source in sources}
    tokens = capacity.tokens - estimate_tokens(
        [sampling.pre or "", question or DEFAULT_QUESTION, *labels.values()]
    )
    if tokens <= 0:
        raise BackchatError(
            f"the question does not fit in {capacity.traits.context_tokens} tokens; raise --llm-ctx"
        )

    # Pictures and speech can each use half of the room, and more if the other needs less.
    wanted = sum(frames_wanted(source, sampling.fps) for source in seen)
    claim = min(tokens // 2, wanted * _cost_tokens(sampling.budget_tokens, capacity))
    sounding = [source for source in sources if source.has_sound]
    sounds = _soundtracks(sounding, tokens - claim, capacity.native_ears and not seen, reader, reporter)
    texts = [_introduced(source, sound, are_named) for source, sound in sounds.items()]
    pictures = _pictures(seen, sampling, tokens - estimate_tokens(texts), capacity, reporter)

    parts: list[Part] = [f"{sampling.pre} "] if sampling.pre else []
    for source in sources:
        speech = sounds[source].speech if source in sounds else []
        if media := pictures.get(source) or speech:
            parts += [labels[source], *media]
    if not question and not seen and _is_a_spoken_question(list(sounds.values())):
        texts = [sound.text(stamped=False) for sound in sounds.values()]
    else:
        texts.append(question or DEFAULT_QUESTION)
    parts.append("\n\n".join(filter(None, texts)))
    return tuple(part for part in parts if part != "")


def _is_a_spoken_question(sounds: Sequence[Soundtrack]) -> bool:
    return any(sound.passages for sound in sounds) and all(
        sound.coverage is Coverage.WHOLE for sound in sounds
    )


def _label(source: Source, is_named: bool, video_tag: str) -> str:
    """What goes before a file's pictures or speech."""
    name = f" {source.path.name}: " if is_named else ""
    return name + video_tag if source.video_s else name


def _introduced(source: Source, sound: Soundtrack, is_named: bool) -> str:
    are_notes = sound.coverage is Coverage.NOTES
    text = sound.text(stamped=source.has_pictures or are_notes)
    if not text:
        return ""
    clip = f"the provided clip {source.path.name}" if is_named else "the provided clip"
    return f"Notes on each part of {clip}: {text}" if are_notes else f"Audio transcript of {clip}: {text}"


def _soundtracks(
    sources: Sequence[Source], tokens: int, native: bool, reader: SoundReader, reporter: Reporter
) -> dict[Source, Soundtrack]:
    sounds = {}
    for done, source in enumerate(sorted(sources, key=lambda source: source.stated_sound_s)):
        share = tokens // (len(sources) - done)  # the short ones go first, and leave the rest to the long
        if reader.listener:
            sound = transcribed(source, reader.listener, reader.shortener, share, native, reporter)
        else:
            sound = unjudged(source, reader.shortener, share, reporter)
        sounds[source] = sound
        tokens -= estimate_tokens([*sound.speech, _introduced(source, sound, is_named=True)])
    return {source: sounds[source] for source in sources}


def _cost_tokens(picture_tokens: int, capacity: Capacity) -> int:
    return max(picture_tokens, capacity.traits.least_picture_tokens) + _FRAME_EXTRA_TOKENS


def _limits(picture_tokens: int, tokens: int, capacity: Capacity) -> dict[str, int]:
    """How many pictures of that size each limit allows. Each key describes its limit for the user."""
    context = f"the context of {capacity.traits.context_tokens} tokens; lower -n or raise --llm-ctx for more"
    most_bytes = capacity.traits.most_picture_bytes
    return {
        context: tokens // _cost_tokens(picture_tokens, capacity),
        "the memory for pictures; lower -n for more": int(most_bytes / (3 * PATCH**2 * picture_tokens)),
    }


def _pictures(
    sources: Sequence[Source], sampling: Sampling, tokens: int, capacity: Capacity, reporter: Reporter
) -> dict[Source, list[Part]]:
    """Every file gets a picture, smaller if need be; videos then share the room that is left."""
    budget = sampling.budget_tokens
    while sources and min(_limits(budget, tokens, capacity).values()) < len(sources):
        if budget <= _SMALLEST_BUDGET_TOKENS:
            limits = _limits(budget, tokens, capacity)
            limit = min(limits, key=limits.__getitem__).replace("lower -n or ", "")
            raise BackchatError(f"{len(sources)} pictures do not fit {limit}")
        budget -= 1
    if budget < sampling.budget_tokens:
        reporter.notify(f"each picture gets {budget} tokens, not {sampling.budget_tokens}, so that all fit")

    pictures: dict[Source, list[Part]] = {}
    # A small video's frames cost less than the budget, so more of them fit.
    largest = max((source.picture_tokens(budget) for source in sources), default=budget)
    limits = _limits(largest, tokens, capacity)
    limit = min(limits, key=limits.__getitem__)
    left = limits[limit]
    for done, source in enumerate(sorted(sources, key=lambda source: source.video_s)):
        wanted = frames_wanted(source, sampling.fps)
        count = min(wanted, left // (len(sources) - done))
        left -= count
        if count < wanted:
            reporter.notify(f"{source.path}: thinned to {count} of {wanted} frames to fit {limit}")
        if source.is_still:
            pictures[source] = [_still(source, budget, reporter)]
            continue
        frames = read_frames(source, sampling.fps, count, budget, reporter)
        pictures[source] = []
        for at_s, picture in frames:
            pictures[source] += [f" {clock(at_s)} ", picture] if source.video_s else [picture]
    return pictures


def _still(source: Source, budget_tokens: int, reporter: Reporter) -> Picture:
    reporter.progress(f"looking at {source.path.name}", None)
    picture, has_more = read_still(source.path, budget_tokens)
    if has_more:
        reporter.notify(f"{source.path}: only its first picture is used")
    return picture
