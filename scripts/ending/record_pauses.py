"""Plays recordings, each one whole turn, to the real ears, and prints every pause as a line of JSON.

`fit_waits.py` reads the lines. The turn does not end by itself here, so that no pause is missed.
"""

import argparse
import json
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

ROOM_RMS = 6e-4  # a quiet room
SPEECH_RMS = 0.05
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
            first_text = pauses.get(turn.last_sound_ms, {}).get("first_text", turn.state.heard.text)
            pauses[turn.last_sound_ms] = {
                "clip": f"{clip.parent.name}/{clip.name}",
                "at_ms": turn.last_sound_ms,
                "text": turn.state.heard.text,
                "first_text": first_text,  # before any second look
                "understanding": turn.state.heard.understanding.name,
                "talked_ms": turn.talked_ms,
                "longest_pause_ms": turn.longest_pause_ms,
                "trailed": turn.state.trailed,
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
    parser.add_argument("clips", nargs="+", type=Path)
    clips = parser.parse_args().clips
    with api.Engines(
        api.load_settings(None, {}, {"--tts-off": True, "--nod-off": True}), brain=NoBrain()
    ) as engines:
        for clip in clips:
            for pause in pauses_of(clip, engines):
                print(json.dumps(pause), flush=True)


if __name__ == "__main__":
    main()
