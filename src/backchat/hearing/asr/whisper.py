"""Streaming Whisper: a pass costs about the same however long the turn has been."""

import copy
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from backchat.audio.samples import HOP_SAMPLES, Audio, silence, window_rms
from backchat.hearing.asr.expected_words import ExpectedWords
from backchat.hearing.asr.segments import next_cut
from backchat.hearing.asr.transcriber import Transcript
from backchat.hearing.asr.whisper_segment import FRAME_SAMPLES, Decoded, Segment
from backchat.hearing.asr.whisper_tokens import WhisperTokens
from backchat.models.whisper_model import WhisperModel

_SILENT_SEGMENT = 0.8  # its probability of no speech; Whisper invents words for such a segment
_WORD_LEAD_HOPS = 40  # a word begins at most this long before the frame that its first token listens to
_GAP_HOPS = 3  # a stop consonant's closure is about as short as a gap between words gets


class Whisper:
    def __init__(self, folder: Path, name: str, lang: str, threads: int) -> None:
        self.name = f"{name} on CPU"
        self._model = WhisperModel(folder, threads)
        self.is_multilingual = bool(self._model.config.get("is_multilingual"))
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        self._lang = lang
        self._tokens = WhisperTokens(self._tokenizer, self._model.config, lang, captions=False)
        self._expected = ExpectedWords((), self._tokens)  # the latest, as a vocabulary seldom changes

    def begin(self, vocabulary: Sequence[str] = ()) -> "WhisperTranscription":
        expected = self._expected
        if expected.vocabulary != tuple(vocabulary):
            expected = self._expected = ExpectedWords(vocabulary, self._tokens)
        return WhisperTranscription(self._model, self._tokens, expected)

    def in_language(self, code: str) -> "Whisper":
        return self._with_tokens(code, captions=False)

    def captioning(self) -> "Whisper":
        """It learned from subtitles, so it names sounds once it is allowed to write brackets."""
        return self._with_tokens(self._lang, captions=True)

    def _with_tokens(self, lang: str, captions: bool) -> "Whisper":
        other = copy.copy(self)
        other._lang = lang
        other._tokens = WhisperTokens(self._tokenizer, self._model.config, lang, captions)
        other._expected = ExpectedWords((), other._tokens)
        return other


class WhisperTranscription:
    """Works through an utterance in segments that fit Whisper's window."""

    def __init__(self, model: WhisperModel, tokens: WhisperTokens, expected: ExpectedWords) -> None:
        self._model = model
        self._tokens = tokens
        self._expected = expected
        self._closed: list[Decoded] = []
        self._segment = Segment(model, tokens)
        self._segment_start = 0
        self._segment_audio = silence(0)
        self._segment_tokens: list[int] = []  # those of the latest transcript, which they end
        self._text = ""

    def update(self, audio: Audio, cancelled: Callable[[], bool], hurry: bool = False) -> Transcript:
        self._segment_tokens = []
        while cut := next_cut(audio[self._segment_start :], hurry):
            closed = self._segment.update(audio[self._segment_start :][:cut], cancelled, hurry=False)
            if closed.no_speech < _SILENT_SEGMENT:
                self._closed.append(closed)
            self._segment_start += cut
            self._segment = Segment(self._model, self._tokens)
        self._segment_audio = audio[self._segment_start :]
        latest = self._segment.update(self._segment_audio, cancelled, hurry)

        parts = self._closed
        rivals: list[list[int]] = []
        if not self._closed:
            parts = [latest]
            self._segment_tokens, rivals = self._expected.weigh(self._segment)
        elif latest.no_speech < _SILENT_SEGMENT:
            parts = [*self._closed, latest]
            self._segment_tokens = latest.tokens
        earlier = [token for closed in self._closed for token in closed.tokens]
        self._text = self._tokens.text(earlier + self._segment_tokens).strip()
        log_probs = [log_prob for part in parts for log_prob in part.log_probs]
        return Transcript(
            self._text,
            confidence=float(np.exp(np.mean(log_probs))) if log_probs else 0.0,
            no_speech=min(part.no_speech for part in parts),
            rivals=tuple(self._tokens.text(rival).strip() for rival in rivals),
            last_log_prob=log_probs[-1] if log_probs else None,
        )

    def log_odds(self, heard: str, instead: Sequence[str]) -> float | None:
        before, found, _ = self._tokens.text(self._segment_tokens).rpartition(heard)
        if not found:
            return None
        texts = [self._tokens.of(before + words) for words in (heard, *instead)]
        heard_log_prob, *others = self._segment.log_probs_of(texts)
        return float(np.logaddexp.reduce(others)) - heard_log_prob

    def log_probs(self, openings: Sequence[str]) -> list[float] | None:
        if self._segment_start:
            return None
        return self._segment.log_probs_of([self._tokens.of(f" {opening}") for opening in openings])

    def start_of(self, character: int) -> int | None:
        tokens, rest = self._segment_tokens, self._text[character:]
        counts = reversed(range(len(tokens)))
        index = next((i for i in counts if self._tokens.text(tokens[i:]).strip().endswith(rest)), None)
        if index is None:
            return None
        hops = [frame * FRAME_SAMPLES // HOP_SAMPLES for frame in self._segment.frames_of(tokens)]
        # Attention finds the word but not its edge, which is the quietest moment since the word before.
        earliest = max(hops[index] - _WORD_LEAD_HOPS, hops[index - 1] if index else 0)
        levels = window_rms(self._segment_audio, HOP_SAMPLES)[earliest : hops[index]]
        if len(levels) >= _GAP_HOPS:
            earliest += int(np.convolve(levels, np.ones(_GAP_HOPS), "valid").argmin()) + _GAP_HOPS // 2
        return self._segment_start + earliest * HOP_SAMPLES
