"""A file of JSON records: one a line, in a list, or spread over several lines each."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from sayback.errors import SaybackError
from sayback.sources.export import Skipped
from sayback.sources.files import MAX_LINE, Advance, File
from sayback.sources.json_stream import glance, select
from sayback.sources.parsing import BadJson, parse_json
from sayback.sources.skipping import or_skipped

# A longer line than `MAX_LINE` is skipped, but one that runs on this far is no record at all.
MAX_SKIPPED_LINE = 128 * 2**20

# Programs often put their list under one of these keys.
_LISTS = {"item.": "*", "data.item.": "data.*", "messages.item.": "messages.*"}
_INDENTED = re.compile(r"\s*\{ *[\r\n]")

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class RecordFile:
    file: File
    # Where `select` finds the records, or None if each is a line.
    paths: Sequence[str] | None

    def read(self, convert: Callable[[Any], T], advance: Advance, *, prefix: str) -> Iterator[T | Skipped]:
        """`prefix` starts the place that is given for a skipped record."""
        if self.paths is None:
            for number, line in _numbered_lines(self.file, advance):
                yield or_skipped(lambda text: convert(_parsed(text)), line, f"{prefix}line {number}")
        else:
            for number, (_, record) in enumerate(select(self.file, self.paths, advance), start=1):
                yield or_skipped(convert, record, f"{prefix}record {number}")


def record_file(file: File, is_record: Callable[[Collection[str]], bool], *, lines: int) -> RecordFile | None:
    """`is_record` goes by a record's keys, and must accept one within so many `lines` of the start."""
    seen = glance(file)
    if is_record(seen.keys()):
        return RecordFile(file, () if _INDENTED.match(file.head_text(256)) else None)
    for start, path in _LISTS.items():
        if is_record({key.removeprefix(start) for key in seen if key.startswith(start)}):
            return RecordFile(file, [path])
    for _, line in islice(_numbered_lines(file), lines):
        with suppress(BadJson):
            if "{" in line[:64] and isinstance(record := _parsed(line), dict) and is_record(record):
                return RecordFile(file, None)
    return None


def _parsed(line: str) -> Any:
    if len(line) > MAX_LINE:
        raise BadJson(f"line longer than {MAX_LINE // 2**20} MB")
    # Some dumps pad their lines with NULs, and files that were joined keep their byte order marks.
    return parse_json(line.strip("\0\n\ufeff"))


def _numbered_lines(file: File, advance: Advance = lambda done: None) -> Iterator[tuple[int, str]]:
    """Those that are not blank. One past the limit comes cut to just over it."""
    with file.text(advance, errors="backslashreplace") as text:
        next_line = partial(text.readline, MAX_LINE + 1)
        for number, line in enumerate(iter(next_line, ""), start=1):
            part, length = line, len(line)
            while len(part) > MAX_LINE and not part.endswith("\n"):
                if length > MAX_SKIPPED_LINE:
                    raise SaybackError(
                        f"Line {number} of {file.label} is longer than {MAX_SKIPPED_LINE // 2**20} MB. "
                        "JSON Lines needs each message on a line of its own."
                    )
                part = next_line()
                length += len(part)
            if length > MAX_LINE or not line.isspace():
                yield number, line
