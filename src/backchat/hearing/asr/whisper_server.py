"""Transcription by a resident whisper.cpp server."""

import copy
import io
import math
import re
import weakref
from collections.abc import Sequence
from statistics import fmean
from typing import Any

import httpx
import numpy as np

from backchat.audio.files import write_wav
from backchat.audio.samples import HEARING_RATE, Audio
from backchat.errors import BackchatError
from backchat.hearing.asr.passes import WholePasses, joined
from backchat.hearing.asr.transcriber import Transcript
from backchat.wire.hosts import excerpt
from backchat.wire.http import MISSHAPEN, http_url, not_answering
from backchat.wire.route import route_to

_TIMEOUT = httpx.Timeout(30, connect=3)  # slower than this, it cannot keep up with a 28 s piece
_SHORTEST_SAMPLES = HEARING_RATE * 11 // 10  # some versions return nothing for a second or less
_NOT_WORDS = re.compile(r"\[[^\]]*\]|\([^)]*\)|\*[^*]*\*|[♪♫]")  # [BLANK_AUDIO], (door slams)
_FORM = {
    "response_format": "verbose_json",  # the only one with probabilities
    "no_language_probabilities": "true",  # they cost a second run of the encoder
    "no_timestamps": "false",  # without them it hears "you" in silence, and is sure that someone spoke
    "temperature": "0",
    "temperature_inc": "0",  # or it decodes noise again at five more temperatures
    "translate": "false",
}


class WhisperServer:
    def __init__(self, url: str, lang: str) -> None:
        if not (parsed := http_url(url)):
            raise BackchatError("--asr-url must look like http://HOST:PORT or http://HOST:PORT/inference")
        self._url = parsed.copy_with(path=parsed.path.rstrip("/") or "/inference")
        self._shown = str(self._url.copy_with(userinfo=b"", query=None))
        self._lang = lang
        self.name = f"whisper.cpp at {self._shown}"
        self.is_multilingual = True
        self._client = httpx.Client(timeout=_TIMEOUT, **route_to(parsed).http_options)
        weakref.finalize(self, self._client.close)
        self._owner: WhisperServer | None = None  # of a shared client, which closes when its owner goes

    def begin(self, vocabulary: Sequence[str] = ()) -> WholePasses:
        return WholePasses(self._transcribe)

    def in_language(self, code: str) -> "WhisperServer":
        other = copy.copy(self)
        other._lang = code
        other._owner = self
        return other

    def _transcribe(self, audio: Audio) -> Transcript:
        wav = io.BytesIO()
        write_wav(wav, HEARING_RATE, np.pad(audio, (0, max(0, _SHORTEST_SAMPLES - len(audio)))))
        try:
            response = self._client.post(
                self._url,
                data=_FORM | {"language": self._lang},
                files={"file": ("speech.wav", wav.getvalue(), "audio/wav")},
            )
        except httpx.HTTPError as error:
            raise BackchatError(f"--asr-url: {self._shown} {not_answering(error)}") from None
        try:
            return self._read(response.raise_for_status().json())
        except (httpx.HTTPStatusError, *MISSHAPEN):
            said = f"HTTP {response.status_code}: {excerpt(response.text)}"
            raise BackchatError(f"--asr-url: {self._shown} sent no transcript ({said})") from None

    def _read(self, answer: dict[str, Any]) -> Transcript:
        if self._lang != "en" and answer.get("language") == "english":
            raise BackchatError(f"--asr-url: {self._shown} has a model that knows only English")
        segments = answer.get("segments", [])
        heard = Transcript(
            # Its segments end in line breaks, which may fall inside a word.
            _NOT_WORDS.sub("", answer["text"].replace("\n", "")),
            confidence=math.exp(fmean([segment.get("avg_logprob") or 0 for segment in segments] or [0])),
            no_speech=min((float(segment.get("no_speech_prob") or 0) for segment in segments), default=0.0),
        )
        return joined([heard])
