"""ONNX Runtime, and how many threads its work may take."""

import os
import sys

from sayback.errors import SaybackError

try:
    import onnxruntime as onnxruntime
except ImportError as error:
    if sys.platform != "win32" or isinstance(error, ModuleNotFoundError):
        raise
    raise SaybackError(
        "ONNX Runtime could not be loaded. It needs Microsoft's Visual C++ runtime: install "
        "https://aka.ms/vs/17/release/vc_redist.x64.exe and try again."
    ) from error


def thread_count() -> int:
    """OMP_NUM_THREADS is how a container says that it may not use all of its machine's cores."""
    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if asked.isdecimal() and int(asked):
        return int(asked)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
