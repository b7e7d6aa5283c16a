"""A file's sound as the model is to get it: its speech, a transcript, or notes on a long one."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

from backchat.ask.decoding import read_pieces
from backchat.ask.listening import UNNAMED_SOUND, Listener
from backchat.ask.shortening import LONGEST_SPEECH_TOKENS, Coverage, Passage, Shortener, total_tokens
from backchat.ask.source import Reporter, Source
from backchat.audio.samples import HEARING_RATE
from backchat.brain.brain import Speech
from backchat.errors import BackchatError

_NOTE_TOKENS = 48  # the names of the sounds, and the words around a transcript
_LEAST_ROOM_TOKENS = 32  # a sentence and its time
_MOST_NAMED_SOUNDS = 3  # each costs a pass of the transcriber


@dataclass(frozen=True)
class Soundtrack:
    passages: tuple[Passage, ...] = ()
    sounds: tuple[str, ...] = ()
    coverage: Coverage = Coverage.WHOLE

    @property
    def speech(self) -> list[Speech]:
        """For native ears, in place of the text."""
        return [passage.content for passage in self.passages if isinstance(passage.content, Speech)]

    def text(self, stamped: bool) -> str:
        written = [passage for passage in self.passages if isinstance(passage.content, str)]
        stamped = stamped and len(written) > 1
        texts = [f"{each.stamp}{each.content}" if stamped else str(each.content) for each in written]
        if not self.passages:
            texts.append(f"[{', '.join(self.sounds) or 'silence'}, no speech]")
        elif self.sounds:
            texts.append(f"[{', '.join(self.sounds)} in the background]")
        return " ".join(texts)


def transcribed(
    source: Source,
    listener: Listener,
    shortener: Shortener,
    room_tokens: int,
    native: bool,
    reporter: Reporter,
) -> Soundtrack:
    """Transcribe the sound. With `native`, speech that fits stays as audio; other sounds are only named."""
    room_tokens -= _NOTE_TOKENS
    written: list[Passage] = []
    spoken: list[Passage] = []
    sounds: list[str] = []
    for start_s, piece in read_pieces(source, reporter):
        contents = listener.hear(piece)
        if contents.other is not None and len(sounds) < _MOST_NAMED_SOUNDS:
            sounds.append(listener.name(contents.other))
        if contents.spoken:
            at_s = start_s + contents.spoken.start / HEARING_RATE
            written.append(Passage(at_s, contents.words))
            if native and _ears_take(spoken, room_tokens):
                spoken.append(Passage(at_s, Speech(piece[contents.spoken].copy())))
    names = tuple(dict.fromkeys([name for name in sounds if name != UNNAMED_SOUND] or sounds))
    if spoken:
        if _ears_take(spoken, room_tokens):
            return Soundtrack(tuple(spoken), names)
        reporter.notify(f"{source.path}: too long for the model's own ears, so it gets a transcript")
    if not written or total_tokens(written) <= room_tokens:
        return Soundtrack(tuple(written), names)
    return _shortened(source, written, names, shortener, room_tokens)


def unjudged(source: Source, shortener: Shortener, room_tokens: int, reporter: Reporter) -> Soundtrack:
    """The sound as audio, without checking whether it is speech."""
    room_tokens -= _NOTE_TOKENS
    rest: Iterator[Passage] = (Passage(at_s, Speech(piece)) for at_s, piece in read_pieces(source, reporter))
    first: list[Passage] = []
    for passage in rest:
        first.append(passage)
        if not _ears_take(first, room_tokens):
            return _shortened(source, chain(first, rest), (), shortener, room_tokens)
    return Soundtrack(tuple(first))


def _ears_take(speech: list[Passage], room_tokens: int) -> bool:
    return total_tokens(speech) <= min(room_tokens, LONGEST_SPEECH_TOKENS)


def _shortened(
    source: Source, passages: Iterable[Passage], sounds: tuple[str, ...], shortener: Shortener, tokens: int
) -> Soundtrack:
    if tokens < _LEAST_ROOM_TOKENS:
        raise BackchatError(f"there is no room for the sound of {source.path}; raise --llm-ctx")
    shorter, coverage = shortener.shorten(source.path, passages, tokens)
    return Soundtrack(tuple(shorter), sounds, coverage)
