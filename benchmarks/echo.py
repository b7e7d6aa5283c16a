"""Whether the assistant hears itself through a late echo, and whether it still hears a person.

alone   Nobody speaks. Prints each reply that was heard, dismissed or cut by its own echo.
answer  Each recording is said just after a question's echo. Prints those whose words were not heard.
over    Each recording is said over a long reply's echo. Prints those that did not stop it.

Each conversation has two replies, and no training sound. The delay is unknown in the first, and has changed
in the second. Delays are drawn from 50 ms to 1.5 s, and the echo is at 0 or -6 dB.
"""

import argparse
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from pathlib import Path

import numpy as np

from backchat.api import Conversation, ConversationOptions, Engines, Phase
from backchat.audio.room import Room, room_response
from backchat.audio.samples import HEARING_RATE, HOP_SAMPLES, Audio, silence, window_rms
from backchat.cli.flags import add_settings, settings_from
from backchat.conversation.caller import read_turn
from backchat.devices.simulated import SimulatedDevice
from benchmarks.hearing import LONG_REPLY, Blocks, FixedBrain, Visit, at_level, plain_words, texts_by_name

THINGS = ("the back door", "the side gate", "the garage", "the hall window", "the shed")
QUESTIONS = (
    *(f"{verb} {thing}?" for thing in THINGS for verb in ("Unlock", "Shall I open")),
    "Do you want me to go ahead?",
    "That would delete the whole list. Are you sure?",
    "Warmer or cooler?",
    "Is that okay?",
    "Should I cancel the alarm, yes or no?",
)
STATEMENTS = (
    "Okay.",
    "Sure.",
    "Stop the music.",
    "Say hey Gemma, and then turn off all the lights.",
    "It is ten past seven.",
    "Your reminder: call the dentist.",
    "You could ask me, what is the weather tomorrow?",
    "Yes, that is right. Water boils at a lower temperature on a mountain, because the air is thinner there.",
    "I have set a timer for twenty minutes.",
    "Sorry, I did not catch that. Please say it again.",
)
MOST_WORDS = 12  # a short reply leaves the least time to find the delay
LONGEST_REPLY_S = 40  # a reply that its echo keeps from ending is a fault too


class MovingRoom(Room):
    """A room whose speaker can be exchanged between replies."""

    def __init__(self) -> None:
        self.room = Room(HEARING_RATE, 0)

    def process(self, played: Audio) -> Audio:
        return self.room.process(played)


@dataclass(frozen=True)
class Trial:
    room_name: str
    room: Room
    echo_db: int
    delay_s: float
    recording: Path | None
    chance: float  # from 0 to 1: when the person speaks

    def __str__(self) -> str:
        person = f", {self.recording.name}" if self.recording else ""
        return f"{self.room_name}, {self.echo_db} dB, {self.delay_s * 1000:.0f} ms{person}"


def trials(options: argparse.Namespace) -> Iterator[Trial]:
    random = np.random.default_rng(options.seed)
    responses = {path.stem: from_onset(read_turn(path)) for path in options.rooms}
    names, recordings = cycle(responses or ["simulated"]), cycle(options.recordings or [None])
    while True:
        name, echo_db = next(names), int(random.choice([0, -6]))
        response = responses.get(name, room_response(HEARING_RATE, 0))
        for delay_s in random.uniform(*options.delays_s, 2):
            delayed = np.concatenate([silence(round(delay_s * HEARING_RATE)), response])
            room = Room(HEARING_RATE, echo_db, delayed)
            yield Trial(name, room, echo_db, delay_s, next(recordings), random.random())


def replies(options: argparse.Namespace) -> Sequence[str]:
    if not options.dialogues:
        return QUESTIONS + STATEMENTS if options.script == "alone" else QUESTIONS
    turns = (
        turn for line in options.dialogues.read_text().splitlines() for turn in json.loads(line)["turns"]
    )
    texts = sorted({turn["text"] for turn in turns if turn["speaker"] == "system"})
    short = [text for text in texts if len(text.split()) <= MOST_WORDS]
    return np.random.default_rng(options.seed).permutation(short).tolist()


def from_onset(audio: Audio, lead_samples: int = 16) -> Audio:
    onset = int(np.argmax(np.abs(audio) > np.abs(audio).max() / 10))
    return audio[max(0, onset - lead_samples) :]


def begin_reply(visit: Visit, conversation: Conversation, reply: str) -> Blocks:
    brain = visit.engines.brain
    assert isinstance(brain, FixedBrain)
    brain.reply = reply
    visit.ends.clear()
    began = len(visit.speaker)
    conversation.send_text("Go on.")
    yield from visit.until(lambda: visit.speaker.audio[began:].any())
    brain.reply = "Very well."
    visit.take_heard()


def until_reply_ends(visit: Visit) -> Blocks:
    deadline = len(visit.speaker) + LONGEST_REPLY_S * HEARING_RATE
    yield from visit.until(lambda: bool(visit.ends) or len(visit.speaker) > deadline)


def until_quiet(visit: Visit, trial: Trial) -> Blocks:
    """Until the echo of the last reply is over and judged. A talk with itself is cut off."""
    deadline = len(visit.speaker) + 15 * HEARING_RATE
    samples = round((trial.delay_s + 1) * HEARING_RATE)

    def is_quiet() -> bool:
        return visit.phase is Phase.WAITING and not visit.speaker.audio[-samples:].any()

    yield from visit.wait(0.6)
    yield from visit.until(lambda: is_quiet() or len(visit.speaker) > deadline)


