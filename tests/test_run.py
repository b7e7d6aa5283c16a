"""`./run` on systems that it cannot install on, and among several Pythons."""

import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
CHECK = str(ROOT / "scripts" / "check_platform.py")


@pytest.mark.parametrize(
    ("system", "machine", "version", "needed"),
    [
        ("Linux", "aarch64", ("glibc", "2.36"), None),
        ("Linux", "x86_64", ("glibc", "2.17"), "glibc 2.28"),
        ("Linux", "x86_64", ("", ""), "glibc 2.28"),
        ("Linux", "armv7l", ("glibc", "2.36"), "64-bit"),
        ("Darwin", "arm64", ("15.1.1",), None),
        ("Darwin", "arm64", ("13.6",), "macOS 14"),
        ("Darwin", "x86_64", ("15.1",), "Apple silicon"),
        ("Windows", "AMD64", (), "on Windows 3.12" if sys.version_info < (3, 12) else None),
        ("FreeBSD", "amd64", (), "Linux, macOS or Windows"),
    ],
)
def test_a_system_with_no_builds_is_named(monkeypatch, system, machine, version, needed):
    for name, value in {
        "system": system,
        "machine": machine,
        "libc_ver": version,
        "mac_ver": version,
    }.items():
        monkeypatch.setattr(f"platform.{name}", lambda value=value: value)
    obstacle = runpy.run_path(CHECK)["obstacle"]()
    assert needed in obstacle if needed else obstacle is None


@pytest.fixture
def run_with(tmp_path):
    """Runs a copy of `./run` with only these Pythons, each claiming its version. None installs."""
    checkout, programs = tmp_path / "a checkout", tmp_path / "programs"
    shutil.copytree(ROOT / "scripts", checkout / "scripts")
    for name in ("run", "pyproject.toml"):
        shutil.copy(ROOT / name, checkout)
    programs.mkdir()
    for name in ("dirname", "cmp"):
        (programs / name).symlink_to(shutil.which(name))

    def run_with(pythons):
        for name, version in pythons.items():
            claim = f"import sys; sys.version_info = {version}; exec(open(sys.argv[1]).read())"
            script = (
                f'[ "$1" = -m ] && echo "{name} $2" >&2 && exit 7\nexec "{sys.executable}" -c "{claim}" "$1"'
            )
            (programs / name).write_text(f"#!/bin/sh\n{script}\n")
            (programs / name).chmod(0o755)
        return subprocess.run(
            [checkout / "run"], env={"PATH": os.fspath(programs)}, capture_output=True, text=True
        )

    return run_with


def test_another_installed_python_is_used_if_the_usual_one_will_not_do(run_with):
    assert run_with({"python3": (3, 15), "python3.12": (3, 12)}).stderr == "python3.12 venv\n"


@pytest.mark.parametrize("pythons", [{}, {"python3": (3, 15)}, {"python3": (3, 9)}])
def test_with_no_python_that_will_do_it_says_so_in_one_line(run_with, pythons):
    ended = run_with(pythons)
    assert ended.returncode == 1
    assert ended.stderr.startswith("Backchat needs Python 3.11") and ended.stderr.count("\n") == 1
