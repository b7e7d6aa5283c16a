"""A timeline from a `--cap-dir` run. Its log only places the audio, and the audio is measured."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

from backchat.errors import BackchatError
from backchat.meter.detector import bot_detector, user_detector
from backchat.meter.options import Options
from backchat.meter.pairing import TURN_CLOSED
from backchat.meter.pieces import read_whole
from backchat.meter.spans import join
from backchat.meter.stored import Count, Seconds, parsed
from backchat.meter.timeline import Event, Timeline

TRANSCRIPT = "transcript.jsonl"


class _CapturedTurn(Struct):
    v: Literal[1]
    turn: Count
    in_at_s: Seconds
    closed_s: Seconds
    sounded_s: Seconds | None
    heard: str | None = None
    said: str | None = None


def from_capture(folder: Path, options: Options) -> Timeline:
    timeline = Timeline(folder.name)
    lines = (folder / TRANSCRIPT).read_bytes().splitlines(keepends=True)
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            turn = parsed(line, _CapturedTurn)
        except ValueError as error:
            if line.endswith(b"\n"):
                raise BackchatError(
                    f"line {number} of {folder / TRANSCRIPT} is not a version 1 turn ({error})"
                ) from None
            timeline.warn("The transcript's last line is incomplete, and its turn is left out.")
        else:
            _add_turn(timeline, folder, turn, options)
    if not timeline.user.all_blocks:
        raise BackchatError(f"{folder} holds no turn with any speech")
    for lane in (timeline.user, timeline.bot):  # a turn that was carried on is saved twice
        lane.blocks, lane.tones = join(sorted(lane.blocks), 0), join(sorted(lane.tones), 0)
    return timeline


def _add_turn(timeline: Timeline, folder: Path, turn: _CapturedTurn, options: Options) -> None:
    stem, in_at_s = f"turn-{turn.turn:04d}", turn.in_at_s
    # The raw microphone, unless the last reply was still sounding into it.
    over_reply = any(block.end_s > in_at_s for block in timeline.bot.all_blocks[-1:])
    rate, audio = read_whole(folder / f"{stem}-in-{'post' if over_reply else 'pre'}.wav")
    detector = user_detector(timeline.user, rate, options, in_at_s)
    detector.process_whole(audio, primer=audio)
    timeline.duration_s = max(timeline.duration_s, in_at_s + len(audio) / rate)
    words = {key: value for key in ("turn", "heard", "said") if (value := getattr(turn, key)) is not None}
    timeline.events.append(Event(turn.closed_s, TURN_CLOSED, "backchat", words))
    if (sounded_s := turn.sounded_s) is None:
        return
    rate, audio = read_whole(folder / f"{stem}-out.wav")
    detector = bot_detector(timeline.bot, rate, options, sounded_s)
    detector.process_whole(audio, primer=audio[:0])  # what was played has no noise floor
    timeline.reply_starts_s.append(sounded_s)
    timeline.duration_s = max(timeline.duration_s, sounded_s + len(audio) / rate)
