"""Files and a question, as one turn that fits the model.

Gemma stops hearing once it has seen a picture, and invents things when it is played anything but speech. It
trusts a transcript, provided that it is called one and is part of the question.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from backchat.ask.listening import Listener
from backchat.ask.pictures import PATCH, read_still
from backchat.ask.soundtrack import Soundtrack, transcribed, unjudged
from backchat.ask.source import Reporter, Source, clock
from backchat.ask.video import frames_wanted, read_frames
from backchat.brain.brain import BrainTraits, Part, Picture
from backchat.brain.budget import estimate_tokens
from backchat.errors import BackchatError

VIDEO_TAG = "downsampled video"
_DEFAULT_QUESTION = "Describe this."
_FRAME_EXTRA_TOKENS = 10  # its markers and its timestamp
_LLAMA_CPP_LEAST_TOKENS = 90  # it enlarges a picture to at least 70 patches, rounding each side up
_RUNNER_PICTURES = 127  # of its 256 spans, a picture and the text before it take two
# To stay within 400 MB. On its way out a picture is held four times over for the runner, and six as JSON.
_RUNNER_PICTURE_BYTES, _JSON_PICTURE_BYTES = 62e6, 40e6
_SMALLEST_BUDGET_TOKENS = 16


@dataclass(frozen=True)
class Policy:
    fps: float = 1.0
    budget_tokens: int = 280  # for each picture
    pre: str | None = None
    tags_video: bool = True


@dataclass(frozen=True)
class Room:
    """What the model can take."""

    traits: BrainTraits
    tokens: int
    native_ears: bool


def build_turn(
    sources: Sequence[Source],
    question: str,
    policy: Policy,
    room: Room,
    listener: Listener | None,
    reporter: Reporter,
) -> tuple[Part, ...]:
    """With no listener, sound can only go to native ears, and as it is."""
    names = {source: f"{source.path.name}: " * (len(sources) > 1) for source in sources}
    seen = [source for source in sources if source.has_pictures]
    tag = VIDEO_TAG if policy.tags_video and policy.pre is None else ""
    words = [policy.pre or "", question or _DEFAULT_QUESTION, *names.values(), *[tag] * len(seen)]
    tokens = room.tokens - estimate_tokens(words)
    if tokens <= 0:
        raise BackchatError(
            f"the question does not fit in {room.traits.context_tokens} tokens; raise --llm-ctx"
        )

    # Pictures and words each have a claim on half the room, and get whatever the other leaves.
    wanted = sum(frames_wanted(source, policy.fps) for source in seen)
    claim = min(tokens // 2, wanted * _cost_tokens(policy.budget_tokens, room))
    sounding = [source for source in sources if source.has_sound]
    tracks = _soundtracks(sounding, tokens - claim, room.native_ears and not seen, listener, reporter)
    fused = [_fused(source, track, len(sources) > 1) for source, track in tracks.items()]
    pictures = _pictures(seen, policy, tokens - estimate_tokens(fused), room, reporter)

    parts: list[Part] = [f"{policy.pre} "] if policy.pre else []
    for source in sources:
        speech = tracks[source].speech if source in tracks else ()
        if media := pictures.get(source) or speech:
            parts += [f" {names[source]}" * bool(names[source]), tag * bool(source.video_s), *media]
    if question or seen or not any(track.lines or track.speech for track in tracks.values()):
        fused.append(question or _DEFAULT_QUESTION)
    else:  # what is said is the question
        fused = [track.text(stamped=False) for track in tracks.values()]
    return tuple(part for part in (*parts, "\n\n".join(filter(None, fused))) if part != "")


def _fused(source: Source, track: Soundtrack, named: bool) -> str:
    text = track.text(stamped=source.has_pictures)
    return text and f"Audio transcript of the provided clip{f' {source.path.name}' * named}: {text}"


def _soundtracks(
    sources: Sequence[Source], tokens: int, native: bool, listener: Listener | None, reporter: Reporter
) -> dict[Source, Soundtrack]:
    tracks = {}
    for done, source in enumerate(sorted(sources, key=lambda source: source.stated_sound_s)):
        share = tokens // (len(sources) - done)  # the short ones go first, and leave the rest to the long
        if listener:
            track = transcribed(source, listener, share, native, reporter)
        else:
            track = unjudged(source, share, reporter)
        tracks[source] = track
        tokens -= estimate_tokens([*track.speech, _fused(source, track, named=True)])
    return {source: tracks[source] for source in sources}


def _cost_tokens(picture_tokens: int, room: Room) -> int:
    return (
        max(picture_tokens, 0 if room.traits.append_only else _LLAMA_CPP_LEAST_TOKENS) + _FRAME_EXTRA_TOKENS
    )


def _limits(picture_tokens: int, tokens: int, room: Room) -> dict[str, int]:
    """How many pictures of that size each limit allows, under what to tell the user if it is the least."""
    context = f"the context of {room.traits.context_tokens} tokens; lower -n or raise --llm-ctx for more"
    most_bytes = _RUNNER_PICTURE_BYTES if room.traits.append_only else _JSON_PICTURE_BYTES
    limits = {
        context: tokens // _cost_tokens(picture_tokens, room),
        "the memory for pictures; lower -n for more": int(most_bytes / (3 * PATCH**2 * picture_tokens)),
    }
    return limits | ({"the runner's 256 spans": _RUNNER_PICTURES} if room.traits.append_only else {})


def _pictures(
    sources: Sequence[Source], policy: Policy, tokens: int, room: Room, reporter: Reporter
) -> dict[Source, list[Part]]:
    """Every file gets a picture, smaller if need be; videos then share the room that is left."""
    budget = policy.budget_tokens
    while sources and min(_limits(budget, tokens, room).values()) < len(sources):
        if budget <= _SMALLEST_BUDGET_TOKENS:
            limits = _limits(budget, tokens, room)
            limit = min(limits, key=limits.__getitem__).replace("lower -n or ", "")
            raise BackchatError(f"{len(sources)} pictures do not fit {limit}")
        budget -= 1
    if budget < policy.budget_tokens:
        reporter.notify(f"each picture gets {budget} tokens, not {policy.budget_tokens}, so that all fit")

    pictures: dict[Source, list[Part]] = {}
    # A small video's frames cost less than the budget, so more of them fit.
    largest = max((source.picture_tokens(budget) for source in sources), default=budget)
    limits = _limits(largest, tokens, room)
    limit = min(limits, key=limits.__getitem__)
    left = limits[limit]
    for done, source in enumerate(sorted(sources, key=lambda source: source.video_s)):
        wanted = frames_wanted(source, policy.fps)
        count = min(wanted, left // (len(sources) - done))
        left -= count
        if count < wanted:
            reporter.notify(f"{source.path}: thinned to {count} of {wanted} frames to fit {limit}")
        if source.is_still:
            pictures[source] = [_still(source, budget, reporter)]
            continue
        frames = read_frames(source, policy.fps, count, budget, reporter)
        stamped = ((f" {clock(at_s)} " * bool(source.video_s), picture) for at_s, picture in frames)
        pictures[source] = [part for pair in stamped for part in pair]
    return pictures


def _still(source: Source, budget_tokens: int, reporter: Reporter) -> Picture:
    reporter.progress(f"looking at {source.path.name}", None)
    picture, has_more = read_still(source.path, budget_tokens)
    if has_more:
        reporter.notify(f"{source.path}: only its first picture is used")
    return picture
