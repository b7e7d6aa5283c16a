"""Fits the network that tells a talker from the echo, and writes the weights that ship.

Run: python -m scripts.fit_double_talk --talkers CLIP... --noises CLIP...

Each scene is a made-up room, loudspeaker and conversation. The replies are Backchat's voices and some of the
talkers. The shipped weights heard the Picovoice benchmarks' recordings (Apache-2.0), the AMI Meeting
Corpus (CC BY 4.0) and two noises: a café by stephan (public domain) and a street by gezortenplotz (CC BY).
They heard no measured room.
"""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from multiprocessing import Pool
from pathlib import Path

import numpy as np

from backchat.api import load_settings
from backchat.audio.filters import HighPass
from backchat.audio.room import Room
from backchat.audio.samples import HEARING_RATE, HOP_SAMPLES, Audio, from_db, silence, window_rms
from backchat.conversation.caller import read_turn
from backchat.hearing.echo.double_talk import WEIGHTS_PATH, EchoWatch
from backchat.models.store import Store
from backchat.voice.open import open_voice
from backchat.voice.shaping import Leveller, render
from benchmarks.hearing import at_level
from scripts.fitting import Weights, fit_network, save_weights

VOICES = (None, "en_US-john-medium", "en_US-ljspeech-medium")
REPLIES = (
    "Okay.", "Sure, here it is.", "Five minutes, starting now.", "Which one do you mean?",
    "The Nile is the longest river in Africa.", "Shakespeare wrote it, in about sixteen hundred.",
    "No, a whale is a mammal, and it breathes air.", "It's seven fifteen on Tuesday.",
    "Simmer the sauce for half an hour, then stir in some fresh basil and a pinch of salt.",
    "Bees make honey from nectar, which they carry home and fan with their wings until it thickens.",
    "Thanks for asking. I have no way to check that, but your neighbour might know.",
)  # fmt: skip
SCENES = 2200
LEAD_S = 1  # of the room alone
LONG_SCENES = 0.15  # the others last only as long as the filter takes to learn
CUT_REPLIES = 0.5
ABOVE_REST = 1.0  # a talker counts where as loud as all else that is left
TALK_TAIL_HOPS = 25  # after a talker, either verdict will do for this long
ECHO_WEIGHT = 4  # echo that passes for a talker stops the reply, and a missed hop only delays that


@dataclass(frozen=True)
class Sources:
    voices: Sequence[Sequence[Audio]]  # the replies, in each voice
    talkers: Sequence[Audio]
    noises: Sequence[Audio]


@dataclass(frozen=True)
class Scene:
    played: Audio
    talker: Audio
    mic: Audio


def made_up_response(random: np.random.Generator) -> Audio:
    """The direct sound and a decay that is shorter at high frequencies, through an uneven loudspeaker."""
    rt60_s = random.uniform(0.12, 0.95)
    times_s = np.arange(round(rt60_s * HEARING_RATE)) / HEARING_RATE
    noise = random.standard_normal(len(times_s))
    low = np.convolve(noise, np.ones(6) / 6, "same")
    response = low * 1e-3 ** (times_s / rt60_s) + (noise - low) * 1e-3 ** (times_s / (0.6 * rt60_s))
    response *= from_db(random.uniform(-12, 10)) / np.linalg.norm(response)
    response[0] = 1
    spectrum = np.fft.rfft(np.pad(response, 64))
    knots_db = random.normal(0, random.uniform(0, 7), 24)
    uneven_db = np.interp(np.linspace(0, 1, len(spectrum)) ** 0.5, np.linspace(0, 1, 24), knots_db)
    return np.fft.irfft(spectrum * 10 ** (uneven_db / 20)).astype(np.float32)


def echo_of(played: Audio, random: np.random.Generator) -> Audio:
    drive = random.choice([0.1, 1.2, 1.2, 4])
    sound = np.tanh(drive * played) / drive
    if random.random() < 0.5:
        sound = HighPass(random.uniform(150, 700), HEARING_RATE).process(sound.astype(np.float32))
    if random.random() < 0.2:  # the two devices' clocks differ
        moments = np.arange(len(sound))
        sound = np.interp(moments * (1 + random.normal(0, 5e-5)), moments, sound)
    delay = silence(round(min(0.3, 0.005 + random.exponential(0.07)) * HEARING_RATE))
    gain_db = random.choice([-200, random.uniform(-40, 12), random.uniform(-15, 6)], p=[0.15, 0.45, 0.4])

    def through_a_room(gain_db: float) -> Audio:
        response = np.concatenate([delay, made_up_response(random)])
        return Room(HEARING_RATE, gain_db, response, saturate=False).process(sound.astype(np.float32))

    echo = through_a_room(gain_db)
    change, moment = random.random(), random.integers(len(echo))
    if change < 0.1:  # the volume is turned
        echo[moment:] *= from_db(random.uniform(-10, 10))
    elif change < 0.25:  # the loudspeaker or somebody near it moves
        share = random.uniform(0.1, 1)
        echo[moment:] += share * (through_a_room(gain_db) - echo)[moment:]
    return echo


def from_its_onset(clip: Audio) -> Audio:
    levels = window_rms(clip, HOP_SAMPLES)
    return clip[(levels > levels.max() / 10).argmax() * HOP_SAMPLES :]


