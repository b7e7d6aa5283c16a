"""A file's sound as a stream of pieces, cut at pauses. However long the file is, one piece is in memory."""

from collections.abc import Iterator
from itertools import zip_longest

from backchat.ask.source import Reporter, Source, Track, clock
from backchat.audio.files import read_mono
from backchat.audio.samples import HEARING_RATE, Audio, SampleQueue, silence
from backchat.errors import BackchatError
from backchat.hearing.asr.segments import next_cut

_PIECE_SAMPLES = 28 * HEARING_RATE  # Whisper and Gemma each take at most 30 s at once
# Sound that ends before this share of its stated length gets a notice; some formats only estimate it.
_CUT_SHORT = 0.8


def read_pieces(source: Source, reporter: Reporter) -> Iterator[tuple[float, Audio]]:
    """The source's tracks, mixed. Each piece comes with its start in seconds."""
    start_s = 0.0
    for piece in _cut_at_pauses(_mixed([_seconds(source, track, reporter) for track in source.tracks])):
        share = min(1, start_s / source.stated_sound_s) if source.stated_sound_s else None
        reporter.progress(f"listening to {source.path.name}", share)
        yield start_s, piece
        start_s += len(piece) / HEARING_RATE
    if not start_s and not source.has_pictures:
        raise BackchatError(f"{source.path} is damaged or empty: it has no sound in it")


def _cut_at_pauses(blocks: Iterator[Audio]) -> Iterator[Audio]:
    queue = SampleQueue()
    for block in blocks:
        queue.push(block)
        if len(queue) >= _PIECE_SAMPLES:
            audio = queue.pop(len(queue))
            cut = next_cut(audio, hurry=True)
            yield audio[:cut]
            queue.push(audio[cut:])
    if len(queue):
        yield queue.pop(len(queue))


def _mixed(tracks: list[Iterator[Audio]]) -> Iterator[Audio]:
    for blocks in zip_longest(*tracks, fillvalue=silence(0)):
        mix = silence(max(map(len, blocks)))
        for block in blocks:
            mix[: len(block)] += block / len(blocks)
        yield mix


def _seconds(source: Source, track: Track, reporter: Reporter) -> Iterator[Audio]:
    """One track in whole seconds of the file's own time, so that it lines up with the others."""
    whole_s, part_s = divmod(track.start_s, 1)
    for _ in range(int(whole_s)):
        yield silence(HEARING_RATE)
    queue = SampleQueue()
    queue.push(silence(round(part_s * HEARING_RATE)))
    for block in _decoded(source, track, reporter):
        queue.push(block)
        while len(queue) >= HEARING_RATE:
            yield queue.pop(HEARING_RATE)
    yield queue.pop(len(queue))


def _decoded(source: Source, track: Track, reporter: Reporter) -> Iterator[Audio]:
    """As much as can be decoded, with a notice if that is not all."""
    done_s = 0.0
    try:
        for block in read_mono(source.path, HEARING_RATE, track.index):
            done_s += len(block) / HEARING_RATE
            yield block
    except BackchatError:
        if not done_s:
            raise BackchatError(f"{source.path} is damaged: its sound cannot be decoded") from None
        reporter.notify(f"{source.path}: its sound cannot be decoded past {clock(done_s)}")
        return
    if done_s < min(_CUT_SHORT * track.stated_s, track.stated_s - 1):
        reporter.notify(f"{source.path}: its sound ends at {clock(done_s)} of {clock(track.stated_s)}")
