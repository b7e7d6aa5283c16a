"""Piper, streamed: its encoder plans a clause as latent frames, and its vocoder renders a few at a time.

A clause can start to sound before its end is known. Its first words are planned with a stand-in word after
them, so that they do not sound like the end of a sentence. As more words arrive the clause is planned again,
and the new plan is spliced onto the frames that are already fixed.
"""

import copy
import json
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from piper_tts import PiperConfig, PiperVoice
from piper_tts.config import PhonemeType

from backchat.audio.samples import Audio
from backchat.errors import BackchatError
from backchat.system.onnx_session import open_session
from backchat.voice.voice import Chunk

Latent = NDArray[np.float32]  # (1, channels, frames)

_FRAME_SAMPLES = 256  # in every published voice
# With this much context on each side, the vocoder renders a chunk exactly as it would within the whole.
_CONTEXT_FRAMES = 10
_FIRST_FRAMES = 10  # 115 ms of sound, several times what the next chunk takes to make
_MOST_FRAMES = 64  # a longer step would delay another conversation, or a cancellation
_SPLICE_FRAMES = 3  # held back before a splice, so that they are rendered with what really follows

# An unfinished word of five letters is enough to say its first syllable. In English, the rest of the word
# then changes that syllable about 3 times in 1,000. With four letters it is up to 11 times, and with three,
# 24.
_TELLING_WORD = re.compile(r"[A-Za-z]{5}$")
_STAND_IN_WORD = " 20."  # for a next word that is not known yet; espeak reads it in any language
_VOWELS = (
    "aeiouy\u00e6\u00f8\u0153\u0250\u0251\u0252\u0254\u0259\u025a\u025b\u025c\u026a\u028a\u028c\u02d0\u1d7b"
)
_FIRST_SYLLABLE = re.compile(rf"[^ {_VOWELS}]*[{_VOWELS}]+(?=[^ {_VOWELS}])")

# The extras of piper-tts that hold other ways to turn text into phonemes.
_EXTRAS = {"pinyin": "zh", "japanese": "ja", "thai": "th"}


@dataclass(frozen=True)
class ClausePlan:
    phonemes: list[str]
    starts: list[int]  # the frame at which each phoneme begins
    latent: Latent
    conditioning: dict[str, Latent]

    @property
    def frames(self) -> int:
        return int(self.latent.shape[2])

    def before(self, phoneme: int) -> "ClausePlan":
        """Its beginning, up to the phoneme with this index."""
        latent = self.latent[:, :, : self.starts[phoneme]]
        return ClausePlan(self.phonemes[:phoneme], self.starts[:phoneme], latent, self.conditioning)


