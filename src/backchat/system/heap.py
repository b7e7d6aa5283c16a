"""Keeps glibc's allocator from holding on to memory. Other systems' allocators need no help."""

import ctypes
import platform

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_ARENA_MAX = -8


def share_one_heap() -> None:
    """Before threads start. With a heap for each, a server grows by a tenth as its callers come and go."""
    if _GLIBC:
        _GLIBC.mallopt(_M_ARENA_MAX, 1)


def return_free_memory() -> None:
    """After loading or a long turn, that is over 100 MB."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)
