"""Sayback's own format: one JSON object a line."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Any

from pydantic import TypeAdapter, ValidationError

from sayback.errors import SaybackError
from sayback.events import Interaction
from sayback.message import Message
from sayback.progress import SILENT, Progress
from sayback.sources.export import Found, ReadOptions, Skipped
from sayback.sources.files import MAX_LINE as MAX_LINE
from sayback.sources.files import File
from sayback.sources.parsing import BadJson, parse_json, reason_for

ORDER = 80
DESCRIPTION = 'JSON Lines in UTF-8, each with "id", "channel" and "text"'

# A longer line is skipped, but one that runs on this far is no record at all.
MAX_SKIPPED_LINE = 128 * 2**20
LINES_TO_RECOGNISE = 1_000

_UNIX_TIME = re.compile(r"\d{9,}(\.\d+)?")
_MESSAGE = TypeAdapter(Message)
_INTERACTION = TypeAdapter(Interaction)
_MESSAGE_KEYS = {"id", "channel", "text"}
_INTERACTION_KEYS = {"kind", "user", "target"}
# Tables converted to JSON write a missing value as "", which none of these can really be.
_NEVER_BLANK = {"author", "time", "edited", "reply_to", "thread"}


@dataclass(frozen=True, slots=True)
class JsonLines:
    files: Sequence[File]
    options: ReadOptions
    format = "JSON Lines"

    def records(self, progress: Progress = SILENT) -> Iterator[Found]:
        with progress.step("Reading messages", sum(file.size for file in self.files)) as advance:
            for file in self.files:
                prefix = f"{file.path}, " if len(self.files) > 1 else ""
                for number, line in numbered_lines(file, advance):
                    yield _read(line, f"{prefix}line {number}", self.options)


def recognise(files: Sequence[File], options: ReadOptions) -> JsonLines | None:
    ours = [file for file in files if _holds_records(file)]
    return JsonLines(ours, options) if ours else None


def to_json(message: Message) -> str:
    """One line, without its line ending, that leaves out defaults and reads back equal."""
    return _MESSAGE.dump_json(message, exclude_defaults=True).decode("utf-8")


def _holds_records(file: File) -> bool:
    for number, line in islice(numbered_lines(file), LINES_TO_RECOGNISE):
        if number == 1 and line.strip() == b"[":
            return False  # A JSON array, whose last item alone would pass for a line.
        try:
            fields = parse_json(line) if b"{" in line[:64] else None
        except BadJson:
            continue
        if isinstance(fields, dict) and (len(fields.keys() & _MESSAGE_KEYS) > 1 or _is_interaction(fields)):
            return True
    return False


def numbered_lines(
    file: File, advance: Callable[[int], None] = lambda done: None
) -> Iterator[tuple[int, bytes]]:
    """Numbered lines that are not blank. One past the limit comes cut to just over it."""
    with file.open(advance) as stream:
        for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE + 1), b""), start=1):
            part, length = line, len(line)
            while len(part) > MAX_LINE and not part.endswith(b"\n"):
                if length > MAX_SKIPPED_LINE:
                    raise SaybackError(
                        f"Line {number} of {file.label} is longer than {MAX_SKIPPED_LINE // 2**20} MB. "
                        "JSON Lines needs each message on a line of its own."
                    )
                part = stream.readline(MAX_LINE + 1)
                length += len(part)
            if length > MAX_LINE or not line.isspace():
                yield number, line


def _read(line: bytes, where: str, options: ReadOptions) -> Message | Interaction | Skipped:
    if len(line) > MAX_LINE:
        return Skipped(f"line longer than {MAX_LINE // 2**20} MB", where)
    try:
        fields = parse_json(line)
        return _record(fields, options) if isinstance(fields, dict) else Skipped("not a JSON object", where)
    except BadJson as error:
        return Skipped(str(error), where)
    except ValidationError as error:
        return Skipped(reason_for(error), where)


def _record(given: dict[str, Any], options: ReadOptions) -> Message | Interaction:
    fields = {
        key: value
        for key, value in given.items()
        if value is not None and not (value == "" and key in _NEVER_BLANK)
    }
    for key in ("time", "edited"):
        # pydantic lacks some ISO 8601 forms, and would take "20240314" for a count of seconds.
        if isinstance(time := fields.get(key), str) and not _UNIX_TIME.fullmatch(time):
            with suppress(ValueError):
                moment = datetime.fromisoformat(time.strip())
                fields[key] = moment if moment.tzinfo else moment.replace(tzinfo=options.zone)
    if _is_interaction(fields):
        return _INTERACTION.validate_python(fields)
    if fields.get("deleted") is True:
        fields.setdefault("text", "")
    if options.public:
        fields.setdefault("public", True)
    return _MESSAGE.validate_python(fields)


def _is_interaction(fields: dict[str, Any]) -> bool:
    return "text" not in fields and fields.keys() >= _INTERACTION_KEYS
