"""Hands freed memory back to the system."""

import ctypes
import sys


def release_freed_memory() -> None:
    """Loading needs far more than it keeps, and glibc would hold on to the difference."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
