"""Streaming Whisper: a pass costs about the same however long the turn has been.

Frames that have been encoded with enough audio after them are kept, so only the last second or so is
encoded again. The previous pass's tokens are a draft that the decoder checks many at a step.
"""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from os.path import commonprefix
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from backchat.audio.mel import log_mel
from backchat.audio.samples import HOP_SAMPLES, Audio
from backchat.errors import BackchatError, Cancelled
from backchat.hearing.asr.segments import next_cut
from backchat.hearing.asr.transcriber import Transcript
from backchat.models.whisper_model import Floats, Memory, Sound, WhisperModel

_FRAME_SAMPLES = 2 * HOP_SAMPLES
_LOOKAHEAD_FRAMES = 75  # a frame encoded with 1.5 s after it transcribes as well as with the whole turn
_HURRIED_LOOKAHEAD_FRAMES = 25  # enough to finish the word that the last pass cut through
_REFRESH_GROWTH = 1.6  # all is encoded again each time it has grown this much, as early frames lack context
_LONGEST_REFRESH_FRAMES = 500  # a longer one holds up the last pass, and its attention takes over 100 MB
_TAIL_FRAMES = 10  # real silence after the speech, before the stored padding takes over
_SKIPPED_TOKENS = 4  # a better spelling of the same words saves fewer
_SURE_LOG_PROB = -0.9  # on average; what it invents for a noise scores less
_OPEN_TOKENS = 8  # the latest tokens are checked again even in a hurry, though two passes agree
_STEP_TOKENS = 24  # of a draft at a time: a whole request's, while a long turn's would take tens of MB
_FRAMES_PER_TOKEN = 4  # nobody speaks faster in any script, so more tokens than this is a loop
_MAX_TOKENS = 440  # the decoder has 448 positions


