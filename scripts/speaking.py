"""Speaks the short lines of a corpus, for fitting and for benchmarks.

Each clip is named by its text, so the split in `corpora.py` puts a clip and its text on the same side.
"""

import random
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from backchat.api import load_settings
from backchat.audio.files import write_wav
from backchat.audio.samples import HEARING_RATE
from backchat.models.store import Store
from backchat.voice.open import open_voice
from backchat.voice.shaping import Leveller, render
from scripts.corpora import rows_of

VOICES = ("en_US-john-medium", "en_US-ljspeech-medium", "en_US-kristin-medium")
_SPEECH_RMS = 0.05
_SHORT_LINE = re.compile(r"(?:[\w']+ ){2,8}[\w']+[.?]?")  # three to nine words, which can name a file
_ASKS = re.compile(r"(?:wh|how|is |are |do |does |did |can |could |will |would )", re.IGNORECASE)


def text_of(row: dict[str, Any]) -> str:
    return row.get("question") or row["text"]


def short_rows(corpus: Path) -> list[dict[str, Any]]:
    """In a fixed random order."""
    rows = [row for row in rows_of(corpus) if _SHORT_LINE.fullmatch(text_of(row))]
    random.Random(0).shuffle(rows)
    return rows


def speak(texts: Sequence[str], voice_names: Sequence[str], folder: Path) -> list[Path]:
    """The voices take turns. A text with no closing mark is given one, as it sets the voice's tune."""
    clips = []
    for index, name in enumerate(voice_names[: len(texts)]):
        voice = open_voice(load_settings(None, {}, {"--tts-voice": name}), Store(), threads=1)
        for text in texts[index :: len(voice_names)]:
            mark = "" if text[-1] in ".?" else "?" if _ASKS.match(text) else "."
            clips.append(folder / f"{text}.wav")
            write_wav(
                clips[-1], HEARING_RATE, render(voice, text + mark, Leveller(_SPEECH_RMS), HEARING_RATE)
            )
    return clips
