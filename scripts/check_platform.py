"""Exits with one line if Backchat's libraries have no builds for this Python on this system.

It runs before anything is installed, on any Python 3.
"""

import platform
import struct
import sys
import sysconfig

OLDEST_PYTHON = (3, 12) if platform.system() == "Windows" else (3, 11)  # for pipes that do not block
NEWEST_PYTHON = (3, 14)  # onnxruntime and pywebrtc-audio have nothing later
OLDEST_MACOS = 14  # this and the next are onnxruntime's
OLDEST_GLIBC = (2, 28)


def obstacle():
    system, machine = platform.system(), platform.machine().lower()
    if not OLDEST_PYTHON <= sys.version_info[:2] <= NEWEST_PYTHON or sysconfig.get_config_var(
        "Py_GIL_DISABLED"
    ):
        return "Python 3.11 (on Windows 3.12) to 3.14, and not a free-threaded build"
    if struct.calcsize("P") < 8 or machine not in ("x86_64", "amd64", "aarch64", "arm64"):
        return "a 64-bit system and Python, on x86 or ARM"
    if system == "Darwin" and (machine != "arm64" or numbers(platform.mac_ver()[0])[0] < OLDEST_MACOS):
        return "macOS 14 or later on Apple silicon, with a Python that is built for it"
    if system == "Linux":
        library, version = platform.libc_ver()
        if library != "glibc" or numbers(version) < OLDEST_GLIBC:
            return "a Linux with glibc 2.28 or later; on others, use the container in deploy/"
    if system not in ("Darwin", "Linux", "Windows"):
        return "Linux, macOS or Windows"
    return None


def numbers(version):
    return tuple(int(number) for number in version.split(".")[:2])


if __name__ == "__main__":
    needed = obstacle()
    sys.exit(needed and "Backchat needs " + needed + ".")