class Piper:
    fillers: tuple[str, ...] = ()

    def __init__(
        self, folder: Path, name: str, threads: int, find_voice: Callable[[str], Path | None] = lambda _: None
    ) -> None:
        self.config = PiperConfig.from_dict(json.loads((folder / "voice.json").read_text(encoding="utf-8")))
        self.name = f"Piper {name} on CPU"
        self.rate = self.config.sample_rate
        self._threads = threads
        self._find_voice = find_voice
        self._loaded = {name: self}  # shared by every voice that was found from this one
        self._speaker_id = 0
        # The encoder was optimised at conversion. Doing that again would take 0.3 s.
        self._encoder = open_session(folder / "encoder.onnx", threads, keep_memory=True, optimise=False)
        self._decoder = open_session(folder / "decoder.onnx", threads, keep_memory=True)
        self._phonemizer = PiperVoice(self._encoder, self.config)

    def begin(self, speed: float = 1.0) -> "PiperSynthesis":
        return PiperSynthesis(self, speed)

    def find(self, name: str) -> "Piper | None":
        numbers = {str(number): number for number in range(self.config.num_speakers)}
        speaker_ids = numbers | dict(self.config.speaker_id_map)
        if name in speaker_ids:
            speaker = copy.copy(self)
            speaker._speaker_id = speaker_ids[name]
            return speaker
        if name not in self._loaded and (folder := self._find_voice(name)):
            voice = Piper(folder, name, self._threads, self._find_voice)
            voice._loaded = self._loaded
            self._loaded[name] = voice
        return self._loaded.get(name)

    def plan(self, text: str, speed: float = 1.0) -> ClausePlan:
        config = self.config
        phonemes = self.phonemes(text)
        ids = self._phonemizer.phonemes_to_ids(phonemes)
        scales = [config.noise_scale, config.length_scale * _stretch(speed), config.noise_w_scale]
        feed = {
            "input": np.array([ids], np.int64),
            "input_lengths": np.array([len(ids)], np.int64),
            "scales": np.array(scales, np.float32),
        }
        if config.num_speakers > 1:
            feed["sid"] = np.array([self._speaker_id], np.int64)
        latent, *speaker, durations = self._encoder.run(None, feed)
        # The ids are a start mark, then each phoneme after a blank.
        starts = np.cumsum(durations.ravel()).astype(int)[1::2][: len(phonemes)].tolist()
        return ClausePlan(phonemes[: len(starts)], starts, latent, {"speaker": speaker[0]} if speaker else {})

    def render(self, plan: ClausePlan, start: int, end: int) -> Audio:
        """The sound of the frames from `start` to `end`."""
        first = max(0, start - _CONTEXT_FRAMES)
        window = plan.latent[:, :, first : end + _CONTEXT_FRAMES]
        feed = {name: tensor[:, :, None] for name, tensor in ({"latent": window} | plan.conditioning).items()}
        audio: Audio = self._decoder.run(None, feed)[0].ravel()
        frame_samples = len(audio) // window.shape[2]
        return audio[(start - first) * frame_samples : (end - first) * frame_samples]

    def phonemes(self, text: str) -> list[str]:
        known = self.config.phoneme_id_map
        if self.config.phoneme_type == PhonemeType.TEXT:  # it reads letters, and may know no capitals
            text = "".join(letter if letter in known else letter.lower() for letter in text)
        try:
            # Double brackets would make Piper read what follows as phonemes.
            sentences = self._phonemizer.phonemize(text.replace("[", " "))
        except ImportError as error:
            extra = _EXTRAS.get(self.config.phoneme_type.value)
            package = f"piper-tts[{extra}]" if extra else error.name
            raise BackchatError(f"{self.name} needs more: pip install '{package}'") from None
        phonemes = [phoneme for sentence in sentences for phoneme in (*sentence, " ")][:-1]
        return [phoneme for phoneme in phonemes if phoneme in known]


class PiperSynthesis:
    def __init__(self, piper: Piper, speed: float) -> None:
        self._piper = piper
        self._speed = speed
        self._fixed: ClausePlan | None = None  # the clause up to the last splice
        self._last: tuple[str, ClausePlan] | None = None  # a text and its plan
        self._rendered_frames = 0

    def say(self, text: str, whole: bool, least_s: float = 0.0) -> Iterator[Chunk]:
        if whole:
            plan = self._plan(text)
            yield from self._render(plan, plan.frames)
        # Only espeak's phonemes show where words end.
        elif self._piper.config.phoneme_type == PhonemeType.ESPEAK:
            yield from self._open(text, least_s)

    def _open(self, text: str, least_s: float) -> Iterator[Chunk]:
        started = time.monotonic()
        if not (sentence := _as_sentence(text)):
            return
        plan = self._plan(sentence)
        # The sound must last until the next plan is ready. That plan will take longer than this one did, and
        # may find the engine busy.
        needed_s = least_s + time.monotonic() - started
        needed_frames = needed_s * self._piper.rate / _FRAME_SAMPLES + _SPLICE_FRAMES
        fixed_phonemes = len(self._fixed.phonemes) if self._fixed else 0
        phonemes = plan.phonemes
        if sentence.endswith(_STAND_IN_WORD):
            phonemes = self._without_stand_in(phonemes)
        splices = [splice for splice in _splices(text, phonemes) if splice > fixed_phonemes]
        if not splices:
            return
        unsounded = max(self._rendered_frames, plan.starts[0])
        enough = [splice for splice in splices if plan.starts[splice] - unsounded >= needed_frames]
        if not (enough or self._fixed):
            return
        self._fixed = plan.before(enough[0] if enough else splices[-1])
        yield from self._render(plan, self._fixed.frames - _SPLICE_FRAMES)

    def _without_stand_in(self, phonemes: list[str]) -> list[str]:
        """The phonemes up to and including the space before the stand-in, which may be several words long."""
        stand_in_words = self._piper.phonemes(_STAND_IN_WORD).count(" ") + 1
        spaces = _spaces(phonemes)
        return phonemes[: spaces[-stand_in_words] + 1] if len(spaces) >= stand_in_words else []

    def _plan(self, text: str) -> ClausePlan:
        if not self._last or self._last[0] != text:
            plan = self._piper.plan(text, self._speed)
            self._last = text, _spliced(self._fixed, plan) if self._fixed else plan
        return self._last[1]

    def _render(self, plan: ClausePlan, end: int) -> Iterator[Chunk]:
        """Render up to frame `end`, in chunks that double in length.

        A short first chunk sounds soon, and long later ones waste less work on context.
        """
        lead_in_frames = plan.starts[0] if plan.starts else 0
        while (start := self._rendered_frames) < end:
            frames = min(_MOST_FRAMES, max(lead_in_frames + _FIRST_FRAMES, start))
            stop = min(end, start + frames)
            audio = self._piper.render(plan, start, stop)
            self._rendered_frames = stop
            frame_s = len(audio) / (stop - start) / self._piper.rate
            timed = zip(plan.phonemes, plan.starts, strict=True)
            yield Chunk(audio, tuple((p, (at - start) * frame_s) for p, at in timed if start <= at < stop))


