"""Whisper's tokens for one language: its prompt, what it may write, and text to tokens and back."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import CompiledTokenizer

from backchat.errors import BackchatError
from backchat.system.network import Floats

_SUPPRESSED_LOGIT = -1e4
# An English-only Whisper gives the same sounds ten times lower odds of no speech. This evens the scales.
_ENGLISH_ONLY_BIAS_NATS = 2.3
_OLDER_CODES = {"nb": "no", "jv": "jw"}  # Whisper's, where they differ from today's


class WhisperTokens:
    def __init__(
        self, tokenizer: CompiledTokenizer, config: Mapping[str, Any], lang: str, captions: bool
    ) -> None:
        """With `captions`, it may write the brackets in which subtitles name sounds."""
        self._tokenizer = tokenizer
        self.end: int = config["eos_token_id"]
        self.no_speech: int = config["no_timestamps_token_id"] - 1
        self._no_speech_bias_nats = 0.0 if config.get("is_multilingual") else _ENGLISH_ONLY_BIAS_NATS
        self.prompt = [
            config["decoder_start_token_id"],
            *_task(config, lang),
            config["no_timestamps_token_id"],
        ]
        self._suppressed = (
            [] if captions else [token for token in config["suppress_tokens"] if token < self.end]
        )

    def text(self, tokens: Sequence[int]) -> str:
        return str(self._tokenizer.decode(list(tokens)))

    def of(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def log_probs(self, logits: Floats) -> Floats:
        """Of each row, over words and the end token. It overwrites `logits`."""
        allowed = logits[:, : self.end + 1]
        allowed[:, self._suppressed] = _SUPPRESSED_LOGIT
        return _log_softmax(allowed)

    def open_sentence(self, first_logits: Floats) -> None:
        """Whisper may start in lower case, and then writes no marks, which the end of a turn goes by."""
        first_logits[self._lower_case] = _SUPPRESSED_LOGIT

    @cached_property
    def _lower_case(self) -> NDArray[np.intp]:
        return np.flatnonzero([self.text([token]).lstrip()[:1].islower() for token in range(self.end)])

    def no_speech_probability(self, logits: Floats) -> float:
        """From the logits after the prompt's first token."""
        first = logits[:1].copy()
        first[0, self.no_speech] += self._no_speech_bias_nats
        return float(np.exp(_log_softmax(first)[0, self.no_speech]))


def _task(config: Mapping[str, Any], lang: str) -> list[int]:
    if not config.get("is_multilingual"):
        if lang != "en":
            raise BackchatError(f"this Whisper knows only English, not {lang!r}")
        return []
    token = config["lang_to_id"].get(f"<|{_OLDER_CODES.get(lang, lang)}|>")
    if token is None:
        raise BackchatError(f"Whisper does not know the language {lang!r}; give a code such as en or de")
    return [token, config["task_to_id"]["transcribe"]]


def _log_softmax(logits: Floats) -> Floats:
    """In place, since a long draft's logits are tens of MB."""
    for row in logits:
        row -= row.max()
        row -= np.log(np.exp(row).sum())
    return logits
