"""What each `backchat meter` command does. Flags that were not given are absent from `args`."""

import json
import signal
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import fields, replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from backchat.audio.samples import to_db
from backchat.cli import meter_output as output
from backchat.errors import BackchatError
from backchat.meter import captures, exports, files, gates, journal, words
from backchat.meter import compare as comparing
from backchat.meter.options import Options
from backchat.meter.result import Result, build_result
from backchat.meter.timeline import Timeline
from backchat.wire.rtvi import PORT

if TYPE_CHECKING:
    from backchat.meter.bridge import Bridge

_POLL_S = 0.25  # with the journal's interval and the devices' batch, what a crash can lose
_DIAGNOSE_S = 5


def window(args: Namespace) -> int:
    if not (find_spec("PySide6") and find_spec("pyqtgraph")):
        raise BackchatError(
            'the window needs Qt: pip install -e ".[meter]" in the checkout, or use `meter record`'
        )
    try:
        from backchat.meter.window.app import open_window
    except ImportError as error:
        raise BackchatError(f"Qt cannot start ({error}); `meter record` needs no window") from None
    chosen = {name: value for name, value in vars(args).items() if name not in ("run", "meter_command")}
    return open_window(chosen)


def analyze(args: Namespace) -> int:
    timeline, options = _read(args)
    result = build_result(timeline, options)
    if folder := _folder(args):
        exports.save(folder, result, timeline)
    return _conclude(args, result, folder)


def record(args: Namespace) -> int:
    from backchat.meter.live.rig import Rig
    from backchat.meter.live.session import Meter

    with (
        _bridge(args) as bridge,
        closing(Rig(_given(args, "mic"), _given(args, "system"))) as rig,
        _stop_signals() as stop,
    ):
        meter = Meter(rig, _options(args, Options()), bridge)
        timeline = meter.start(_folder(args), "wav" in args)
        output.devices(rig.devices)
        output.note("Recording. Ctrl-C stops.")
        progress = output.Progress()
        try:
            while timeline.duration_s < (args.seconds or float("inf")) and not stop:
                time.sleep(_POLL_S)
                meter.poll()
                progress.update(timeline, meter.options)
        finally:
            result = meter.stop()
    return _conclude(args, result, meter.folder)


def call(args: Namespace) -> int:
    from backchat.meter.caller import Caller, DeviceLine, Line, SocketLine, Surroundings, load_clip

    through_devices = bool(args.dev_in or args.dev_out)
    if through_devices and not (args.dev_in and args.dev_out):
        raise BackchatError("a call through devices needs both --dev-in and --dev-out")
    if not through_devices and ("://" not in args.first or not args.clips):
        raise BackchatError(
            "give a URL like ws://127.0.0.1:8927/api/live (or --dev-in and --dev-out), then clips"
        )
    clips = [load_clip(Path(path)) for path in [args.first] * through_devices + args.clips]
    clips = [clip.with_pause(args.pause_ms / 1000) for clip in clips] if args.pause_ms else clips
    question = load_clip(args.over) if args.over else None
    room = Surroundings(args.echo_db, args.noise, args.snr_db)

    with ExitStack() as stack:
        bridge = stack.enter_context(_bridge(args)) if "rtvi_port" in args else None
        line: Line = (
            DeviceLine(args.dev_in, args.dev_out, room) if through_devices else SocketLine(args.first, room)
        )
        stack.enter_context(line)
        folder, options = _folder(args), _options(args, Options(speech_band=False))
        caller = Caller(
            line,
            options,
            timeout_s=args.timeout,
            rest_s=args.rest,
            folder=folder,
            wav="wav" in args,
            bridge=bridge,
        )
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        failure: BaseException | None = None
        try:
            for _ in range(args.repeat):
                for clip in clips:
                    output.clip(
                        caller.interrupt(question, clip, args.over_ms / 1000)
                        if question
                        else caller.ask(clip)
                    )
        except (BackchatError, KeyboardInterrupt) as error:  # the turns so far are still worth having
            failure = error
            caller.timeline.warn(f"The call ended early: {str(error) or 'it was interrupted'}.")
    status = _conclude(args, caller.result(), folder)
    if failure:
        raise failure
    return status


def compare(args: Namespace) -> int:
    comparison = comparing.compare(comparing.load_result(args.a), comparing.load_result(args.b))
    if args.json:
        print(json.dumps(comparison))
    else:
        output.comparison(comparison)
    return 0


