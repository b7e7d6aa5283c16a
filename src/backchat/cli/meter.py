"""`backchat meter`: its flags. With no further word it opens the window."""

import argparse
from pathlib import Path

from backchat.cli.exit_status import GATE_BROKEN
from backchat.cli.flags import add_settings, within
from backchat.wire.rtvi import PORT

_UNSET = argparse.SUPPRESS  # so that a flag given before the command's word is not reset by it


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "With no command it opens the window."
    _add_devices(parser)
    _add_live(parser)
    _add_analysis(parser)
    _add_saving(parser, prints=False)
    commands = parser.add_subparsers(dest="meter_command", metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)

    record = command("record", "measure live, with no window, until Ctrl-C")
    record.add_argument(
        "--seconds", type=within(float, 0.1, 864_000), metavar="N", help="stop after this long"
    )
    _add_devices(record)

    analyze = command("analyze", "measure recordings")
    analyze.add_argument(
        "paths",
        nargs="+",
        type=Path,
        metavar="PATH",
        help="a stereo file (left is the user), MIC BOT, a --cap-dir run or a session's folder; "
        "several calls, or a folder of them, are pooled",
    )
    lanes = analyze.add_argument_group("lanes").add_argument
    lanes("--swap-lanes", action="store_true", help="the bot is on the left, or in the first file")
    lanes(
        "--offset",
        type=within(float, -600_000, 600_000),
        default=0.0,
        metavar="MS",
        help="the bot's recording began this long after the user's; negative if before",
    )

    call = command("call", "speak to an agent and time its answers")
    call.usage = "%(prog)s (URL | --dev-in NAME --dev-out NAME) [CLIP...] [--say TEXT]... [options]"
    # Either may be absent: there is no URL through devices, and no clip with --say. With "?" or "*", no flag
    # could stand between the two.
    call.add_argument("first", metavar="URL", help="an /api/live or OpenAI Realtime address").required = False
    turn = "a turn of speech; or a .txt file, to say each line of it"
    call.add_argument("clips", nargs="+", default=[], metavar="CLIP", help=turn).required = False
    _add_calling(call)
    add_settings(call, ("--lang", "--tts-voice"))

    for each in (record, analyze, call):
        if each is not analyze:
            _add_live(each, bridge_by_default=each is record)
        _add_analysis(each, live_lanes=each is not call)
        _add_saving(each)
        _add_gates(each)

    compare = command("compare", "set two results side by side")
    compare.add_argument("a", type=Path, metavar="A", help="a result.json, or its folder")
    compare.add_argument("b", type=Path, metavar="B")
    compare.add_argument("--json", action="store_true", help="print one JSON object")
    _add_gates(compare, compares=True)


def run(args: argparse.Namespace) -> int:
    from backchat.cli import meter_commands as commands  # not at the top, so that --help is instant

    name = next((flag for flag in ("list_devices", "diagnose") if flag in args), args.meter_command)
    status: int = getattr(commands, name or "window")(args)
    return status


def threshold(text: str) -> float | None:
    """argparse puts this function's name in its error."""
    return None if text == "auto" else within(float, -100, 0)(text)


