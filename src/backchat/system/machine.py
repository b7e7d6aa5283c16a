"""What this machine has to run models on, within the limits of any container around it."""

import math
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import psutil

from backchat.errors import BackchatError

_WATCHING_S = 0.2
_BUSY_PERCENT = 35  # one busy core of two is over this, and an idle desktop is under it
# A llama.cpp thread that is waiting for the others spins this many times, about half a millisecond, and then
# sleeps. OpenMP's default is ten times as long. Beside a busy program, a thread then wastes its whole share
# of a core waiting for one that is not running, and a token takes seconds.
_BARRIER_SPINS = 30_000


@dataclass(frozen=True)
class Machine:
    cores: int
    memory_gb: float
    gpu: str | None = None  # one that the installed build of llama.cpp can use


def this_machine() -> Machine:
    gpu = None
    with suppress(BackchatError):  # llama.cpp cannot run here
        gpu = gpu_name()
    return Machine(usable_cores(), usable_memory_gb(), gpu)


def is_busy() -> bool:
    """Whether other work has enough of this process's CPUs, just now, to spoil a measurement."""
    percents = psutil.cpu_percent(_WATCHING_S, percpu=True)
    allowed = allowed_cpus()
    ours = [percent for cpu, percent in enumerate(percents) if cpu in allowed] or percents
    return sum(ours) / len(ours) > _BUSY_PERCENT


def allowed_cpus() -> set[int]:
    """The CPUs that this process may run on. Empty if the system does not say."""
    return os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else set()


@cache
def usable_cores(root: Path = Path("/")) -> int:
    """Physical cores that this process may keep busy. A second thread on a core only slows ggml."""
    cores: float = psutil.cpu_count(logical=False) or os.cpu_count() or 1
    if allowed := allowed_cpus():
        topology = root / "sys/devices/system/cpu"
        cores = len({_read(topology / f"cpu{cpu}/topology/thread_siblings_list") or cpu for cpu in allowed})
    for group in _cgroups(root, "cpu"):
        version_1 = f"{_read(group / 'cpu.cfs_quota_us')} {_read(group / 'cpu.cfs_period_us')}"
        quota, _, period = (_read(group / "cpu.max") or version_1).partition(" ")
        if quota.isdigit():  # no limit is "max", or -1
            cores = min(cores, int(quota) / int(period))
    return max(1, math.floor(cores))


def usable_memory_gb(root: Path = Path("/")) -> float:
    names = ("memory.max", "memory.limit_in_bytes")
    limits = (_read(group / name) for group in _cgroups(root, "memory") for name in names)
    return min([psutil.virtual_memory().total, *(int(limit) for limit in limits if limit.isdigit())]) / 2**30


@cache
def llama_cpp() -> ModuleType:
    """The library, which is slow to import and not needed with a brain elsewhere."""
    if _lacks_avx2() and _llama_cpp_needs_avx2():
        raise BackchatError(
            "this processor has no AVX2, which the installed llama.cpp needs; use --llm-url, "
            "build xllamacpp from source, or give this virtual machine the host's CPU type"
        )
    with _environment_default("GOMP_SPINCOUNT", str(_BARRIER_SPINS)):
        import xllamacpp

    library: ModuleType = xllamacpp
    return library


@contextmanager
def _environment_default(name: str, value: str) -> Iterator[None]:
    """For a library that reads a variable as it loads. Child processes do not inherit it afterwards."""
    was_set = name in os.environ
    os.environ.setdefault(name, value)
    try:
        yield
    finally:
        if not was_set:
            del os.environ[name]


def _lacks_avx2() -> bool:
    from numpy._core._multiarray_umath import __cpu_features__ as features  # type: ignore[import-not-found]

    return bool(features.get("SSE2") and not features.get("AVX2"))  # SSE2 shows that the processor is x86


def _llama_cpp_needs_avx2() -> bool:
    """Asked in a child process, since merely importing such a build may end in an illegal instruction."""
    command = [sys.executable, "-P", "-c", "import xllamacpp; print(xllamacpp.get_system_info())"]
    child = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    return child.returncode != 0 or "AVX2 = 1" in child.stdout


def gpu_name() -> str | None:
    return next((str(gpu["description"]) for gpu in _gpus()), None)


def gpu_room_mb(spare_mb: float) -> float:
    """The free memory of all GPUs, less `spare_mb` on each. Infinite if the driver does not say."""
    known = [gpu["memory_free"] / 2**20 for gpu in _gpus() if gpu["memory_total"]]
    return sum(max(0, free_mb - spare_mb) for free_mb in known) if known else math.inf


def _gpus() -> list[dict[str, Any]]:
    return [device for device in llama_cpp().get_device_info() if device["type"].name.endswith("GPU")]


def _cgroups(root: Path, controller: str) -> Iterator[Path]:
    """This process's control group and those above it, any of which may set a limit."""
    for line in _read(root / "proc/self/cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            group = Path(path.lstrip("/"))
            yield from (root / "sys/fs/cgroup" / controllers / level for level in (group, *group.parents))


def _read(path: Path) -> str:
    with suppress(OSError):
        return path.read_text().strip()
    return ""
