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
from backchat.cli.exit_status import GATE_BROKEN
from backchat.errors import BackchatError
from backchat.meter import compare as comparing
from backchat.meter import exports, gates, sources, words
from backchat.meter.files import Placement
from backchat.meter.options import Options
from backchat.meter.result import Result, build_result, latencies_ms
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
    calls, placement = sources.find_calls(args.paths), Placement(args.swap_lanes, args.offset)
    left_out = []
    if len(calls) == 1:
        timeline, options = sources.read_call(calls[0], _chosen(args), placement)
        result = build_result(timeline, options)
    else:
        pool = sources.pool_calls(
            calls, _chosen(args), placement, lambda name: output.note(f"Measuring {name}")
        )
        timeline, result, left_out = pool.timeline, pool.result(Options(**_chosen(args))), pool.left_out
    if folder := _folder(args):
        exports.save(folder, result, timeline)
    status = _conclude(args, result, folder)
    if left_out:
        raise BackchatError(f"{len(left_out)} of {len(calls)} calls could not be measured, and are left out")
    return status


def record(args: Namespace) -> int:
    from backchat.meter.live.rig import Rig
    from backchat.meter.live.session import Meter

    with (
        _bridge(args) as bridge,
        closing(Rig(_given(args, "mic"), _given(args, "system"))) as rig,
        _stop_signals() as stop,
    ):
        meter = Meter(rig, Options(**_chosen(args)), bridge)
        timeline = meter.start(_folder(args), "wav" in args)
        output.devices(rig.devices)
        output.note("Recording. Ctrl-C stops.")
        progress = output.AnalysisProgress()
        try:
            while timeline.duration_s < (args.seconds or float("inf")) and not stop:
                time.sleep(_POLL_S)
                meter.poll()
                progress.update(timeline, meter.options)
        finally:
            result = meter.stop()
    return _conclude(args, result, meter.folder)


def call(args: Namespace) -> int:
    from backchat.cli.meter_call import clips_to_say, open_line
    from backchat.meter.caller import Caller, load_clip

    clips = clips_to_say(args)
    question = load_clip(args.over) if args.over else None
    with ExitStack() as stack:
        bridge = stack.enter_context(_bridge(args)) if "rtvi_port" in args else None
        line = stack.enter_context(open_line(args))
        folder, options = _folder(args), replace(Options(speech_band=False), **_chosen(args))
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
                    row = (
                        caller.interrupt(question, clip, args.over_ms / 1000)
                        if question
                        else caller.ask(clip)
                    )
                    output.clip(row)
        except (BackchatError, KeyboardInterrupt) as error:  # the turns so far are still worth having
            failure = error
            caller.timeline.warn(f"The call ended early: {str(error) or 'it was interrupted'}.")
    status = _conclude(args, caller.result(), folder)
    if failure:
        raise failure
    return status


def compare(args: Namespace) -> int:
    a, b = comparing.load_result(args.a), comparing.load_result(args.b)
    comparison = comparing.compare(a, b)
    checked = gates.result_gates(latencies_ms(b), b["summary"], Options(**_chosen(args)))
    if "max_slowdown" in args:
        checked.append(gates.slowdown_gate(comparison, args.max_slowdown))
    if "max_cut_off_rise" in args:
        checked.append(gates.cut_off_rise_gate(comparison, args.max_cut_off_rise))
    if args.json:
        print(json.dumps(comparison | {"gates": checked}))
    else:
        output.comparison(comparison)
    return _verdict(checked)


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
            bluetooth = "  Bluetooth" if device.bluetooth else ""
            print(output.plain(f"  {mark} {described}  [{device.id}]{bluetooth}"))
    print("* is the default")
    return 0


def diagnose(args: Namespace) -> int:
    from backchat.meter.live.rig import Rig
    from backchat.meter.live.session import Meter

    with closing(Rig(_given(args, "mic"), _given(args, "system"))) as rig:
        meter = Meter(rig, Options(**_chosen(args)))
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


def _conclude(args: Namespace, result: Result, folder: Path | None) -> int:
    if args.json:
        print(json.dumps(result))
    else:
        output.result(result, with_turns=args.meter_command == "analyze")
    for warning in result["warnings"]:
        output.note(f"Note: {warning}")
    if folder:
        output.note(f"Saved in {folder}")
    return _verdict(result["gates"])


def _verdict(checked: list[gates.Gate]) -> int:
    for gate in checked:
        output.note(words.gate(gate))
    return 0 if all(gate["passed"] for gate in checked) else GATE_BROKEN


def _given(args: Namespace, name: str, default: Any = None) -> Any:
    return getattr(args, name, default)


def _chosen(args: Namespace) -> dict[str, Any]:
    """The options that were given."""
    return {each.name: getattr(args, each.name) for each in fields(Options) if each.name in args}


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
