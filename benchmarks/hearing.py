"""What Backchat hears in whole conversations, held in a simulated room with a scripted brain.

words   Each recording is a turn, at a loudness of its own. Prints the transcripts and the word error.
over    Each recording is said over a long reply. Prints whether the reply stopped, and how soon.
wake    Each recording is said to a sleeping assistant. Prints whether it woke.

Nods are off. The other settings are Backchat's own flags.
"""

import argparse
import json
import re
import time
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import numpy as np
from num2words import num2words

from backchat.api import (
    Conversation,
    Debug,
    Dismissed,
    End,
    Engines,
    Heard,
    Message,
    Phase,
    PhaseChanged,
    SimpleBrain,
    Wake,
)
from backchat.audio.room import Room
from backchat.audio.samples import HEARING_RATE, HOP_SAMPLES, Audio, from_db, silence, window_rms
from backchat.audio.tape import Tape
from backchat.cli.flags import add_settings, settings_from
from backchat.conversation.caller import read_turn
from backchat.devices.simulated import BLOCK_S, BLOCK_SAMPLES, SimulatedDevice, in_blocks
from backchat.hearing.asr.transcriber import Transcriber, Transcription
from backchat.voice.shaping import Leveller, render

LONG_REPLY = (
    "The old mill stood by the river, and its wheel turned all day long. "
    "Nobody had worked there for many years."
)
USUAL_LEVEL = 0.08  # of the loud hops of speech, as RMS
MICROPHONE_NOISE = 3e-4
ONSET_DB = -20  # a recording begins where it first comes this near to its loud hops
LONGEST_PAUSE_HOPS = 35  # of the reply
AUDIBLE = from_db(-50)

Blocks = Iterator[Audio]


class FixedBrain(SimpleBrain):
    reply = "Very well."

    def answer(self, messages: Sequence[Message]) -> Iterable[str]:
        return [self.reply]


class Expecting:
    """A transcriber with a vocabulary of its own, in place of a house's."""

    def __init__(self, transcriber: Transcriber, vocabulary: Sequence[str]) -> None:
        self._transcriber = transcriber
        self._vocabulary = vocabulary

    def begin(self, vocabulary: Sequence[str] = ()) -> Transcription:
        return self._transcriber.begin(self._vocabulary)


class Visit:
    """One conversation. A script is a generator of the microphone's blocks."""

    def __init__(self, engines: Engines, options: argparse.Namespace) -> None:
        self.speaker = Tape()
        self._heard: list[str] = []
        self.ends: list[End] = []
        self.wakes = 0
        self.phase = Phase.WAITING
        self.engines = engines
        self._options = options
        self._random = np.random.default_rng(0)
        self._noise = None
        if options.noise:
            self._noise = at_level(read_turn(options.noise), -options.snr_db)

    def run(self, script: Blocks, awake: bool = True) -> None:
        echo_db = self._options.echo_db
        device = SimulatedDevice(
            "room",
            script,
            realtime=self._options.realtime,
            always_awake=awake,
            room=None if echo_db is None else Room(HEARING_RATE, echo_db),
            on_block=lambda _, played: self.speaker.append(played),
        )
        Conversation(self.engines, device, [self.observe]).run()

    def say(self, audio: Audio) -> Blocks:
        for block in in_blocks(audio):
            if self._noise is not None:
                block = block + self._noise.take(np.arange(BLOCK_SAMPLES) + len(self.speaker), mode="wrap")
            yield block + self._random.normal(0, MICROPHONE_NOISE, BLOCK_SAMPLES).astype(np.float32)

    def wait(self, seconds: float) -> Blocks:
        return self.say(silence(round(seconds * HEARING_RATE)))

    def until(self, condition: Callable[[], bool]) -> Blocks:
        while not condition():
            yield from self.wait(BLOCK_S)

    def until_idle(self) -> Blocks:
        yield from self.wait(0.6)
        yield from self.until(lambda: self.phase in (Phase.WAITING, Phase.ASLEEP))
        yield from self.wait(0.4)

    def take_heard(self) -> list[str]:
        """The turns since the last call. One that was joined to its second half counts once."""
        heard, self._heard = self._heard, []
        return heard

    def observe(self, event: object) -> None:
        match event:
            case Heard(words) | Dismissed(words):
                self._heard.append(words or "")
            case End():
                self.ends.append(event)
                if event.withdrawn:
                    self._heard.pop()
            case Wake():
                self.wakes += 1
            case PhaseChanged(phase):
                self.phase = phase
            case Debug(group, text):
                print(f"    {len(self.speaker) / HEARING_RATE:.2f} {group} {text}")


