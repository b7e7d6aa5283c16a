"""Up to 30 s of a growing utterance, and what earlier passes learned of it.

Frames that have been encoded with enough audio after them are kept, so only the last second or so is
encoded again. The previous pass's tokens are a draft that the decoder checks many at a step.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from os.path import commonprefix

import numpy as np

from backchat.audio.mel import log_mel
from backchat.audio.samples import HOP_SAMPLES, Audio
from backchat.errors import Cancelled
from backchat.hearing.asr.whisper_tokens import WhisperTokens
from backchat.language.words import words_of
from backchat.models.whisper_model import Branch, Memory, Sound, WhisperModel
from backchat.system.network import Floats

FRAME_SAMPLES = 2 * HOP_SAMPLES

_LOOKAHEAD_FRAMES = 75  # a frame encoded with 1.5 s after it transcribes as well as with the whole turn
_HURRIED_LOOKAHEAD_FRAMES = 25  # enough to finish the word that the last pass cut through
_REFRESH_GROWTH = 1.6  # all is encoded again each time it has grown this much, as early frames lack context
_LONGEST_REFRESH_FRAMES = 500  # a longer one holds up the last pass, and its attention takes over 100 MB
_TAIL_FRAMES = 10  # real silence after the speech, before the stored padding takes over
_SKIPPED_TOKENS = 4  # a better spelling of the same words saves fewer
_SURE_LOG_PROB = -0.9  # on average; what it invents for a noise scores less
_LOST_START_NATS = 0.2  # a token: a pass that mends the first word is seldom this much less sure
_OPEN_TOKENS = 8  # the latest tokens are checked again even in a hurry, though two passes agree
_STEP_TOKENS = 24  # of a draft at a time: a whole request's, while a long turn's would take tens of MB
_FRAMES_PER_TOKEN = 4  # nobody speaks faster in any script, so more tokens than this is a loop
_MAX_TOKENS = 440  # the decoder has 448 positions
_LEAST_ATTENTION = 0.35  # a spoken word gives the audio over half of it, and an invented one under a third
_LISTENING = 0.55  # at a true end, most of its attention is on the padding
_SENTENCE_FRAMES = 40  # less that is left may be a breath, or the quiet after the last word
_DOUBTED_END_NATS = 3
_TIED_END_NATS = 1  # stricter, since a breath after a pause must not become a word
_SAME_WORD_FRAMES = 3  # nobody says a word twice within 60 ms
_RUNNER_UP_NATS = 7  # no expectation makes up for a token that is less likely than the best by more


@dataclass(frozen=True)
class Choice:
    """One step of the decoder."""

    token: int
    log_prob: float
    runners_up: dict[int, float]  # tokens, with their log-probabilities
    frame: int  # that it listened to most
    attention: float  # the share that it gave to the audio, and not to the padding


@dataclass(frozen=True)
class Decoded:
    choices: list[Choice] = field(default_factory=list)
    settled: int = 0  # how many of the choices a hurried pass takes as they are
    no_speech: float = 1.0

    @property
    def tokens(self) -> list[int]:
        return [choice.token for choice in self.choices]

    @property
    def log_probs(self) -> list[float]:
        return [choice.log_prob for choice in self.choices]

    @property
    def mean_log_prob(self) -> float:
        return float(np.mean(self.log_probs)) if self.choices else -np.inf


class Segment:
    """A hurried pass redoes as little as it can.

    The others, which run under speech, go further back and check every token again, so that nothing guessed
    from half a word stays.
    """

    def __init__(self, model: WhisperModel, tokens: WhisperTokens) -> None:
        self.decoded = Decoded()
        self._model = model
        self._tokens = tokens
        self._encoded = model.no_frames
        self._thorough_frames = 0  # as of the last pass that was not hurried
        self._whole_frames = 0  # as of the last pass that encoded them all
        self._peak_decades = -np.inf
        self._sound: Sound | None = None
        self._memory = model.no_tokens  # of the prompt and the decoded tokens

    def update(self, audio: Audio, cancelled: Callable[[], bool], hurry: bool) -> Decoded:
        # A segment that is being closed shrinks, as it gives its end to the next.
        has_grown = len(audio) // FRAME_SAMPLES >= len(self._encoded)
        self._sound = None  # a long segment's frames are tens of MB, so old copies go before new ones come
        sound = self._encode(audio, hurry)
        before = self.decoded
        decoded, memory = self._decode(sound, before.settled if hurry else 0, cancelled)
        if has_grown and _skipped(before, decoded):
            decoded, memory = self._decode(sound, len(before.choices) - 2, cancelled)
        elif has_grown and self._has_lost_its_start(before, decoded):
            held, held_memory = self._decode(sound, 1, cancelled)
            if held.mean_log_prob > decoded.mean_log_prob:
                decoded, memory = held, held_memory
        self.decoded, self._memory, self._sound = decoded, memory, sound
        return decoded

    def log_probs_of(self, texts: Sequence[list[int]]) -> list[float]:
        """How likely the latest pass's audio is to begin with each of these runs of tokens."""
        assert self._sound
        prompt, decoded = self._tokens.prompt, self.decoded
        texts = [text[:_MAX_TOKENS] for text in texts]
        shared_counts = [len(commonprefix([text[:-1], decoded.tokens])) for text in texts]
        branches = []
        for text, shared in zip(texts, shared_counts, strict=True):
            known = min(len(prompt) + shared - 1, len(self._memory))
            branches.append(Branch(known, (prompt + text[:-1])[known:]))
        logits = self._model.decode_branches(branches, self._memory, self._sound)
        first_row = 0
        for branch in branches:
            if branch.shared < len(prompt):
                self._tokens.open_sentence(logits[first_row])
            first_row += len(branch.tokens)
        rows = iter(self._tokens.log_probs(logits))
        totals = []
        for text, branch in zip(texts, branches, strict=True):
            shared = len(text) - len(branch.tokens)
            fresh = [float(next(rows)[token]) for token in text[shared:]]
            totals.append(sum(decoded.log_probs[:shared]) + sum(fresh))
        return totals

    def frames_of(self, tokens: list[int]) -> list[int]:
        """The frame of the latest pass's audio that each token is most about."""
        assert self._sound
        prompt = self._tokens.prompt
        step = self._model.decode(prompt + tokens[:-1], self._model.no_tokens, self._sound)
        attention = self._model.attention(step, slice(len(prompt) - 1, None), self._sound)
        return _best_path(attention[:, : len(self._encoded)])

    def _encode(self, audio: Audio, hurry: bool) -> Sound:
        frames = len(audio) // FRAME_SAMPLES
        if hurry:
            kept_frames = min(frames, len(self._encoded)) - _HURRIED_LOOKAHEAD_FRAMES
        elif _REFRESH_GROWTH * self._whole_frames <= frames <= _LONGEST_REFRESH_FRAMES:
            kept_frames = 0
        else:
            kept_frames = min(frames, self._thorough_frames) - _LOOKAHEAD_FRAMES
        kept = self._encoded[: max(0, kept_frames)]
        if not hurry:
            self._thorough_frames = frames
        if not hurry and not len(kept):
            self._whole_frames = frames

        columns = 2 * (frames + _TAIL_FRAMES - len(kept)) + 3
        mel = log_mel(audio, 2 * len(kept) - 2, columns, self._model.config["num_mel_bins"])
        self._peak_decades = max(self._peak_decades, float(mel.max()))
        encoded = kept + self._model.encode(mel - self._peak_decades, kept)
        self._encoded = encoded[:frames]
        del kept
        return self._model.sound(encoded)

    def _decode(self, sound: Sound, settled: int, cancelled: Callable[[], bool]) -> tuple[Decoded, Memory]:
        """Greedy decoding. A draft only saves steps: each of its tokens is taken only if it is the best."""
        prompt, before = self._tokens.prompt, self.decoded
        limit = min(_MAX_TOKENS, 8 + (sound.frames - _TAIL_FRAMES) // _FRAMES_PER_TOKEN)
        choices = before.choices[:settled]
        tokens = before.tokens[:settled]
        draft = before.tokens[settled:]
        memory = self._memory[: len(prompt) + settled - 1 if settled else 0]
        no_speech = before.no_speech
        has_ended = False
        while not has_ended and len(tokens) < limit and not _loop_length(tokens):
            if cancelled():
                raise Cancelled
            draft = draft[: limit - len(tokens)]
            unseen = (prompt + tokens)[len(memory) :]
            step = self._model.decode(unseen + draft[:_STEP_TOKENS], memory, sound)
            if not len(memory):
                no_speech = self._tokens.no_speech_probability(step.logits)
            rows = slice(len(unseen) - 1, None)
            if not tokens:
                self._tokens.open_sentence(step.logits[rows][0])
            attention = self._model.attention(step, rows, sound)
            for index, log_probs in enumerate(self._tokens.log_probs(step.logits[rows])):
                choice = _choose(log_probs, attention[index, : len(self._encoded)])
                if choice.token == self._tokens.end and _is_early(
                    choice, self._last_word_frame(choices), len(self._encoded)
                ):
                    log_probs[choice.token] = -np.inf
                    choice = _choose(log_probs, attention[index, : len(self._encoded)])
                if choice.token == self._tokens.end or self._is_invented(choice, choices):
                    has_ended = True
                    break
                choices.append(choice)
                tokens.append(choice.token)
                if draft[index : index + 1] != [choice.token]:
                    draft = _realigned(draft[index:], choice.token) or before.tokens[-1:]
                    break
            else:
                draft = draft[_STEP_TOKENS + 1 :]
            seen = len(tokens) if has_ended else len(tokens) - 1
            memory = step.memory[: len(prompt) + seen]
        keep = len(tokens) - 3 * _loop_length(tokens)
        agreed = len(commonprefix([before.tokens, tokens]))
        return Decoded(choices[:keep], max(0, min(agreed, keep - _OPEN_TOKENS)), no_speech), memory

    def _has_lost_its_start(self, before: Decoded, after: Decoded) -> bool:
        """Greedy decoding cannot recover from a wrong first token, and then gives up on what it had heard."""
        if not after.choices or before.tokens[:1] == after.tokens[:1]:
            return False
        words_before, words_after = (words_of(self._tokens.text(each.tokens)) for each in (before, after))
        is_less_sure = after.mean_log_prob < before.mean_log_prob - _LOST_START_NATS
        return is_less_sure and len(words_after) < len(words_before)

    def _last_word_frame(self, choices: list[Choice]) -> int:
        """A full stop listens to whatever follows it, so marks do not count."""
        words = (each for each in reversed(choices) if words_of(self._tokens.text([each.token])))
        return next((each.frame for each in words), len(self._encoded))

    def _is_invented(self, choice: Choice, earlier: list[Choice]) -> bool:
        """Where it might have ended, Whisper may carry a pattern on instead, such as a count.

        It then listens to the padding, or to a word that it has written already.
        """
        if not earlier or self._tokens.end not in choice.runners_up:
            return False
        if not words_of(self._tokens.text([choice.token])):
            return False
        same_frames = [other.frame for other in earlier if other.token == choice.token]
        is_heard_again = any(abs(frame - choice.frame) <= _SAME_WORD_FRAMES for frame in same_frames)
        return is_heard_again or choice.attention < _LEAST_ATTENTION


def _choose(log_probs: Floats, attention: Floats) -> Choice:
    best = int(log_probs.argmax())
    near = np.flatnonzero(log_probs > log_probs[best] - _RUNNER_UP_NATS)
    runners_up = dict(zip(near.tolist(), log_probs[near].tolist(), strict=True))
    frame = int(attention.argmax()) if len(attention) else 0
    return Choice(best, runners_up.pop(best), runners_up, frame, float(attention.sum()))


def _is_early(end: Choice, last_word_frame: int, frames: int) -> bool:
    """Whisper may give up before a hard sentence, though it is already listening to it."""
    lead_nats = end.log_prob - max(end.runners_up.values(), default=-np.inf)
    if end.attention <= _LISTENING:
        return False
    if end.frame < frames - _SENTENCE_FRAMES:
        return lead_nats < _DOUBTED_END_NATS
    # A short sentence after a long pause leaves few frames too, but they lie far from the last word.
    is_after_a_pause = end.frame > last_word_frame + _SENTENCE_FRAMES
    return is_after_a_pause and lead_nats < _TIED_END_NATS


def _skipped(before: Decoded, after: Decoded) -> bool:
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


def _loop_length(tokens: list[int]) -> int:
    """The length of a phrase that ends `tokens` four times over, or 0. People do repeat single words."""
    return next((n for n in range(3, len(tokens) // 4 + 1) if tokens[-4 * n : -n] == tokens[-3 * n :]), 0)


def _best_path(attention: Floats) -> list[int]:
    """A frame for each token, never before the last token's, with the most attention in all."""
    totals = attention.copy()
    for index in range(1, len(totals)):
        totals[index] += np.maximum.accumulate(totals[index - 1])
    frames = [totals.shape[1] - 1]
    for row in totals[::-1]:
        frames.append(int(row[: frames[-1] + 1].argmax()))
    return frames[:0:-1]
