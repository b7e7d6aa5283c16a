"""A conversation as the terminal shows it."""

import json
import logging
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TextIO

from backchat.brain.brain import ToolResult
from backchat.cli.wordless import without_words
from backchat.errors import BackchatError
from backchat.servers.live.codec import frame_of
from backchat.session import events
from backchat.session.events import Event, Origin, TurnReport
from backchat.settings import Settings
from backchat.skills.schedule import RunningTimer
from backchat.turns.phases import Phase
from backchat.wire.printable import printable, printable_line

_STUCK_S = 0.5

_log = logging.getLogger(__name__)


def turn_line(report: TurnReport) -> str:
    """Times are from the user's last sound."""
    stats, trace = report.stats, report.trace
    parts = []
    if report.origin is Origin.SPOKEN:
        parts.append(f"wait {round((report.closed_s - report.speech_end_s) * 1000)} ms")
    if trace:
        moments = {
            "first token": trace.first_token_ms,
            "first audio": trace.first_audio_ms,
            "gap": trace.gap_ms,
        }
        parts += [f"{name} {ms} ms" for name, ms in moments.items() if ms is not None]
    if report.by != "brain":
        parts.append(f"by {report.by}")
    elif stats.tokens_per_s:
        parts.append(f"{stats.reply_tokens} tokens at {stats.tokens_per_s:.0f}/s")
    else:
        parts.append(f"{stats.reply_tokens} tokens")
    remarks = {
        f"rtf {report.real_time_factor or 0:.2f}": report.real_time_factor,
        f"mtp {stats.accepted_tokens}/{stats.drafted_tokens} accepted": stats.drafted_tokens,
        f"UNDERRUN x{report.underruns}": report.underruns,
        f"DROPOUT x{report.dropouts}": report.dropouts,
        "interrupted": report.interrupted,
        "failed": report.failed,
    }
    parts += [remark for remark, applies in remarks.items() if applies]
    return f"[{' | '.join(parts)}]"


class Terminal:
    """An observer. Standard output gets the conversation: for people, as JSON, or as the raw reply.

    Events pass through `without_words` unless their stream is a terminal, or words were asked for. `as_json`
    and `prints_reply` ask for them on standard output, and `shows_words` everywhere.

    If printing fails, it says so once and prints no more; `error` then holds the cause, and
    `on_error` is called.
    """

    def __init__(
        self, settings: Settings, wake_phrase: str, *, as_json: bool, prints_reply: bool, shows_words: bool
    ) -> None:
        self.error: OSError | None = None
        self.on_error: Callable[[], None] = lambda: None
        self._as_json = as_json
        self._word_streams = [each for each in (sys.stdout, sys.stderr) if shows_words or each.isatty()]
        if as_json or prints_reply:
            self._word_streams.append(sys.stdout)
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
        self._after_reply: list[str] = []  # lines that would break into a reply that is being printed
        self._printing = threading.Lock()

    def __call__(self, event: Event) -> None:
        with self._printing:
            try:
                if shown := event if self._stream_of(event) in self._word_streams else without_words(event):
                    self._print(shown)
            except OSError as error:
                self._give_up(error)

    def close(self) -> None:
        """A print that is stuck holds its stream's lock, and the last flush would wait for it for ever."""
        if self._printing.acquire(timeout=_STUCK_S):
            self._printing.release()
        else:
            sys.stdout = sys.stderr = open(os.devnull, "w")  # noqa: PTH123, SIM115

    def _stream_of(self, event: Event) -> TextIO:
        if isinstance(event, events.Notice | events.Debug):
            return sys.stderr
        return sys.stdout if self._as_json or isinstance(event, events.RawText) else self._people

    def _print(self, event: Event) -> None:
        if isinstance(event, events.Notice):
            self._line(f"[!] {event.text}", sys.stderr)
            if event.error and not isinstance(event.error, BackchatError):
                _log.debug("the brain failed", exc_info=event.error)
        elif isinstance(event, events.Debug):
            self._line(f"[{event.group}] {event.text}", sys.stderr)
        elif self.error:
            return
        elif not self._as_json:
            self._show(event)
        elif frame := frame_of(event):
            self._line(frame, sys.stdout)

    def _give_up(self, error: OSError) -> None:
        is_news = not self.error and not isinstance(error, BrokenPipeError)
        self.error = error
        self._open_line = None
        self.on_error()
        if is_news:
            with suppress(OSError):
                print(f"[!] printing has stopped: {error.strerror}", file=sys.stderr, flush=True)

    def _show(self, event: Event) -> None:
        match event:
            case events.RawText(text):
                self._write(printable(text), sys.stdout)
            case events.Text(text) if self._streams and not self._raw:
                shown = text if self._open_line else f"backchat: {text.lstrip()}"
                self._write(printable_line(shown), sys.stdout)
            case TurnReport():
                self._end_reply(event)
            case events.Heard(text) | events.Dismissed(str(text)):
                self._remark(f"you: {text}")
            case events.ToolUsed(result):
                self._remark(self._tool_line(result))
            case events.TimersChanged(timers):
                self._remark(f"[timers: {', '.join(map(self._timer_text, timers)) or 'none'}]")
            case events.Wake():
                self._remark("[wake]")
            case events.PhaseChanged(phase) if self._streams and phase in self._states:
                self._remark(self._states[phase])

    def _end_reply(self, report: TurnReport) -> None:
        self._end_line()
        if report.said and not self._streams and not self._raw:
            self._line(f"backchat: {report.said}", sys.stdout)
        lines, self._after_reply = self._after_reply, []
        for line in (*lines, turn_line(report)):
            self._remark(line)

    def _tool_line(self, result: ToolResult) -> str:
        arguments = (
            json.dumps(dict(result.call.arguments), ensure_ascii=False) if result.call.arguments else ""
        )
        return f"[{result.outcome.value}: {result.call.name} {arguments}".rstrip() + "]"

    def _timer_text(self, timer: RunningTimer) -> str:
        minutes, seconds = divmod(round(timer.left_s), 60)
        return f"{timer.name} {minutes}:{seconds:02d}{' paused' if timer.paused else ''}".strip()

    def _remark(self, text: str) -> None:
        if self._chatty and self._open_line:
            self._after_reply.append(text)
        elif self._chatty:
            self._line(text, self._people)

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
        print(printable_line(text) + "\n", end="", file=stream, flush=True)
