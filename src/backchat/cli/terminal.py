"""A conversation as the terminal shows it."""

import re
import sys
from typing import TextIO

from backchat.assistant import Engines
from backchat.session.events import Debug, Event, Notice, PhaseChanged, RawText, TurnReport
from backchat.settings import Settings
from backchat.turns.events import Phase
from backchat.wire import live

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")  # a model's text must not drive the terminal


def start_up_block(engines: Engines) -> dict[str, str]:
    """What is running, under the prefix of the flags that tune it."""
    settings, brain, profile = engines.settings, engines.brain.traits, engines.profile
    ears = "hears your audio" if profile.ears == "native" else "reads a transcript"
    phrases = " or ".join(f'"{phrase}"' for phrase in engines.wake.phrases) if engines.wake else "off"
    high_pass = f", high-pass at {settings.aec.hpf_hz:g} Hz" if settings.aec.hpf_hz else ""
    return {
        "profile": profile.name + (f"; {profile.hint}" if profile.hint else ""),
        "llm": f"{brain.name}; {ears}; {brain.context_tokens} tokens of context",
        "sys": settings.sys.prompt,
        "asr": engines.transcriber.name + (", for control only" if profile.ears == "native" else ""),
        "tts": engines.voice.name if engines.voice else "off",
        "aec": engines.canceller_name + high_pass,
        "vad": engines.detector_name
        + (" with Smart Turn" if engines.smart_turn else "")
        + f"; {settings.vad.silence_ms} ms of silence ends a request",
        "kwd": phrases,
        "fup": f"{settings.fup.timeout_s:g} s",
        "brg": f"ducks at once, silent after {settings.brg.sustain_ms} ms, cut by words",
        "nod": " ".join(engines.clips.phrases) or "off",
    }


def show_block(settings: Settings, lines: dict[str, str]) -> None:
    if settings.verbosity:
        print(
            "\n".join(f"{prefix:>7}  {text}" for prefix, text in lines.items()), file=sys.stderr, flush=True
        )


def turn_line(report: TurnReport) -> str:
    """Times are from the user's last sound."""
    stats, trace = report.stats, report.trace
    rate = f" at {stats.tokens_per_s:.0f}/s" if stats.tokens_per_s else ""
    times = {"wait": round((report.closed_s - report.speech_end_s) * 1000)}
    if trace:
        moments = {"first token": trace.first_token_ms, "first audio": trace.first_audio_ms}
        times |= {name: ms for name, ms in (moments | {"gap": trace.sounded_ms}).items() if ms is not None}
    parts = [
        *(f"{name} {ms} ms" for name, ms in times.items()),
        f"{stats.reply_tokens} tokens{rate}",
        report.real_time_factor and f"rtf {report.real_time_factor:.2f}",
        stats.drafted_tokens and f"mtp {stats.accepted_tokens}/{stats.drafted_tokens} accepted",
        report.underruns and f"UNDERRUN x{report.underruns}",
        report.dropouts and f"DROPOUT x{report.dropouts}",
        report.interrupted and "interrupted",
        report.failed and "failed",
    ]
    return f"[{' | '.join(str(part) for part in parts if part)}]"


class Terminal:
    """An observer. Standard output gets the conversation: for people, as JSON, or as the raw reply."""

    def __init__(self, settings: Settings, as_json: bool, wake_phrase: str) -> None:
        self._as_json = as_json
        self._chatty = settings.verbosity > 0
        self._people = sys.stderr if settings.tts.off else sys.stdout
        self._streams = settings.web.sessions == 1  # several replies at once would mix on one line
        self._raw = settings.tts.off
        self._states = {
            Phase.ASLEEP: f'[idle; say "{wake_phrase}"]',
            Phase.WAITING: "[ready]",
            Phase.LISTENING: "[listening]",
        }
        self._open_line: TextIO | None = None

    def __call__(self, event: Event) -> None:
        if isinstance(event, Notice | Debug):
            self._line(f"[{getattr(event, 'group', '!')}] {event.text}", sys.stderr)
        elif not self._as_json:
            self._show(event)
        elif isinstance(event, live.Event) and not isinstance(event, live.Phonemes):
            self._line(event.encode(), sys.stdout)

    def _show(self, event: Event) -> None:
        match event:
            case RawText(text):
                self._write(text, sys.stdout)
            case live.Text(text) if self._streams and not self._raw:
                opening = "" if self._open_line else "backchat: "
                self._write(opening + _CONTROLS.sub(" ", text.lstrip() if opening else text), sys.stdout)
            case TurnReport():
                self._end_line()
                if not self._streams and not self._raw:
                    self._line(f"backchat: {event.said}", sys.stdout)
                if self._chatty:
                    self._line(turn_line(event), self._people)
            case live.Heard(text) if self._chatty:
                self._line(f"you: {text}", self._people)
            case live.Wake() if self._chatty:
                self._line("[wake]", self._people)
            case PhaseChanged(phase) if self._chatty and self._streams and phase in self._states:
                self._line(self._states[phase], self._people)

    def _write(self, text: str, stream: TextIO) -> None:
        print(text, end="", file=stream, flush=True)
        self._open_line = stream

    def _end_line(self) -> None:
        stream, self._open_line = self._open_line, None
        if stream:
            print(file=stream, flush=True)

    def _line(self, text: str, stream: TextIO) -> None:
        if stream is self._open_line or stream.isatty():
            self._end_line()
        print(_CONTROLS.sub(" ", text) + "\n", end="", file=stream, flush=True)