def at_level(audio: Audio, gain_db: float) -> Audio:
    loud = np.percentile(window_rms(audio, HOP_SAMPLES), 95)
    return np.clip(audio * np.float32(USUAL_LEVEL * from_db(gain_db) / loud), -1, 1)


def plain_words(text: str, lang: str) -> list[str]:
    """Without case, marks, notes or hesitations, and with numbers spelled out."""

    def spelled(number: re.Match[str]) -> str:
        parts = [number[0]] if len(number[0]) < 3 else list(number[0])
        return " " + " ".join(num2words(part, lang=lang) for part in parts) + " "

    text = re.sub(r"\[.*?]|<.*?>|'", "", unicodedata.normalize("NFC", text).lower()).replace(
        "all right", "alright"
    )
    words = re.findall(r"[^\W_]+", re.sub(r"\d+", spelled, text.replace("%", " percent")))
    return [word for word in words if word not in ("um", "uh")]


def word_errors(said: list[str], heard: list[str]) -> int:
    row = list(range(len(heard) + 1))
    for count, wanted in enumerate(said, 1):
        above, row = row, [count]
        for index, word in enumerate(heard):
            swapped = above[index] + (0 if word == wanted else 1)
            row.append(min(swapped, above[index + 1] + 1, row[index] + 1))
    return row[-1]


def texts_by_name(path: Path | None) -> dict[str, str]:
    rows = [json.loads(line) for line in path.read_text().splitlines()] if path else []
    return {"/".join(Path(row["file"]).parts[-2:]): row["text"] for row in rows if "text" in row}


def words(visit: Visit, options: argparse.Namespace) -> Blocks:
    texts, peer_texts = texts_by_name(options.texts), texts_by_name(options.peer_texts)
    lang = visit.engines.settings.lang
    rows = []
    yield from visit.wait(1)
    for path, gain_db in zip(options.recordings, cycle(options.gains_db), strict=False):
        yield from visit.say(at_level(read_turn(path), gain_db))
        yield from visit.until_idle()
        name, heard = "/".join(path.parts[-2:]), " | ".join(visit.take_heard())
        said = plain_words(texts.get(name, ""), lang)
        errors = word_errors(said, plain_words(heard, lang))
        peer_errors = word_errors(said, plain_words(peer_texts.get(name, ""), lang))
        rows.append((len(said), errors, peer_errors))
        print(f"{name} {gain_db:+.0f} dB, {errors} wrong (peer {peer_errors}): {heard}", flush=True)
    counts, errors, peer_errors = np.array(rows).T
    for who, wrong in (("Backchat", errors), ("the peer", peer_errors))[: 2 if peer_texts else 1]:
        share = wrong.sum() / max(1, counts.sum())
        print(f"{who}: {share:.1%} of {counts.sum()} words; {sum(wrong == 0)} of {len(rows)} exactly right")