def list_devices(args: Namespace) -> int:
    from backchat.meter.live import devices

    inputs = devices.inputs()
    for is_output, heading in ((False, "Microphones (--mic)"), (True, "System audio (--system)")):
        print(heading)
        try:
            default = devices.find_input(None, is_output)
        except BackchatError:
            default = None
        for device in (each for each in inputs if each.is_output == is_output):
            described = words.device(devices.describe(device, is_output)._asdict())
            mark = "*" if device == default else " "
            print(output.plain(f"  {mark} {described}  [{device.id}]{'  Bluetooth' * device.bluetooth}"))
    print("* is the default")
    return 0


def diagnose(args: Namespace) -> int:
    from backchat.meter.live.rig import Rig
    from backchat.meter.live.session import Meter

    with closing(Rig(_given(args, "mic"), _given(args, "system"))) as rig:
        meter = Meter(rig, _options(args, Options()))
        output.note(f"Listening for {_DIAGNOSE_S} s: say something, and play any sound.")
        while meter.timeline.duration_s < _DIAGNOSE_S:
            time.sleep(_POLL_S)
            meter.poll()
        lanes = {"mic": meter.detectors.user, "system": meter.detectors.bot}
        for role, detector in lanes.items():
            verdict = "hears sound" if detector.lane.all_blocks else "nothing passed the threshold"
            if to_db(detector.loudest) < -100:
                verdict = "digital silence: nothing is playing, it is muted, or recording is not permitted"
            peak_db, threshold_db = max(-120, to_db(detector.loudest)), to_db(detector.threshold)
            print(output.plain(f"{role:<7}{words.device(rig.devices[role]._asdict())}"))
            print(f"       peak {peak_db:.0f} dBFS, threshold {threshold_db:.0f} dBFS: {verdict}")
        for warning in build_result(meter.timeline, meter.options)["warnings"]:
            output.note(warning)
    return 0 if all(detector.lane.all_blocks for detector in lanes.values()) else 1


def _read(args: Namespace) -> tuple[Timeline, Options]:
    options = _options(args, Options())
    match args.paths:
        case [folder] if folder.is_dir():
            found = exports.find_run(folder, captures.TRANSCRIPT, journal.JOURNAL)
            if found.name == captures.TRANSCRIPT:
                options = _options(args, Options(echo_gate="off"))
                return captures.from_capture(found.parent, options), options
            if any(name in args for name in ("mic_threshold_db", "bot_threshold_db", "speech_band")):
                raise BackchatError(
                    "detecting again needs the audio: analyze the session's mic.wav and bot.wav"
                )
            timeline, options = journal.from_journal(found.parent)
            return timeline, _options(args, options)
        case [stereo]:
            return files.from_stereo(stereo, options), options
        case [mic, bot]:
            return files.from_two_files(mic, bot, options), options
    raise BackchatError("analyze takes one conversation: MIC BOT, one stereo file, or a folder")


def _conclude(args: Namespace, result: Result, folder: Path | None) -> int:
    if args.json:
        print(json.dumps(result))
    else:
        output.result(result, with_turns=args.meter_command == "analyze")
    for warning in result["warnings"]:
        output.note(f"Note: {warning}")
    if folder:
        output.note(f"Saved in {folder}")
    failures = gates.failures(result, args.max_p95, args.max_cut_off)
    for failure in failures:
        output.note(f"FAILED: {failure}")
    return int(bool(failures))


def _given(args: Namespace, name: str, default: Any = None) -> Any:
    return getattr(args, name, default)


def _options(args: Namespace, base: Options) -> Options:
    return replace(base, **{each.name: _given(args, each.name) for each in fields(base) if each.name in args})


def _folder(args: Namespace) -> Path | None:
    return None if "no_save" in args else exports.new_folder(_given(args, "out"))


@contextmanager
def _bridge(args: Namespace) -> Iterator["Bridge | None"]:
    from backchat.meter.bridge import Bridge

    bridge = None
    if "rtvi_off" not in args:
        try:
            bridge = Bridge(
                _given(args, "rtvi_host", "127.0.0.1"),
                _given(args, "rtvi_port", PORT),
                _given(args, "rtvi_origin", ()),
            )
            output.note(f"bridge {bridge.url}")
        except BackchatError as error:
            if "rtvi_port" in args or "rtvi_host" in args:
                raise
            output.note(f"Note: {error}. Measuring without it.")
    try:
        yield bridge
    finally:
        if bridge:
            bridge.close()


@contextmanager
def _stop_signals() -> Iterator[list[int]]:
    """Ctrl-C and the like end a recording between two reads, and cannot interrupt its saving."""
    stop: list[int] = []
    numbers = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
    before = [signal.signal(number, lambda got, _: stop.append(got)) for number in numbers]
    try:
        yield stop
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)
