"""The HTML report's file. Its name holds the log position that it was made at, to tell when it is stale."""

import re
import tempfile
from pathlib import Path

from sayback.errors import SaybackError
from sayback.files import is_temporary, write_atomically

_NAME = re.compile(r"report-(\d+)\.html")
_STAGED = re.compile(r"\A\.(.+)\.\w+\Z")


def latest(folder: Path, last_erasure: int, end_of_log: int) -> Path | None:
    """One from beyond the end of the log was made from another database."""
    found = {int(name[1]): path for path in folder.glob("*") if (name := _NAME.fullmatch(path.name))}
    sound = [position for position in found if last_erasure <= position <= end_of_log]
    return found[max(sound)] if sound else None


def save(folder: Path, html: str, position: int) -> None:
    folder.mkdir(mode=0o700, exist_ok=True)
    path = folder / f"report-{position}.html"
    write_privately(path, html)
    clear(folder, keep=path)


def clear(folder: Path, *, keep: Path | None = None) -> None:
    """Delete our reports, even half-written ones. The folder may hold somebody's own files too."""
    for other in folder.glob("*"):
        if other != keep and (is_temporary(other) or _NAME.fullmatch(_STAGED.sub(r"\1", other.name))):
            other.unlink(missing_ok=True)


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