def _add_devices(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("devices", argument_default=_UNSET).add_argument
    add("--mic", metavar="NAME", help="the user's lane (default: the default microphone)")
    add("--system", metavar="NAME", help="the bot's lane (default: whatever the default output plays)")
    add("--list-devices", action="store_true", help="list what can be recorded")
    add("--diagnose", action="store_true", help="listen for five seconds and show both lanes' levels")


def _add_live(parser: argparse.ArgumentParser, bridge_by_default: bool = True) -> None:
    add = parser.add_argument_group("RTVI bridge", argument_default=_UNSET).add_argument
    default = f"default: {PORT}" if bridge_by_default else "default: no bridge"
    add("--rtvi-port", type=within(int, 1, 65535), metavar="PORT", help=f"where it listens ({default})")
    add("--rtvi-host", metavar="HOST", help="0.0.0.0 opens it to the network (default: 127.0.0.1)")
    add("--rtvi-origin", action="append", metavar="URL", help="let pages of this site connect; repeatable")
    add("--rtvi-off", action="store_true", help="no bridge")


def _add_analysis(parser: argparse.ArgumentParser, live_lanes: bool = True) -> None:
    add = parser.add_argument_group("analysis", argument_default=_UNSET).add_argument
    for lane in ("mic", "bot") if live_lanes else ("bot",):
        add(
            f"--{lane}-threshold",
            dest=f"{lane}_threshold_db",
            type=threshold,
            metavar="DB",
            help="in dBFS, or auto (default)",
        )
    add(
        "--merge-gap",
        dest="merge_gap_s",
        type=within(float, 0, 30),
        metavar="S",
        help="a shorter pause stays inside one response (default: 1)",
    )
    band = f"detect in 300 to 3,400 Hz only (default: {'on' if live_lanes else 'off'})"
    add("--speech-band", action=argparse.BooleanOptionalAction, help=band)
    speech = "count speech alone, and no click, breath or chime (default: on)"
    add("--speech-only", action=argparse.BooleanOptionalAction, help=speech)
    if live_lanes:
        gate = "on: ignore the microphone while the bot sounds (default: auto, ignore only an echo)"
        add("--echo-gate", nargs="?", const="on", choices=("auto", "on", "off"), help=gate)


def _add_gates(parser: argparse.ArgumentParser, compares: bool = False) -> None:
    add = parser.add_argument_group(
        f"gates (exit status {GATE_BROKEN} if broken)", argument_default=_UNSET
    ).add_argument
    milliseconds, percent, whose = (
        within(float, 0, 600_000),
        within(float, 0, 100),
        "B's" if compares else "the",
    )
    add("--max-p95", dest="max_p95_ms", type=milliseconds, metavar="MS", help=f"{whose} p95 latency")
    add(
        "--max-cut-off",
        dest="max_cut_off_percent",
        type=percent,
        metavar="PERCENT",
        help=f"{whose} turns cut off",
    )
    if not compares:
        add("--max-wait", dest="max_wait_ms", type=milliseconds, metavar="MS", help="the longest wait of all")
    else:
        add("--max-slowdown", type=milliseconds, metavar="MS", help="how far B's p50 or p95 may be over A's")
        add("--max-cut-off-rise", type=percent, metavar="POINTS", help="the same for the percentage cut off")


def _add_saving(parser: argparse.ArgumentParser, prints: bool = True) -> None:
    add = parser.add_argument_group("results", argument_default=_UNSET).add_argument
    add(
        "--out",
        type=Path,
        metavar="DIR",
        help="where the dated folder goes (default: Documents/Backchat Meter)",
    )
    add("--no-save", action="store_true", help="save nothing")
    if not parser.prog.endswith("analyze"):
        add("--wav", action="store_true", help="also save each lane's audio")
    if prints:
        parser.add_argument("--json", action="store_true", help="print the result as one JSON object")


def _add_calling(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the call").add_argument
    add(
        "--say",
        action="append",
        default=[],
        metavar="TEXT",
        help="a turn in Backchat's own voice; repeatable",
    )
    add("--key-env", metavar="NAME", help="the environment variable that holds the server's key")
    add("--session", type=Path, metavar="FILE", help="JSON settings for a Realtime server's session.update")
    add("--dev-in", metavar="NAME", help="in place of a URL: the input on which the agent is heard")
    add("--dev-out", metavar="NAME", help="in place of a URL: the output that the agent listens to")
    add(
        "--echo-db",
        type=within(float, -80, 20),
        metavar="DB",
        help="feed the agent its own echo at this level",
    )
    add("--noise", type=Path, metavar="FILE", help="loop this behind everything")
    numbers = (
        ("--snr-db", "DB", within(float, -10, 80), 15, "speech over noise"),
        ("--pause-ms", "MS", within(float, 0, 10_000), 0, "hesitate in the middle of each clip"),
        ("--over-ms", "MS", within(float, 0, 60_000), 600, "how far into the reply, with --over"),
        ("--repeat", "N", within(int, 1, 100_000), 1, "go through the clips N times"),
        ("--timeout", "S", within(float, 0.1, 100), 8, "silence that means no answer"),
        ("--rest", "S", within(float, 0, 100), 1, "quiet between turns"),
    )
    add("--over", type=Path, metavar="QUESTION", help="ask this, and play each clip over its reply")
    for flag, metavar, kind, default, text in numbers:
        add(flag, type=kind, default=default, metavar=metavar, help=f"{text} (default: {default})")