def over(visit: Visit, options: argparse.Namespace) -> Blocks:
    brain, voice = visit.engines.brain, visit.engines.voices.default.voice
    assert isinstance(brain, FixedBrain) and voice
    question = at_level(render(voice, "Tell me a story.", Leveller(0.05), HEARING_RATE), 0)
    moments_s = np.random.default_rng(options.seed).uniform(1.5, 4, len(options.recordings))
    stops_ms = []
    yield from visit.wait(1)
    for path, gain_db, moment_s in zip(options.recordings, cycle(options.gains_db), moments_s, strict=False):
        brain.reply = LONG_REPLY
        yield from visit.say(question)
        yield from visit.until(lambda: visit.phase is Phase.REPLYING)
        yield from visit.wait(moment_s)
        brain.reply = "Very well."
        visit.ends.clear()
        sound = at_level(read_turn(path), gain_db)[: 4 * HEARING_RATE]
        is_loud = window_rms(sound, HOP_SAMPLES) > USUAL_LEVEL * from_db(gain_db + ONSET_DB)
        onset = len(visit.speaker) + int(is_loud.argmax()) * HOP_SAMPLES
        yield from visit.say(sound)
        yield from visit.until_idle()
        outcome = "went on"
        if visit.ends[0].cancelled:
            stops_ms.append(silent_after_ms(visit.speaker.audio[onset:]))
            outcome = f"silent after {stops_ms[-1]} ms"
        print(f"{path.name} {gain_db:+.0f} dB: {outcome} {visit.take_heard()[1:] or ''}", flush=True)
    print(f"{len(stops_ms)} of {len(options.recordings)} stopped the reply")
    if stops_ms:
        print("silent after {:.0f} ms p50, {:.0f} ms p95".format(*np.percentile(stops_ms, [50, 95])))


def silent_after_ms(played: Audio) -> int:
    """When the first silence begins that is longer than the reply's own pauses."""
    sounding = np.append(-1, np.flatnonzero(window_rms(played, HOP_SAMPLES) > AUDIBLE))
    gaps = np.diff(sounding, append=np.inf)
    return int(sounding[np.argmax(gaps > LONGEST_PAUSE_HOPS)] + 1) * 10


def wake(visit: Visit, options: argparse.Namespace) -> Blocks:
    woken = 0
    for path, gain_db in zip(options.recordings, cycle(options.gains_db), strict=False):
        visit.wakes = 0
        yield from visit.wait(1)
        yield from visit.say(at_level(read_turn(path), gain_db))
        yield from visit.until_idle()
        yield from visit.until(lambda: visit.phase is Phase.ASLEEP)
        woken += min(visit.wakes, 1)
        print(f"{path.name}: {'woke' if visit.wakes else 'slept'} {visit.take_heard() or ''}", flush=True)
    print(f"{woken} of {len(options.recordings)} woke it")


def main() -> None:
    scripts = {"words": words, "over": over, "wake": wake}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("script", choices=scripts)
    parser.add_argument("recordings", type=Path, nargs="+")
    parser.add_argument("--texts", type=Path, help="what was said: JSON lines with `file` and `text`")
    parser.add_argument("--peer-texts", type=Path, help="the same, as another transcriber heard it")
    parser.add_argument("--gains-db", type=float, nargs="+", default=[0], help="taken in turn")
    parser.add_argument("--echo-db", type=float, help="the reply's level in the microphone")
    parser.add_argument("--noise", type=Path, help="a recording that goes on throughout")
    parser.add_argument("--snr-db", type=float, default=15)
    parser.add_argument("--seed", type=int, default=0, help="for where in the reply each recording falls")
    parser.add_argument("--realtime", action="store_true", help="otherwise the clock waits for the engines")
    parser.add_argument("--vocabulary", type=Path, help="words and names to expect, one a line")
    add_settings(parser, only=("--lang", "aec", "asr", "vad", "kwd", "fup", "brg"))
    options = parser.parse_args(namespace=argparse.Namespace(**{"--nod-off": True}))
    with Engines(settings_from(options), brain=FixedBrain()) as engines:
        if options.vocabulary:
            expecting = Expecting(engines.hearing.transcriber, options.vocabulary.read_text().splitlines())
            engines.hearing = replace(engines.hearing, transcriber=expecting)
        visit, began_s = Visit(engines, options), time.process_time()
        visit.run(scripts[options.script](visit, options), awake=options.script != "wake")
        print(f"{time.process_time() - began_s:.0f} s of CPU for {len(visit.speaker) / HEARING_RATE:.0f} s")


if __name__ == "__main__":
    main()
