"""A message's parts, made safe for a model and put in the forms that servers take."""

import base64
import io
import re
import weakref
from collections.abc import Iterable
from typing import TypeGuard

import numpy as np

from backchat.audio.samples import HEARING_RATE, Audio, silence
from backchat.brain.brain import Part, Picture, Speech, Verbatim
from backchat.wire.printable import printable

# Servers read the text of a control token as that token, even in a user's message. Such tokens look like
# <|turn>, </s>, <bos>, [INST] or [|user|]. A space after the opening bracket makes them plain text.
CONTROL_OPENING = re.compile(r"<(?=\S)|\[(?=[/|]|g?[A-Z_]{2})")
# llama.cpp aborts the whole process on a clip of a few samples. This much is five of Gemma's tokens.
_SHORTEST_SPEECH_SAMPLES = HEARING_RATE // 5

_encoded: weakref.WeakKeyDictionary[Speech | Picture, str] = weakref.WeakKeyDictionary()


def plain(text: str) -> str:
    """The text, changed so that no model finds a control token in it and no protocol a control byte."""
    return CONTROL_OPENING.sub(r"\g<0> ", printable(text, " "))


def safe_parts(parts: Iterable[Part]) -> list[Part]:
    """Neighbouring texts are joined first, so that a control token cannot arrive in halves."""
    joined: list[Part] = []
    for part in parts:
        if joined and _is_untrusted(part) and _is_untrusted(last := joined[-1]):
            joined[-1] = last + part
        elif part != "":
            joined.append(part)
    return [plain(part) if _is_untrusted(part) else part for part in joined]


def _is_untrusted(part: Part) -> TypeGuard[str]:
    return isinstance(part, str) and not isinstance(part, Verbatim)


def safe_audio(speech: Speech) -> Audio:
    padding = silence(max(0, _SHORTEST_SPEECH_SAMPLES - len(speech.audio)))
    return np.concatenate([np.nan_to_num(speech.audio), padding])


def as_base64(part: Speech | Picture) -> str:
    """A WAV or PNG file. Each part is encoded once, though every request resends it."""
    if part not in _encoded:
        file = io.BytesIO()
        if isinstance(part, Speech):
            from backchat.audio.files import write_wav

            write_wav(file, HEARING_RATE, safe_audio(part))
        else:
            from PIL import Image

            Image.fromarray(part.rgb).save(file, "PNG", compress_level=1)
        _encoded[part] = base64.b64encode(file.getbuffer()).decode()
    return _encoded[part]
