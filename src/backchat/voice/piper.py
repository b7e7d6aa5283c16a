"""Piper, streamed: its encoder plans a clause as latent frames, and its vocoder renders a few at a time.

A clause can start before its end is known. Its first words are planned with the next as lookahead, so they
do not sound final; the plan of the whole clause is then spliced in at that word boundary, before the vocoder.
"""

import copy
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from piper import PiperConfig, PiperVoice

from backchat.audio.samples import Audio
from backchat.system.onnx_session import open_session
from backchat.voice.voice import Chunk

Latent = NDArray[np.float32]  # (1, channels, frames)

_CONTEXT_FRAMES = 10  # the vocoder's reach: with this much on each side a chunk matches the whole
_FIRST_FRAMES = 20  # 230 ms: the lead-in, and sound enough to cover the next chunk's making
_MOST_FRAMES = 64  # a longer step would hold up another caller or a cut
_SPLICE_FRAMES = 3  # held back before a splice, so that they are rendered with what really follows
_SHORTEST_OPENING_FRAMES = 22  # any less would run out before the rest of the clause is planned


@dataclass(frozen=True)
class Plan:
    phonemes: list[str]
    starts: list[int]  # the frame at which each phoneme begins
    latent: Latent
    conditioning: dict[str, Latent]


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
        self._others = {name: self}
        self._speaker_id = 0
        # Its conversion did what helps; going over its thousands of nodes again adds 0.3 s to every start.
        self._encoder = open_session(folder / "encoder.onnx", threads, keep_memory=True, optimise=False)
        self._decoder = open_session(folder / "decoder.onnx", threads, keep_memory=True)
        self._text_rules = PiperVoice(self._encoder, self.config)

    def begin(self, speed: float = 1.0) -> "PiperSynthesis":
        return PiperSynthesis(self, speed)

    def find(self, speaker: str) -> "Piper | None":
        ids = {str(id_): id_ for id_ in range(self.config.num_speakers)} | dict(self.config.speaker_id_map)
        if speaker in ids:
            other = copy.copy(self)
            other._speaker_id = ids[speaker]
            return other
        if speaker not in self._others and (folder := self._find_voice(speaker)):
            self._others[speaker] = Piper(folder, speaker, self._threads)
            self._others[speaker]._others, self._others[speaker]._find_voice = self._others, self._find_voice
        return self._others.get(speaker)

    def plan(self, text: str, speed: float = 1.0) -> Plan:
        config = self.config
        # Double brackets would make Piper read what follows as phonemes.
        sentences = self._text_rules.phonemize(text.replace("[", " "))
        phonemes = [p for sentence in sentences for p in (" ", *sentence) if p in config.phoneme_id_map][1:]
        ids = self._text_rules.phonemes_to_ids(phonemes)
        feed = {
            "input": np.array([ids], np.int64),
            "input_lengths": np.array([len(ids)], np.int64),
            "scales": np.array(
                [config.noise_scale, config.length_scale / speed, config.noise_w_scale], np.float32
            ),
        }
        if config.num_speakers > 1:
            feed["sid"] = np.array([self._speaker_id], np.int64)
        latent, *speaker, durations = self._encoder.run(None, feed)
        # The ids are a start mark, then each phoneme after a blank.
        starts = np.cumsum(durations.ravel()).astype(int)[1::2][: len(phonemes)].tolist()
        return Plan(phonemes[: len(starts)], starts, latent, {"speaker": speaker[0]} if speaker else {})

    def render(self, latent: Latent, conditioning: dict[str, Latent], start: int, end: int) -> Audio:
        first = max(0, start - _CONTEXT_FRAMES)
        window = latent[:, :, first : end + _CONTEXT_FRAMES]
        feed = {name: tensor[:, :, None] for name, tensor in ({"latent": window} | conditioning).items()}
        audio: Audio = self._decoder.run(None, feed)[0].ravel()
        frame_samples = len(audio) // window.shape[2]
        return audio[(start - first) * frame_samples : (end - first) * frame_samples]


class PiperSynthesis:
    def __init__(self, piper: Piper, speed: float) -> None:
        self._speed = speed
        self._piper = piper
        self._fixed: Plan | None = None  # the clause up to the last splice
        self._rendered_frames = 0

    def say(self, text: str, whole: bool, least_s: float = 0.0) -> Iterator[Chunk]:
        plan = self._piper.plan(text, self._speed)
        if self._fixed:
            plan = _spliced(self._fixed, plan)
        end = plan.latent.shape[2]
        if not whole:
            spaces = [index for index, phoneme in enumerate(plan.phonemes) if phoneme == " "]
            if not spaces or plan.starts[spaces[-1]] - self._rendered_frames < _SHORTEST_OPENING_FRAMES:
                return
            count, end = spaces[-1], plan.starts[spaces[-1]]
            self._fixed = Plan(plan.phonemes[:count], plan.starts[:count], plan.latent[:, :, :end], {})
            end -= _SPLICE_FRAMES
        while (start := self._rendered_frames) < end:
            stop = min(end, start + min(_MOST_FRAMES, max(_FIRST_FRAMES, start)))
            audio = self._piper.render(plan.latent, plan.conditioning, start, stop)
            self._rendered_frames = stop
            frame_s = len(audio) / (stop - start) / self._piper.rate
            timed = zip(plan.phonemes, plan.starts, strict=True)
            yield Chunk(audio, tuple((p, (at - start) * frame_s) for p, at in timed if start <= at < stop))


def _spliced(fixed: Plan, plan: Plan) -> Plan:
    """`fixed`, then `plan` from the same place in the text, though stress and linking may have changed."""
    matcher = SequenceMatcher(None, fixed.phonemes, plan.phonemes[: len(fixed.phonemes) + 4], autojunk=False)
    blocks = matcher.get_matching_blocks()[:-1]
    index = len(fixed.phonemes) + (blocks[-1].b - blocks[-1].a if blocks else 0)
    frame = plan.starts[index] if index < len(plan.starts) else plan.latent.shape[2]
    shift = fixed.latent.shape[2] - frame
    return Plan(
        fixed.phonemes + plan.phonemes[index:],
        fixed.starts + [start + shift for start in plan.starts[index:]],
        np.concatenate([fixed.latent, plan.latent[:, :, frame:]], axis=2),
        plan.conditioning,
    )
