"""A file's sound, as much of it as the model has room for.

It is decoded once into a scratch file and cut at pauses. The pieces are then heard in an order that covers
the whole length evenly wherever it stops, so nothing is transcribed only to be thrown away.
"""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO

import numpy as np

from backchat.ask.listening import UNNAMED_SOUND, Listener
from backchat.ask.source import Reporter, Source, clock
from backchat.audio.files import read_blocks
from backchat.audio.samples import HEARING_RATE, Audio, from_pcm16, rms, silence, to_pcm16
from backchat.brain.brain import Speech
from backchat.brain.budget import estimate_tokens
from backchat.errors import BackchatError
from backchat.hearing.asr.segments import next_cut

NOTE_TOKENS = 48  # the names of the sounds, and the words around a transcript
_STAMP_TOKENS = 8
_PIECE_SAMPLES = 28 * HEARING_RATE  # Whisper and Gemma each take at most 30 s at once
_MOST_NAMED_SOUNDS = 3  # each costs a pass of the transcriber
_LONGEST_NATIVE_SAMPLES = 600 * HEARING_RATE  # 38 MB, and as much again in each copy on its way out
_CUT_SHORT = 0.8  # of the stated length, which for some formats is only an estimate


@dataclass(frozen=True)
class Soundtrack:
    lines: tuple[tuple[float, str], ...] = ()  # what is said, each with when it starts
    sounds: tuple[str, ...] = ()
    speech: tuple[Speech, ...] = ()  # for native ears, in place of the lines
    is_whole: bool = True

    @property
    def note(self) -> str:
        if not self.lines and not self.speech:
            return f"[{', '.join(self.sounds) or 'silence'}, no speech]"
        return f"[{', '.join(self.sounds)} in the background]" if self.sounds else ""

    def text(self, stamped: bool) -> str:
        stamped = (stamped and len(self.lines) > 1) or not self.is_whole
        lines = [f"[{clock(at_s)}] " * stamped + words for at_s, words in self.lines]
        return " ".join(filter(None, ["" if self.is_whole else "[excerpts]", *lines, self.note]))


def _mono_blocks(source: Source, reporter: Reporter) -> Iterator[Audio]:
    done_s, stated_s = 0.0, source.stated_sound_s
    try:
        for channels in read_blocks(source.path, HEARING_RATE):
            done_s += channels.shape[1] / HEARING_RATE
            mixed, loudest = channels.mean(axis=0), max(channels, key=rms)
            # A microphone that is wired in opposite phase cancels itself in a mix.
            yield loudest if rms(mixed) * len(channels) < rms(loudest) / 2 else mixed
    except BackchatError:
        if not done_s:
            raise BackchatError(f"{source.path} is damaged: its sound cannot be decoded") from None
        reporter.notify(f"{source.path}: its sound cannot be decoded past {clock(done_s)}")
        return
    if done_s < min(_CUT_SHORT * stated_s, stated_s - 1):
        reporter.notify(f"{source.path}: its sound ends at {clock(done_s)} of {clock(stated_s)}")


class _Pieces:
    def __init__(self, source: Source, scratch: IO[bytes], reporter: Reporter) -> None:
        self._scratch = scratch
        self.edges = [0]
        blocks, stated = [silence(0)], source.stated_sound_s * HEARING_RATE
        for block in _mono_blocks(source, reporter):
            blocks.append(block)
            if sum(map(len, blocks)) >= _PIECE_SAMPLES:
                audio = np.nan_to_num(np.concatenate(blocks))
                cut = next_cut(audio, hurry=True)
                self._add(audio[:cut])
                blocks = [audio[cut:]]
                share = min(1, self.edges[-1] / stated) if stated else None
                reporter.progress(f"decoding the sound of {source.path.name}", share)
        self._add(np.nan_to_num(np.concatenate(blocks)))

    def __len__(self) -> int:
        return len(self.edges) - 1

    def __getitem__(self, index: int) -> Audio:
        self._scratch.seek(2 * self.edges[index])
        return from_pcm16(self._scratch.read(2 * (self.edges[index + 1] - self.edges[index])))

    def _add(self, audio: Audio) -> None:
        if len(audio):
            self._scratch.write(to_pcm16(audio))
            self.edges.append(self.edges[-1] + len(audio))