class Whisper:
    def __init__(self, folder: Path, name: str, lang: str, threads: int) -> None:
        self.name = f"{name} on CPU"
        self.model = WhisperModel(folder, threads)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        config = self.model.config
        self.end_token: int = config["eos_token_id"]
        self.no_speech_token: int = config["no_timestamps_token_id"] - 1
        self.prompt = [config["decoder_start_token_id"], config["no_timestamps_token_id"]]
        if config.get("is_multilingual"):
            if f"<|{lang}|>" not in config["lang_to_id"]:
                raise BackchatError(
                    f"{name} does not know the language {lang!r}; give a code such as en or de"
                )
            self.prompt[1:1] = [config["lang_to_id"][f"<|{lang}|>"], config["task_to_id"]["transcribe"]]
        elif lang != "en":
            raise BackchatError(f"{name} knows only English")
        self._suppressed = [token for token in config["suppress_tokens"] if token < self.end_token]

    def begin(self, vocabulary: Sequence[str] = ()) -> "WhisperTranscription":
        return WhisperTranscription(self)

    def captioning(self) -> "Whisper":
        """It learned from subtitles, so it names sounds once it is allowed to write brackets."""
        captioner = copy.copy(self)
        captioner._suppressed = []
        return captioner

    def text(self, tokens: list[int]) -> str:
        return str(self._tokenizer.decode(tokens))

    def tokens(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def text_log_probs(self, logits: Floats) -> Floats:
        """Of each row, over words and the end token."""
        allowed = logits[:, : self.end_token + 1]
        allowed[:, self._suppressed] = -1e4
        return _log_softmax(allowed)


@dataclass(frozen=True)
class _Decoded:
    tokens: list[int]
    log_probs: list[float]
    memory: Memory  # of the prompt and the tokens
    settled: int  # how many of the tokens later passes take as they are
    no_speech: float


class WhisperTranscription:
    """Works through an utterance in segments that fit Whisper's window."""

    def __init__(self, whisper: Whisper) -> None:
        self._whisper = whisper
        self._closed: list[_Decoded] = []
        self._start = 0
        self._segment = _Segment(whisper)

    def update(self, audio: Audio, cancelled: Callable[[], bool], hurry: bool = False) -> Transcript:
        while cut := next_cut(audio[self._start :], hurry):
            last = self._segment.update(audio[self._start : self._start + cut], cancelled, False)
            if last.no_speech < 0.8:  # Whisper invents words for a segment of silence
                self._closed.append(
                    _Decoded(last.tokens, last.log_probs, self._whisper.model.no_tokens, 0, 0)
                )
            self._start, self._segment = self._start + cut, _Segment(self._whisper)
        last = self._segment.update(audio[self._start :], cancelled, hurry)
        parts = self._closed if self._closed and last.no_speech >= 0.8 else [*self._closed, last]
        log_probs = [log_prob for part in parts for log_prob in part.log_probs]
        return Transcript(
            self._whisper.text([token for part in parts for token in part.tokens]).strip(),
            confidence=float(np.exp(np.mean(log_probs))) if log_probs else 0.0,
            no_speech=min(part.no_speech for part in parts),
        )

    def log_odds(self, heard: str, instead: str) -> float | None:
        return self._segment.log_odds(heard, instead)


class _Segment:
    """Up to 30 s of audio, and what earlier passes learned of it.

    A hurried pass redoes as little as it can. The others, which run under speech, go further back and check
    every token again, so that nothing guessed from half a word stays.
    """

    def __init__(self, whisper: Whisper) -> None:
        self._whisper = whisper
        self._model = whisper.model
        self._encoded = self._model.no_frames
        self._thorough_frames = self._whole_frames = 0
        self._peak_decades = -np.inf
        self._sound: Sound | None = None
        self._decoded = _Decoded([], [], self._model.no_tokens, 0, 1.0)

    def update(self, audio: Audio, cancelled: Callable[[], bool], hurry: bool) -> _Decoded:
        frames = len(audio) // _FRAME_SAMPLES
        grown = frames >= len(self._encoded)  # a segment that is being closed gives its end to the next
        known = min(frames, len(self._encoded) if hurry else self._thorough_frames)
        if not hurry and _REFRESH_GROWTH * self._whole_frames <= frames <= _LONGEST_REFRESH_FRAMES:
            known, self._whole_frames = 0, frames
        kept = self._encoded[: max(0, known - (_HURRIED_LOOKAHEAD_FRAMES if hurry else _LOOKAHEAD_FRAMES))]
        columns = 2 * (frames + _TAIL_FRAMES - len(kept)) + 3
        mel = log_mel(audio, 2 * len(kept) - 2, columns, self._model.config["num_mel_bins"])
        self._peak_decades = max(self._peak_decades, float(mel.max()))
        self._sound = None  # a long segment's frames are tens of MB, so old copies go before new ones come
        encoded = kept + self._model.encode(mel - self._peak_decades, kept)
        self._encoded = encoded[:frames]
        del kept
        if not hurry:
            self._thorough_frames = frames
        sound = self._model.sound(encoded)
        limit = min(_MAX_TOKENS, 8 + frames // _FRAMES_PER_TOKEN)
        before = self._decoded
        decoded = self._decode(sound, before.settled * hurry, limit, cancelled)
        if grown and _skipped(before, decoded):
            decoded = self._decode(sound, len(before.tokens) - 2, limit, cancelled)
        self._decoded, self._sound = decoded, sound
        return decoded

    def _decode(self, sound: Sound, settled: int, limit: int, cancelled: Callable[[], bool]) -> _Decoded:
        """Greedy decoding. A draft only saves steps: each of its tokens is taken only if it is the best."""
        whisper, before = self._whisper, self._decoded
        tokens, log_probs, draft = (
            before.tokens[:settled],
            before.log_probs[:settled],
            before.tokens[settled:],
        )
        memory = before.memory[: len(whisper.prompt) + settled - 1 if settled else 0]
        no_speech, ended = before.no_speech, False
        while not ended and len(tokens) < limit and not _loops(tokens):
            if cancelled():
                raise Cancelled
            draft = draft[: limit - len(tokens)]
            unseen = (whisper.prompt + tokens)[len(memory) :]
            logits, extended = self._model.decode(unseen + draft[:_STEP_TOKENS], memory, sound)
            if not len(memory):
                no_speech = float(np.exp(_log_softmax(logits[:1])[0, whisper.no_speech_token]))
            for index, row in enumerate(whisper.text_log_probs(logits[len(unseen) - 1 :])):
                best = int(row.argmax())
                if ended := best == whisper.end_token:
                    break
                tokens.append(best)
                log_probs.append(float(row[best]))
                if draft[index : index + 1] != [best]:
                    draft = _realigned(draft[index:], best) or before.tokens[-1:]
                    break
            else:
                draft = draft[_STEP_TOKENS + 1 :]
            memory = extended[: len(whisper.prompt) + len(tokens) - (not ended)]
        keep = len(tokens) - 3 * _loops(tokens)
        agreed = len(commonprefix([before.tokens, tokens]))
        settled = max(0, min(agreed, keep - _OPEN_TOKENS))
        return _Decoded(tokens[:keep], log_probs[:keep], memory, settled, no_speech)

    def log_odds(self, heard: str, instead: str) -> float | None:
        before, found, _ = self._whisper.text(self._decoded.tokens).rpartition(heard)
        if not found or self._sound is None:
            return None
        return self._log_prob(before + instead, self._sound) - self._log_prob(before + heard, self._sound)

    def _log_prob(self, text: str, sound: Sound) -> float:
        prompt, tokens = self._whisper.prompt, self._whisper.tokens(text)[:_MAX_TOKENS]
        known = self._decoded.memory[
            : len(prompt) - 1 + len(commonprefix([tokens[:-1], self._decoded.tokens]))
        ]
        logits, _ = self._model.decode((prompt + tokens[:-1])[len(known) :], known, sound)
        shared = len(tokens) - len(logits)
        fresh = self._whisper.text_log_probs(logits)[np.arange(len(logits)), tokens[shared:]]
        return sum(self._decoded.log_probs[:shared]) + float(fresh.sum())


def _skipped(before: _Decoded, after: _Decoded) -> bool:
    """Given more audio, Whisper sometimes leaves out a whole sentence that it had heard."""
    changes = SequenceMatcher(None, before.tokens[:-2], after.tokens, autojunk=False).get_opcodes()
    return any(
        (end - start) - (new_end - new_start) >= _SKIPPED_TOKENS
        and np.mean(before.log_probs[start:end]) > _SURE_LOG_PROB
        for _, start, end, new_start, new_end in changes
    )


def _realigned(draft: list[int], token: int) -> list[int]:
    """What of a draft may still follow, now that `token` took the place of its first."""
    return draft[draft.index(token) + 1 :] if token in draft[:4] else draft[1:]


def _loops(tokens: list[int]) -> int:
    """The length of a phrase that ends `tokens` four times over, or 0. People do repeat single words."""
    return next((n for n in range(3, len(tokens) // 4 + 1) if tokens[-4 * n : -n] == tokens[-3 * n :]), 0)


def _log_softmax(logits: Floats) -> Floats:
    """In place, since a long draft's logits are tens of MB."""
    for row in logits:
        row -= row.max()
        row -= np.log(np.exp(row).sum())
    return logits
