"""The automatic caller: it speaks clips to an agent and times the answers from their audio.

with SocketLine(url, Surroundings(echo_db=-6)) as line:
    caller = Caller(line)
    for path in paths:
        print(caller.ask(load_clip(path)).latency_ms)
result = caller.result()
"""

from backchat.meter.caller.caller import Caller
from backchat.meter.caller.clips import Clip, load_clip
from backchat.meter.caller.device_line import DeviceLine
from backchat.meter.caller.line import Line, Surroundings
from backchat.meter.caller.socket_line import SocketLine
from backchat.meter.clip_result import ClipResult

__all__ = ["Caller", "Clip", "ClipResult", "DeviceLine", "Line", "SocketLine", "Surroundings", "load_clip"]
