"""`backchat doctor`: check devices, echo and speed, and say what to change."""

import argparse
import json
import shutil
import sys
import textwrap
from dataclasses import asdict
from itertools import chain

from backchat.cli.flags import add_settings, settings_from, within
from backchat.doctor.checkup import Finding

_SETTINGS = "--profile --lang llm sys mtp tts aec asr --vad-model --dev-in --dev-out".split()  # noqa: SIM905
_PROMPT = "Say a sentence, from where you will talk"
_BAR_CELLS, _BAR_DB = 20, 70
_INDENT = 20


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--only", choices=("sound", "speed"), help="run one half of the checks")
    parser.add_argument(
        "--listen",
        type=within(float, 0.5, 120),
        default=5,
        metavar="S",
        help="how long to wait for you to speak (default: 5)",
    )
    parser.add_argument("--json", action="store_true", help="print each finding as JSON, one a line")
    add_settings(parser, only=_SETTINGS)


def run(args: argparse.Namespace) -> int:
    settings = settings_from(args)

    from backchat.cli.progress import terminal_progress
    from backchat.doctor.sound import check_sound
    from backchat.doctor.speed import check_speed
    from backchat.models.store import Store

    store = Store(terminal_progress)
    checks = {
        "sound": check_sound(settings, store, args.listen, _LevelBar().show),
        "speed": check_speed(settings, store, lambda line: print(line, file=sys.stderr)),
    }
    findings = []
    for finding in checks[args.only] if args.only else chain(*checks.values()):
        print(json.dumps(asdict(finding)) if args.json else _described(finding), flush=True)
        findings.append(finding)
    topics = ", ".join(finding.topic for finding in findings if finding.advice)
    if not args.json:
        print(f"\nSee the advice under: {topics}." if topics else "\nNothing to change.")
    return int(any(finding.verdict == "broken" for finding in findings))


def _described(finding: Finding) -> str:
    verdict = finding.verdict if finding.verdict == "ok" else finding.verdict.upper()
    width = max(60, shutil.get_terminal_size((200, 0)).columns - 1) - _INDENT
    texts = (finding.text, finding.advice and f"-> {finding.advice}")
    lines = (textwrap.wrap(text, width, break_on_hyphens=False, break_long_words=False) for text in texts)
    return f"{verdict:<8}{finding.topic}".ljust(_INDENT) + ("\n" + " " * _INDENT).join(chain(*lines))


class _LevelBar:
    """Moves on a terminal; elsewhere it only asks the user to speak."""

    def __init__(self) -> None:
        self._has_asked = False

    def show(self, level_dbfs: float | None) -> None:
        if sys.stderr.isatty():
            line = ""
            if level_dbfs is not None:
                cells = round(_BAR_CELLS * min(1, max(0, 1 + level_dbfs / _BAR_DB)))
                line = f"{_PROMPT} [{'#' * cells:<{_BAR_CELLS}}] {max(level_dbfs, -99):.0f} dBFS"
            fitted = line[: shutil.get_terminal_size().columns - 1]
            print(f"\r\x1b[K{fitted}", end="", file=sys.stderr, flush=True)
        elif not self._has_asked:
            print(f"{_PROMPT}.", file=sys.stderr, flush=True)
        self._has_asked = True
