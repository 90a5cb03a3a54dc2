"""The HTML report's file. Its name holds the log position that it was made at, to tell when it is stale."""

import math
import re
import tempfile
from contextlib import suppress
from pathlib import Path

from sayback.errors import SaybackError
from sayback.files import is_temporary, write_atomically

_NAME = re.compile(r"sayback-report-(\d+)\.html")
# Release 0.1 used names that anyone might, so those files must also begin as a report does.
_OLD_NAME = re.compile(r"report-(\d+)\.html")
_OLD_STAGED = re.compile(r"\.report-\d+\.html\.\w+")
_TITLE = b"<title>Sayback report, "
_HEAD_BYTES = 1_000


def latest(folder: Path, last_erasure: int, end_of_log: int) -> Path | None:
    """One from beyond the end of the log was made from another database."""
    sound = {path: at for path, at in _saved(folder).items() if last_erasure <= at <= end_of_log}
    return max(sound, key=sound.__getitem__, default=None)


def save(folder: Path, html: str, position: int) -> None:
    folder.mkdir(mode=0o700, exist_ok=True)
    path = folder / f"sayback-report-{position}.html"
    write_privately(path, html)
    clear(folder, keep=path)


def clear(folder: Path, *, before: float = math.inf, keep: Path | None = None) -> None:
    """Delete our reports, and all half-written ones. The folder may hold somebody's own files too."""
    unwanted = [path for path, position in _saved(folder).items() if position < before and path != keep]
    for path in folder.glob("*"):
        if path in unwanted or is_temporary(path) or (_OLD_STAGED.fullmatch(path.name) and _is_report(path)):
            path.unlink(missing_ok=True)


def _saved(folder: Path) -> dict[Path, int]:
    return {
        path: int(name[1])
        for path in folder.glob("*")
        if (name := _NAME.fullmatch(path.name) or _OLD_NAME.fullmatch(path.name))
        and (name.re is _NAME or _is_report(path))
    }


def _is_report(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return _TITLE in file.read(_HEAD_BYTES)
    return False


def checked_destination(name: str | Path) -> Path:
    """So that a bad path fails before the evaluation, and not after it."""
    path = Path(name).expanduser().resolve()
    if path.exists() and not path.is_file():
        raise SaybackError(
            f"Cannot write the report to {name}: it is not a file. Name one, such as report.html."
        )
    try:
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise SaybackError(
            f"Cannot write the report to {name}: {error.strerror}. Name another file."
        ) from error
    return path


def write_privately(path: Path, html: str) -> None:
    write_atomically(path, html.encode("utf-8", "replace"))