def spread(count: int) -> list[int]:
    """Every index, in an order of which any beginning is evenly spread: 0, 1/2, 1/4, 3/4..."""
    bits = count.bit_length()
    fractions = (int(f"{step:0{bits}b}"[::-1], 2) for step in range(1 << bits))
    return list(dict.fromkeys(fraction * count >> bits for fraction in fractions))[:count]


def transcribed(
    source: Source, listener: Listener, room_tokens: int, native: bool, reporter: Reporter
) -> Soundtrack:
    """With `native`, speech that fits is kept as sound. Whatever is not speech never is."""
    lines: dict[int, tuple[float, str]] = {}
    spoken: dict[int, slice] = {}
    sounds: list[str] = []
    room_tokens -= NOTE_TOKENS
    used_tokens, is_whole = 0, True
    with _pieces(source, reporter) as pieces:
        for done, index in enumerate(spread(len(pieces))):
            share = max(done / len(pieces), used_tokens / max(1, room_tokens))
            reporter.progress(f"listening to {source.path.name}", share)
            heard = listener.hear(pieces[index])
            if heard.other is not None and len(sounds) < _MOST_NAMED_SOUNDS:
                sounds.append(listener.name(heard.other))
            if heard.spoken:
                used_tokens += estimate_tokens([heard.words]) + _STAMP_TOKENS
                if not (is_whole := used_tokens <= room_tokens):
                    _thinned(source, len(lines), done / len(pieces), reporter)
                    break
                lines[index] = ((pieces.edges[index] + heard.spoken.start) / HEARING_RATE, heard.words)
                spoken[index] = heard.spoken
        names = tuple(dict.fromkeys([name for name in sounds if name != UNNAMED_SOUND] or sounds))
        if native and spoken and is_whole:
            if sum(span.stop - span.start for span in spoken.values()) <= _LONGEST_NATIVE_SAMPLES:
                speech = tuple(Speech(pieces[index][spoken[index]].copy()) for index in sorted(spoken))
                if estimate_tokens(speech) <= room_tokens:
                    return Soundtrack(sounds=names, speech=speech)
            reporter.notify(f"{source.path}: too long for the model's own ears, so it gets a transcript")
    return Soundtrack(tuple(sorted(lines.values())), names, is_whole=is_whole)


def unjudged(source: Source, room_tokens: int, reporter: Reporter) -> Soundtrack:
    """The sound as it is, speech or not."""
    kept: dict[int, Speech] = {}
    room_tokens = min(room_tokens - NOTE_TOKENS, estimate_tokens([Speech(silence(_LONGEST_NATIVE_SAMPLES))]))
    with _pieces(source, reporter) as pieces:
        for index in spread(len(pieces)):
            piece = Speech(pieces[index])
            if (room_tokens := room_tokens - estimate_tokens([piece])) < 0:
                _thinned(source, len(kept), len(kept) / len(pieces), reporter)
                break
            kept[index] = piece
    return Soundtrack(speech=tuple(kept[index] for index in sorted(kept)))


@contextmanager
def _pieces(source: Source, reporter: Reporter) -> Iterator[_Pieces]:
    with tempfile.TemporaryFile() as scratch:
        pieces = _Pieces(source, scratch, reporter)
        if not len(pieces) and not source.has_pictures:
            raise BackchatError(f"{source.path} is damaged or empty: it has no sound in it")
        yield pieces


def _thinned(source: Source, kept: int, share: float, reporter: Reporter) -> None:
    if not kept:
        raise BackchatError(f"there is no room for the sound of {source.path}; raise --llm-ctx")
    reporter.notify(
        f"{source.path}: its sound is too long for the context, so the model gets evenly spread excerpts, "
        f"about {max(share, 0.01):.0%} of it; raise --llm-ctx for more"
    )