def person(trial: Trial) -> Audio:
    assert trial.recording
    return from_onset(at_level(read_turn(trial.recording), 0), HEARING_RATE // 10)[: 3 * HEARING_RATE]


class Benchmark:
    """Each script holds one trial, and notes it if it failed."""

    def __init__(self, engines: Engines, options: argparse.Namespace) -> None:
        self.failures = 0
        self.silences_s: list[float] = []
        self._engines, self._options = engines, options
        self._trials = trials(options)
        self._texts = texts_by_name(options.texts)
        self._replies = cycle(replies(options))

    def hold_conversation(self) -> None:
        visit, room, kind = Visit(self._engines, self._options), MovingRoom(), self._options.device

        def script() -> Blocks:
            yield from visit.wait(0.5)
            for trial in (next(self._trials), next(self._trials)):
                room.room = trial.room
                yield from getattr(self, self._options.script)(visit, conversation, trial)
            conversation.stop()

        device = SimulatedDevice(
            "room",
            script(),
            realtime=False,
            always_awake=True,
            room=room,
            on_block=lambda _, played: visit.speaker.append(played),
        )
        device.traits = replace(device.traits, echo_cancelled=kind != "cancelled")
        options = ConversationOptions(interruptible=False) if kind == "deaf" else ConversationOptions()
        conversation = Conversation(self._engines, device, (), options, wire=visit.observe)
        conversation.run()

    def alone(self, visit: Visit, conversation: Conversation, trial: Trial) -> Blocks:
        reply, began = next(self._replies), len(visit.speaker)
        yield from begin_reply(visit, conversation, reply)
        yield from until_reply_ends(visit)
        self.silences_s.append(longest_silence_s(visit.speaker.audio[began:]))
        is_whole = bool(visit.ends) and not visit.ends[0].cancelled
        yield from until_quiet(visit, trial)
        if (heard := visit.take_heard()) or not is_whole:
            self._fail(trial, f"{reply!r} was {'whole' if is_whole else 'not whole'}, and it heard {heard}")

    def answer(self, visit: Visit, conversation: Conversation, trial: Trial) -> Blocks:
        assert trial.recording
        yield from begin_reply(visit, conversation, next(self._replies))
        yield from until_reply_ends(visit)
        yield from visit.wait(trial.delay_s + 0.6 * trial.chance)  # the person hears the question late too
        yield from visit.say(person(trial))
        yield from until_quiet(visit, trial)
        said, heard = self._texts["/".join(trial.recording.parts[-2:])], visit.take_heard()
        if plain_words(" ".join(heard), "en") != plain_words(said, "en"):
            self._fail(trial, f"it heard {heard}")

    def over(self, visit: Visit, conversation: Conversation, trial: Trial) -> Blocks:
        yield from begin_reply(visit, conversation, LONG_REPLY)
        yield from visit.wait(trial.delay_s + 0.5 + 2 * trial.chance)
        was_cut_before = bool(visit.ends)
        yield from visit.say(person(trial))
        yield from until_reply_ends(visit)
        is_stopped = bool(visit.ends) and visit.ends[0].cancelled and not was_cut_before
        yield from until_quiet(visit, trial)
        heard = visit.take_heard()
        if not is_stopped or len(heard) > 1:
            self._fail(
                trial, f"the person {'stopped' if is_stopped else 'did not stop'} it; it heard {heard}"
            )

    def _fail(self, trial: Trial, what: str) -> None:
        self.failures += 1
        print(f"{trial}: {what}", flush=True)


def longest_silence_s(played: Audio) -> float:
    sounding = np.flatnonzero(window_rms(played, HOP_SAMPLES) > 1e-3)
    return float(np.diff(sounding).max(initial=0)) * HOP_SAMPLES / HEARING_RATE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("script", choices=("alone", "answer", "over"))
    parser.add_argument("recordings", type=Path, nargs="*", help="of people, taken in turn")
    parser.add_argument("--texts", type=Path, help="what was said: JSON lines with `file` and `text`")
    parser.add_argument("--rooms", type=Path, nargs="+", default=[], help="impulse responses, taken in turn")
    parser.add_argument(
        "--dialogues", type=Path, help="other replies: JSON lines of `turns`, with `speaker` and `text`"
    )
    parser.add_argument("--replies", type=int, default=100)
    parser.add_argument("--delays-s", type=float, nargs=2, default=[0.05, 1.5])
    parser.add_argument(
        "--device",
        choices=("cancelled", "claiming", "deaf"),
        default="cancelled",
        help="cancelled: by Backchat\nclaiming: it claims to cancel echo, and does not\n"
        "deaf: the same, and replies cannot be interrupted",
    )
    parser.add_argument("--noise", type=Path, help="a recording that goes on throughout")
    parser.add_argument("--snr-db", type=float, default=15)
    parser.add_argument("--seed", type=int, default=0)
    add_settings(parser, only=("aec", "asr", "vad", "brg"))
    options = parser.parse_args(namespace=argparse.Namespace(**{"--nod-off": True}))
    if options.script != "alone" and not options.recordings:
        parser.error(f"{options.script} needs recordings")
    if options.script == "answer" and not options.texts:
        parser.error("answer needs --texts")
    with Engines(settings_from(options), brain=FixedBrain()) as engines:
        benchmark = Benchmark(engines, options)
        conversations = (options.replies + 1) // 2
        for _ in range(conversations):
            benchmark.hold_conversation()
    print(f"{benchmark.failures} of {2 * conversations} failed")
    if benchmark.silences_s:
        silences_s = np.percentile(benchmark.silences_s, [50, 95])
        print("a reply's longest silence: {:.2f} s p50, {:.2f} s p95".format(*silences_s))


if __name__ == "__main__":
    main()
