"""Reads exports as they come, whether file, folder or zip, and recognises each by its content."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sayback.errors import SaybackError
from sayback.sources import jsonl, slack
from sayback.sources.export import Export, Found, Owner, Reader, ReadOptions, Skipped
from sayback.sources.files import open_files

__all__ = ["Export", "Found", "Owner", "ReadOptions", "Skipped", "open_export"]

# The first to recognise an input reads it, so the more particular formats come first.
READERS: tuple[Reader, ...] = (slack.recognise, jsonl.recognise)


@contextmanager
def open_export(path: Path, options: ReadOptions | None = None) -> Iterator[Export]:
    """Open an export in place. Raises `SaybackError` if it is missing, empty, damaged or unknown."""
    with open_files(path) as files:
        if not any(file.size for file in files):
            raise SaybackError(f"{path} is empty. Download or export it again.")
        export = next(
            filter(None, (recognise(files, options or ReadOptions()) for recognise in READERS)), None
        )
        if export is None:
            raise SaybackError(
                f"{path} is not an export that Sayback can read. Give a Slack export (the zip or its whole "
                'folder), or UTF-8 JSON Lines: one object a line, each with "id", "channel" and "text".'
            )
        yield export
