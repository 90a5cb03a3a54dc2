"""Soc2Seq (Bhatia et al. 2017): an LSTM that replies as one person in one place would.

This package is used only with the extra `soc2seq`, and nothing else imports what the extra installs.
The modules at this level answer, on ONNX Runtime and NumPy, and can always be imported.
"""

import re
from importlib.util import find_spec
from pathlib import Path

from sayback.errors import SaybackError
from sayback.files import is_temporary

_CHECKPOINT = re.compile(r"soc2seq-[0-9a-f]{32}\.(safetensors|partial)")
INSTALL = 'pip install "sayback[soc2seq]"'
_EXTRA_MODULES = ("torch", "numba", "reverse_geocode")


def is_installed() -> bool:
    return all(map(find_spec, _EXTRA_MODULES))


def require(what: str) -> None:
    if not is_installed():
        raise SaybackError(f"{what} needs Sayback's extra `soc2seq`. Install it with: {INSTALL}")


def checkpoints_in(folder: Path) -> list[Path]:
    """Those that Soc2Seq's training wrote, whole or not."""
    return [file for file in folder.iterdir() if _CHECKPOINT.fullmatch(file.name) or is_temporary(file)]
