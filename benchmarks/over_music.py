"""Whether the wake phrase and a request get through music that is as loud as the speech.

    python -m benchmarks.over_music FOLDER MUSIC... --kwd-phrase computer

FOLDER holds manifest.jsonl, with people saying the wake phrase in wake/ and requests in command/. Each trial
joins one of each, with a short pause, over a stretch of one of the MUSIC files. The request is right if it
does what its words do when typed. MPD and Home Assistant are real. The music in the microphone follows MPD's
volume, half a second late, as it would behind a sound card's buffer.
"""

import argparse
import math
import tempfile
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import numpy as np

from backchat import api
from backchat.audio.files import read_mono
from backchat.audio.samples import HEARING_RATE, HOP_SAMPLES, Audio, from_db, silence, window_rms
from backchat.cli.flags import add_settings, settings_from
from backchat.conversation.caller import read_turn
from backchat.devices.simulated import SimulatedDevice, in_blocks
from backchat.session.options import ConversationOptions
from benchmarks.hearing import FixedBrain, at_level, texts_by_name
from benchmarks.spoken_commands import deed_in
from tests.home import real_home
from tests.music import real_mpd

WITH_SKILLS = ConversationOptions(skills=True)
STEP = HEARING_RATE // 10  # MPD's volume is read this often
LATE_STEPS = 5
LEAD_S, TAIL_S = 2.0, 4.0
SPEECH_DB = -12  # this far below its loud hops, a recording's ends are taken for the room's noise
CHIME = HEARING_RATE * 35 // 100  # the requests open with one, which may be louder than their speech


def trimmed(path: Path, skipped: int = 0) -> Audio:
    """Only its speech, at the usual level."""
    audio = read_turn(path)[skipped:]
    levels = window_rms(audio, HOP_SAMPLES)
    loud = np.flatnonzero(levels > np.percentile(levels, 95) * from_db(SPEECH_DB)) * HOP_SAMPLES
    return at_level(audio[max(0, loud[0] - STEP) : loud[-1] + 2 * STEP], 0)


def mixer_gain(percent: int) -> float:
    """The curve of MPD's software mixer, relative to the usual volume."""
    return math.expm1(percent / 25) / math.expm1(real_mpd.USUAL_VOLUME / 25)


def start_music(engines: api.Engines, mpd: real_mpd.RealMpd) -> None:
    mpd.reset()
    mpd.ask("add", "0")
    mpd.ask("play")
    engines.household.music.settle()


def typed_events(engines: api.Engines, text: str) -> list[object]:
    events: list[object] = []

    def script() -> Iterator[Audio]:
        sent = conversation.send_text(text)
        while not sent.done():
            yield from in_blocks(silence(STEP))

    device = SimulatedDevice("room", script(), realtime=False, always_awake=True)
    conversation = api.Conversation(engines, device, [events.append], WITH_SKILLS)
    conversation.run()
    return events


def spoken_events(engines: api.Engines, mpd: real_mpd.RealMpd, speech: Audio, music: Audio) -> list[object]:
    events: list[object] = []

    def script() -> Iterator[Audio]:
        gains = deque([1.0] * LATE_STEPS)
        for at in range(0, len(speech) - STEP, STEP):
            if any(isinstance(event, api.TurnReport) for event in events):
                return
            engines.household.music.settle()  # its own thread goes by the real clock
            gains.append(mixer_gain(mpd.volume) if mpd.state == "play" else 0)
            yield from in_blocks(speech[at : at + STEP] + music[at : at + STEP] * gains.popleft())

    device = SimulatedDevice("room", script(), realtime=False, always_awake=False)
    api.Conversation(engines, device, [events.append], WITH_SKILLS).run()
    engines.household.music.settle()
    assert mpd.volume == real_mpd.USUAL_VOLUME, "the music was not restored"
    return events


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("music", type=Path, nargs="+")
    parser.add_argument("--music-db", type=float, default=0, help="its loud hops against the speech's")
    parser.add_argument("--pause-s", type=float, default=0.3, help="between the phrase and the request")
    parser.add_argument("--most", type=int, help="trials")
    add_settings(parser, only=("asr", "vad", "kwd"))
    options = parser.parse_args(namespace=argparse.Namespace(**{"--tts-off": True}))
    settings, texts = settings_from(options), texts_by_name(options.folder / "manifest.jsonl")
    phrases = sorted(options.folder.glob(f"wake/{settings.kwd.phrase}-*"))[: options.most]
    requests = sorted(options.folder.glob("command/*"))
    pieces = [np.concatenate(list(read_mono(path, HEARING_RATE))) for path in options.music]
    chance, woken, right = np.random.default_rng(0), 0, 0
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        real_mpd.furnish(folder)
        (folder / "home").mkdir()
        with (
            closing(real_mpd.RealMpd(folder)) as mpd,
            real_home.running(folder / "home") as hass,
            api.Engines(
                replace(settings, home=hass.settings(), mpd=mpd.address), brain=FixedBrain()
            ) as engines,
        ):
            for phrase, request, piece in zip(phrases, cycle(requests), cycle(pieces)):
                lead, pause, tail = (
                    silence(round(s * HEARING_RATE)) for s in (LEAD_S, options.pause_s, TAIL_S)
                )
                speech = np.concatenate([lead, trimmed(phrase), pause, trimmed(request, CHIME), tail])
                stretch = piece.take(np.arange(len(speech)) + chance.integers(len(piece)), mode="wrap")
                start_music(engines, mpd)
                typed = deed_in(typed_events(engines, texts[f"command/{request.name}"]))
                assert typed.by != "brain", "any mishearing would pass"
                start_music(engines, mpd)
                events = spoken_events(engines, mpd, speech, at_level(stretch, options.music_db))
                spoken, woke = deed_in(events), any(isinstance(event, api.Wake) for event in events)
                woken += woke
                right += spoken.matches(typed)
                verdict = "right" if spoken.matches(typed) else "WRONG" if woke else "SLEPT"
                print(f"{verdict} {typed.heard} | {spoken.heard} -> {spoken.by}: {spoken.said}", flush=True)
    print(f"Of {len(phrases)} trials, {woken} woke it and {right} did what was asked.")


if __name__ == "__main__":
    main()
