"""Sayback's own format: one JSON object a line."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pydantic import TypeAdapter

from sayback.events import Interaction
from sayback.message import Message
from sayback.progress import SILENT, Progress
from sayback.sources.chat import whole
from sayback.sources.export import Found, ReadOptions
from sayback.sources.files import File
from sayback.sources.json_records import RecordFile, record_file
from sayback.sources.skipping import NOT_AN_OBJECT, Skip

ORDER = 80
DESCRIPTION = 'JSON Lines, each with "id", "channel" and "text"'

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
    parts: Sequence[RecordFile]
    options: ReadOptions
    format = "JSON Lines"

    @property
    def files(self) -> list[File]:
        return [part.file for part in self.parts]

    def records(self, progress: Progress = SILENT) -> Iterator[Found]:
        with progress.step("Reading messages", sum(file.size for file in self.files)) as advance:
            for part in self.parts:
                prefix = f"{part.file.path}, " if len(self.parts) > 1 else ""
                yield from part.read(lambda given: _record(given, self.options), advance, prefix=prefix)


def recognise(files: Sequence[File], options: ReadOptions) -> JsonLines | None:
    parts = [part for file in files if (part := record_file(file, _is_record, lines=LINES_TO_RECOGNISE))]
    return JsonLines(parts, options) if parts else None


def to_json(message: Message) -> str:
    """One line, without its line ending, that leaves out defaults and reads back equal."""
    return _MESSAGE.dump_json(message, exclude_defaults=True).decode("utf-8")


def _is_record(keys: Collection[str]) -> bool:
    return sum(key in keys for key in _MESSAGE_KEYS) > 1 or _is_interaction(keys)


def _record(given: Any, options: ReadOptions) -> Message | Interaction:
    if not isinstance(given, dict):
        raise Skip(NOT_AN_OBJECT)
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
    for key in ("reply_to", "thread"):
        if key in fields and not isinstance(fields.get("id"), float):
            fields[key] = whole(fields[key])
    if _is_interaction(fields):
        return _INTERACTION.validate_python(fields)
    if fields.get("deleted") is True:
        fields.setdefault("text", "")
    if options.public:
        fields.setdefault("public", True)
    return _MESSAGE.validate_python(fields)


def _is_interaction(keys: Collection[str]) -> bool:
    return "text" not in keys and all(key in keys for key in _INTERACTION_KEYS)
