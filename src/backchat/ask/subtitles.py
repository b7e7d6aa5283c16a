"""A piece's words as timed subtitles, and the SRT and WebVTT forms of those.

Transcribers give no times, and hear better with a whole piece than phrase by phrase. So the words come from
the whole piece. Each phrase is then transcribed alone, only to find where in those words its pause falls.
"""

import html
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import accumulate, pairwise

import numpy as np

from backchat.ask.listening import WINDOW_S, Contents, Listener
from backchat.audio.samples import HEARING_RATE, Audio

_PAUSE_S = 0.5  # a shorter one falls inside a phrase
_LEAD_S, _TRAIL_S = 0.1, 0.3  # the detector misses soft edges, and the last word needs time to be read
_LINE_CHARS = 42  # the usual limit in broadcasting, with two lines at a time
_MOST_CHARS = 72  # before a cut moves to the nearest punctuation
_SHORTEST_MATCH_CHARS = 3  # a shorter match may be chance
_PUNCTUATION_PULL_CHARS = 8  # a cut moves about a word and a half to land after punctuation
_SLIGHT_PULL_CHARS = 2  # when a cut's place is known, it moves only past a very short word
_AFTER_PUNCTUATION = re.compile(r"(?<=[.,;:!?]) |(?<=[\u3001\u3002\uff01\uff0c\uff1f])")
# Thai, Japanese and Chinese put no spaces between words.
_BETWEEN_WORDS = re.compile(r" |(?=[\u0e40-\u0e44\u3040-\u30ff\u4e00-\u9fff])")


@dataclass(frozen=True)
class Subtitle:
    start_s: float
    end_s: float
    text: str


def subtitles_of(piece: Audio, start_s: float, contents: Contents, listener: Listener) -> list[Subtitle]:
    """Subtitles that hold every word of `contents` once, in order. `start_s` is when the piece starts."""
    phrases = _phrases_s(contents.speech_times_s, len(piece) / HEARING_RATE)
    texts = [contents.words]
    if len(phrases) > 1:
        sounds = [piece[round(begin * HEARING_RATE) : round(end * HEARING_RATE)] for begin, end in phrases]
        texts = divided_like(contents.words, [listener.rough_words(sound) for sound in sounds])
    return [
        subtitle
        for (begin, end), text in zip(phrases, texts, strict=True)
        for subtitle in _readable(Subtitle(start_s + begin, start_s + end, text))
    ]


def divided_like(text: str, rough: Sequence[str]) -> list[str]:
    """Split `text` where the parts of `rough`, a rough transcript of the same speech, divide.

    Some may be empty.
    """
    joined = " ".join(rough)
    blocks = SequenceMatcher(None, joined.lower(), text.lower(), autojunk=False).get_matching_blocks()
    anchors = [(0, 0)]
    for in_rough, in_text, size in blocks:
        if size >= _SHORTEST_MATCH_CHARS:
            anchors += [(in_rough, in_text), (in_rough + size, in_text + size)]
    anchors.append((len(joined) + 1, len(text)))
    rough_cuts = list(accumulate(len(part) + 1 for part in rough[:-1]))
    return _cut_near(text, np.interp(rough_cuts, *np.transpose(anchors)).tolist(), _SLIGHT_PULL_CHARS)


def as_srt(subtitles: Iterable[Subtitle]) -> Iterator[str]:
    for number, subtitle in enumerate(subtitles, 1):
        # SRT has no escapes, and players read <...> and {...} as styles.
        text = _wrapped(subtitle.text).translate(str.maketrans("<>{}", "()()"))
        yield f"{number}\n{_span(subtitle).replace('.', ',')}\n{text}\n\n"


def as_vtt(subtitles: Iterable[Subtitle]) -> Iterator[str]:
    yield "WEBVTT\n\n"
    for subtitle in subtitles:
        yield f"{_span(subtitle)}\n{html.escape(_wrapped(subtitle.text), quote=False)}\n\n"


def _phrases_s(speech_times_s: Sequence[float], length_s: float) -> list[tuple[float, float]]:
    """The start and end of each stretch of speech between pauses."""
    times = np.array(speech_times_s)
    stretches = np.split(times, np.flatnonzero(np.diff(times) > _PAUSE_S) + 1)
    return [(max(0, each[0] - _LEAD_S), min(length_s, each[-1] + WINDOW_S + _TRAIL_S)) for each in stretches]


def _readable(phrase: Subtitle) -> list[Subtitle]:
    """A long phrase in several parts, which share its time by their lengths."""
    if not phrase.text:
        return []
    count = math.ceil(len(phrase.text) / _MOST_CHARS)
    wanted = [len(phrase.text) * index / count for index in range(1, count)]
    texts = list(filter(None, _cut_near(phrase.text, wanted, _PUNCTUATION_PULL_CHARS)))
    ends = np.cumsum([0, *map(len, texts)])
    times_s = phrase.start_s + (phrase.end_s - phrase.start_s) * ends / ends[-1]
    return [Subtitle(*span, text) for span, text in zip(pairwise(times_s), texts, strict=True)]


def _cut_near(text: str, positions: Sequence[float], pull_chars: int) -> list[str]:
    """Cut between words, near each position. Punctuation counts as `pull_chars` nearer than it is."""
    pulls = dict.fromkeys((0, len(text), *(match.end() for match in _BETWEEN_WORDS.finditer(text))), 0)
    pulls |= {match.end(): pull_chars for match in _AFTER_PUNCTUATION.finditer(text)}
    cuts = sorted(min(pulls, key=lambda cut: abs(cut - position) - pulls[cut]) for position in positions)
    return [text[start:end].strip() for start, end in pairwise([0, *cuts, len(text)])]


def _wrapped(text: str) -> str:
    """In one line, or two of about the same length."""
    if len(text) <= _LINE_CHARS:
        return text
    return "\n".join(filter(None, _cut_near(text, [len(text) / 2], _SLIGHT_PULL_CHARS)))


def _span(subtitle: Subtitle) -> str:
    return f"{_timestamp(subtitle.start_s)} --> {_timestamp(subtitle.end_s)}"


def _timestamp(time_s: float) -> str:
    seconds, milliseconds = divmod(round(time_s * 1000), 1000)
    minutes, seconds = divmod(seconds, 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours:02}:{minutes:02}:{seconds:02}.{milliseconds:03}"