def _stretch(speed: float) -> float:
    """Piper's duration scale for this speed.

    Durations are rounded up to frames, so a fifth does not scale.
    """
    return (1 / speed - 0.2) / 0.8


def _as_sentence(opening: str) -> str:
    """The text to plan for an opening, or "" if none of it is settled.

    It is given a closing mark, because Piper's rhythm is erratic without one.
    """
    if opening.endswith(" ") or _TELLING_WORD.search(opening):
        return opening.rstrip() + _STAND_IN_WORD
    if opening[-1].isalpha():
        return f"{opening}." if " " in opening else ""
    return opening


def _spaces(phonemes: list[str]) -> list[int]:
    return [index for index, phoneme in enumerate(phonemes) if phoneme == " "]


def _splices(text: str, phonemes: list[str]) -> list[int]:
    """The indices of the phonemes at which the next plan could take over from this one, the safest first."""
    if not (text[-1].isalpha() or text.endswith(" ")):  # it ends in punctuation, so every word is whole
        return [len(phonemes) - 1]
    spaces = _spaces(phonemes)
    if not (spaces and _TELLING_WORD.search(text)):
        # A final vowel is coloured by the stand-in's first sound, so it is left for the next plan.
        return [space - (phonemes[space - 1] in _VOWELS) for space in spaces[-1:]]
    whole_words = spaces[-2:-1]  # the last space is the stand-in's
    last_word = whole_words[0] + 1 if whole_words else 0
    syllable = _FIRST_SYLLABLE.match("".join(phonemes), last_word)
    return [*whole_words, syllable.end()] if syllable else whole_words


def _spliced(fixed: ClausePlan, plan: ClausePlan) -> ClausePlan:
    """`fixed`, followed by the rest of `plan`.

    The place to join is found by matching phonemes, since stress and linking may differ between the two
    plans.
    """
    matcher = SequenceMatcher(None, fixed.phonemes, plan.phonemes[: len(fixed.phonemes) + 4], autojunk=False)
    blocks = matcher.get_matching_blocks()[:-1]
    drift = blocks[-1].b - blocks[-1].a if blocks else 0
    index = len(fixed.phonemes) + drift
    frame = plan.starts[index] if index < len(plan.starts) else plan.frames
    shift = fixed.frames - frame
    return ClausePlan(
        fixed.phonemes + plan.phonemes[index:],
        fixed.starts + [start + shift for start in plan.starts[index:]],
        np.concatenate([fixed.latent, plan.latent[:, :, frame:]], axis=2),
        plan.conditioning,
    )
