"""Keeps glibc's allocator from holding on to memory. Other systems' allocators need no help."""

import ctypes
import platform

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_ARENA_MAX = -8


def share_one_heap() -> None:
    """Call before any thread starts.

    With a heap for each thread, a server grows by a tenth as callers come and go.
    """
    if _GLIBC:
        _GLIBC.mallopt(_M_ARENA_MAX, 1)


def return_free_memory() -> None:
    """Give freed memory back to the system. After loading or a long turn, that is over 100 MB."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)
