"""What the caller says: a recording at speaking level, with its speech already found."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from backchat.audio.files import read_mono
from backchat.audio.samples import Audio, from_db, silence, to_db, window_rms
from backchat.errors import BackchatError
from backchat.meter.detector import Detector
from backchat.meter.timeline import Envelope, Lane, Span

RATE = 24_000
SPEECH_RMS = from_db(-26)  # the telephone standard for active speech
LONGEST_S = 120
_WINDOW = RATE // 100
# Whatever its noise, a clip's threshold lies this far under its loudest moment: breaths out, weak sounds in.
_THRESHOLD_RANGE_DB = (-30, -20)
_SILENT_DBFS = -70
_FADE = np.linspace(0, 1, RATE // 200, dtype=np.float32)


@dataclass(frozen=True)
class Clip:
    name: str
    audio: Audio
    blocks: list[Span]

    @property
    def speech(self) -> Span:
        return Span(self.blocks[0].start_s, self.blocks[-1].end_s)

    def with_pause(self, pause_s: float) -> "Clip":
        """The same, hesitating at its quietest moment in the middle half of the speech."""
        speech = self.speech
        first = int((speech.start_s + speech.length_s / 4) * RATE)
        middle = self.audio[first : first + max(int(speech.length_s / 2 * RATE), 3 * _WINDOW)]
        levels = window_rms(middle, 3 * _WINDOW)
        cut = first + (int((levels.argmin() + 0.5) * 3 * _WINDOW) if len(levels) else 0)
        before, after = _faded(self.audio[:cut]), _faded(self.audio[cut:])
        cut_s = cut / RATE
        early = [Span(start_s, min(end_s, cut_s)) for start_s, end_s in self.blocks if start_s < cut_s]
        late = [
            Span(max(start_s, cut_s) + pause_s, end_s + pause_s)
            for start_s, end_s in self.blocks
            if end_s > cut_s
        ]
        return Clip(self.name, np.concatenate([before, silence(round(pause_s * RATE)), after]), early + late)

    def trimmed(self) -> "Clip":
        """Without the quiet before the speech, so that it starts when it is asked to."""
        skipped = max(0, int(self.speech.start_s * RATE) - 3 * _WINDOW)
        blocks = [Span(start_s - skipped / RATE, end_s - skipped / RATE) for start_s, end_s in self.blocks]
        return Clip(self.name, _faded(self.audio[skipped:]), blocks)


def load_clip(path: Path) -> Clip:
    audio, complete = read_opening(path, LONGEST_S)
    if not complete:
        raise BackchatError(f"{path} is longer than {LONGEST_S} s; a clip is one turn of speech")
    return make_clip(path.name, audio)


def read_opening(path: Path, seconds: int) -> tuple[Audio, bool]:
    """The start of a file as mono at `RATE`, and whether that is all of it."""
    blocks = [silence(0)]
    for block in read_mono(path, RATE):
        if len(blocks) > seconds:
            return np.concatenate(blocks), False
        blocks.append(block)
    return np.concatenate(blocks), True


def make_clip(name: str, audio: Audio) -> Clip:
    """From mono audio at `RATE`."""
    trial = _detect(audio, None, speech_only=False)
    lowest_db, highest_db = (to_db(trial.loudest) + below_db for below_db in _THRESHOLD_RANGE_DB)
    threshold_db = min(max(to_db(trial.threshold), lowest_db), highest_db)
    # A clip with no speech in it, such as a cough to play over a reply, is timed by all its sounds.
    lane = _detect(audio, threshold_db, speech_only=True).lane
    blocks = lane.all_blocks or lane.noises
    if not blocks or to_db(trial.loudest) < _SILENT_DBFS:
        raise BackchatError(f"{name} is silent, so there is nothing to say")
    audio = audio - audio.mean()
    levels = window_rms(audio, _WINDOW)
    active = levels[levels >= min(from_db(threshold_db), levels.max())]
    gain = min(SPEECH_RMS / np.sqrt(np.mean(active**2)), 0.9 / np.abs(audio).max())
    return Clip(name, audio * np.float32(gain), blocks)


def _detect(audio: Audio, threshold_db: float | None, speech_only: bool) -> Detector:
    # A clip is clean, so a final "s" counts although it lies above the speech band.
    detector = Detector(
        Lane(Envelope(2)), RATE, threshold_db, speech_band=False, speech_only=speech_only, shortest_windows=8
    )
    detector.process_whole(audio, primer=audio)
    return detector


def _faded(audio: Audio) -> Audio:
    """A cut in the waveform would click."""
    audio, fade = audio.copy(), _FADE[: len(audio)]
    audio[: len(fade)] *= fade
    audio[len(audio) - len(fade) :] *= fade[::-1]
    return audio
