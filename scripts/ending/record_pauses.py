"""Plays recordings, each one whole turn, to the real ears, and prints every pause as a line of JSON.

Run: python -m scripts.ending.record_pauses --speak clinc.jsonl slurp.jsonl ... --clips CLIP... > pauses.jsonl

The shipped weights used 40 short lines each of CLINC150, SLURP, TOPv2 and WebQuestions, spoken by the Piper
voices of `scripts/speaking.py`, and recordings from Harper Valley (single turns) and speechocean762.
`fit_waits.py` reads the lines. The turn does not end by itself here, so that no pause is missed.
"""

import argparse
import json
import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np

from backchat import api
from backchat.audio.samples import HEARING_RATE, HOP_SAMPLES, silence, window_rms
from backchat.conversation.caller import read_turn
from backchat.devices.simulated import SimulatedDevice, in_blocks
from backchat.turns.machine import TurnMachine
from backchat.turns.patience import Patience
from backchat.turns.turn import PauseHeard
from scripts.corpora import is_held_out
from scripts.speaking import VOICES, short_rows, speak, text_of

ROOM_RMS = 6e-4  # a quiet room
SPEECH_RMS = 0.05
SPOKEN_PER_CORPUS = 40
NEVER_MS = 2000
SHORTEST_MS = 100  # no wait is shorter


class NoBrain(api.SimpleBrain):
    def answer(self, messages):
        raise AssertionError("the conversation only listens")


def pauses_of(clip: Path, engines: api.Engines) -> list[dict]:
    """The last is the end of the turn."""
    pauses, speech_ms, step = {}, [], TurnMachine.step

    def watched_step(machine, event):
        commands = step(machine, event)
        turn = machine._floor.turn
        if machine.hears_speech:
            speech_ms.append(machine.now_ms)
        if turn and isinstance(turn.state, PauseHeard) and not turn.meaning.is_empty:
            pauses[turn.last_sound_ms] = {
                "clip": f"{clip.parent.name}/{clip.name}",
                "at_ms": turn.last_sound_ms,
                "text": turn.state.heard.text,
                "cadence": turn.state.heard.cadence,
                "last_log_prob": turn.state.heard.last_log_prob,
                "understanding": turn.state.heard.understanding.name,
                "talked_ms": turn.talked_ms,
                "longest_pause_ms": turn.longest_pause_ms,
            }
        return commands

    voice = read_turn(clip)
    levels = window_rms(voice, HOP_SAMPLES)
    voice = voice * SPEECH_RMS / np.sqrt(np.mean(levels[levels > levels.max() / 30] ** 2))
    audio = np.concatenate([silence(HEARING_RATE), voice, silence(HEARING_RATE)])
    audio = (audio + np.random.default_rng(0).normal(0, ROOM_RMS, len(audio))).astype(np.float32)
    device = SimulatedDevice(clip.name, in_blocks(audio), realtime=False, always_awake=True)
    with (
        patch.object(TurnMachine, "step", watched_step),
        patch.object(Patience, "wait_ms", return_value=NEVER_MS),
        patch.object(Patience, "least_wait_ms", return_value=0),
    ):
        api.Conversation(engines, device, options=api.ConversationOptions(answers=False, skills=True)).run()
    for at_ms, pause in pauses.items():
        pause["lasted_ms"] = next((moment - at_ms for moment in speech_ms if moment > at_ms), None)
    return [pause for pause in pauses.values() if (pause["lasted_ms"] or SHORTEST_MS) >= SHORTEST_MS]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", nargs="+", type=Path, default=[])
    parser.add_argument("--speak", nargs="+", type=Path, default=[], metavar="CORPUS")
    args = parser.parse_args()
    texts = []
    for corpus in args.speak:
        fitted = [text for text in map(text_of, short_rows(corpus)) if not is_held_out(text)]
        texts += fitted[:SPOKEN_PER_CORPUS]
    settings = api.load_settings(None, {}, {"--tts-off": True, "--nod-off": True})
    with tempfile.TemporaryDirectory() as folder, api.Engines(settings, brain=NoBrain()) as engines:
        Path(folder, "spoken").mkdir()
        for clip in args.clips + speak(texts, VOICES, Path(folder, "spoken")):
            for pause in pauses_of(clip, engines):
                print(json.dumps(pause), flush=True)


if __name__ == "__main__":
    main()