def made_up_scene(sources: Sources, seed: int) -> Scene:
    random = np.random.default_rng(seed)
    length = (LEAD_S + (9 if random.random() < LONG_SCENES else 3)) * HEARING_RATE

    def one_of(clips: Sequence[Audio]) -> Audio:
        return clips[random.integers(len(clips))]

    def lay(track: Audio, clip: Audio, start_s: float) -> float:
        """Returns when it ends."""
        place = track[round(start_s * HEARING_RATE) :][: len(clip)]
        place += clip[: len(place)]
        return start_s + len(clip) / HEARING_RATE

    played, talker = silence(length), silence(length)
    replies = sources.voices[random.integers(len(VOICES))] if random.random() < 0.75 else sources.talkers
    talkers = replies if random.random() < 0.3 else sources.talkers  # a talker may sound just like the reply
    reply_gain, at_s = from_db(random.uniform(-8, 5)), LEAD_S
    while at_s * HEARING_RATE < length:
        reply = one_of(replies) * reply_gain
        if random.random() < CUT_REPLIES:
            reply = reply[: round(random.uniform(0.03, 0.8) * HEARING_RATE)]
        at_s = lay(played, reply, at_s) + random.uniform(0.1, 1.4)
    at_s = LEAD_S + (random.uniform(0, 1) if random.random() < 0.6 else random.uniform(1, 9))
    while at_s * HEARING_RATE < length:
        words = one_of(talkers)[: round(random.uniform(0.3, 1.2) * HEARING_RATE)]
        at_s = lay(talker, words * from_db(random.uniform(-18, 6)), at_s) + random.uniform(0.5, 5)
    noise = random.normal(0, from_db(random.uniform(-80, -52)), length)
    if random.random() < 0.3:
        recording = one_of(sources.noises)
        looped = recording.take(np.arange(length) + random.integers(len(recording)), mode="wrap")
        noise += looped * from_db(random.uniform(-35, -13))
    mic = np.clip(echo_of(played, random) + talker + noise, -1, 1)
    return Scene(played, talker, mic.astype(np.float32))


def examples(sources: Sources, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The features of each hop whose verdict matters, and whether it holds a talker."""
    scene, watch = made_up_scene(sources, seed), EchoWatch()
    rows, labels = [], []
    hops_since_talk = TALK_TAIL_HOPS
    for start in range(0, len(scene.mic), HOP_SAMPLES):
        hop = slice(start, start + HOP_SAMPLES)
        mic, played, talker = scene.mic[hop], scene.played[hop], scene.talker[hop]
        left, features = watch.process(mic, played)
        rest = left - talker
        hops_since_talk = 0 if talker.any() else hops_since_talk + 1
        is_talk = talker @ talker > ABOVE_REST * (rest @ rest)
        if features is not None and (is_talk or hops_since_talk > TALK_TAIL_HOPS):
            rows.append(features)
            labels.append(is_talk)
    return np.array(rows, np.float16), np.array(labels, bool)


def fit(features: np.ndarray, labels: np.ndarray) -> Weights:
    mean, spread = features[::10].mean(axis=0), features[::10].std(axis=0) + 0.1

    def errors_of(scores: np.ndarray, batch: np.ndarray) -> np.ndarray:
        is_talk = labels[batch, None]
        chances = (1 + np.tanh(scores / 2)) / 2
        return np.where(is_talk, chances - 1, ECHO_WEIGHT * chances)

    weights = fit_network(
        (features - mean) / spread,
        errors_of,
        hidden_units=96,
        outputs=1,
        epochs=10,
        batch_size=256,
        dropout=0.03,
    )
    weights["hidden"] /= spread[:, None]
    weights["hidden_bias"] -= mean @ weights["hidden"]
    return weights


def read_sources(talkers: Sequence[Path], noises: Sequence[Path]) -> Sources:
    voices = []
    for name in VOICES:
        voice = open_voice(load_settings(None, {}, {"--tts-voice": name} if name else {}), Store(), 1)
        voices.append([render(voice, text, Leveller(0.08), HEARING_RATE) for text in REPLIES])
    whole = [at_level(read_turn(path), 0) for path in talkers]
    piece = 4 * HEARING_RATE
    pieces = [clip[start:][:piece] for clip in whole for start in range(0, max(1, len(clip) - piece), piece)]
    return Sources(voices, [*map(from_its_onset, pieces)], [at_level(read_turn(path), 0) for path in noises])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--talkers", type=Path, nargs="+", required=True)
    parser.add_argument("--noises", type=Path, nargs="+", required=True, help="steady ones, such as a café's")
    options = parser.parse_args()
    with Pool() as pool:
        sources = read_sources(options.talkers, options.noises)
        scenes = [scene for scene in pool.map(partial(examples, sources), range(SCENES)) if len(scene[1])]
    features, labels = map(np.concatenate, zip(*scenes, strict=True))
    save_weights(WEIGHTS_PATH, fit(features.astype(np.float32), labels))
    print(f"Fitted to {len(labels)} hops, {labels.mean():.0%} of them with a talker.")


if __name__ == "__main__":
    main()
