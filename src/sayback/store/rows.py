"""Records as table rows, and back."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from pydantic import TypeAdapter, ValidationError

from sayback.events import (
    Alias,
    Channel,
    Erasure,
    Feedback,
    Interaction,
    OptOut,
    Person,
    Placement,
    Record,
    Recount,
    Review,
    Withdrawal,
)
from sayback.message import Message, thread_of

T = TypeVar("T")
Activity = Interaction | Feedback | Review | Placement | Alias | OptOut
# What the store itself says in the log.
Notice = Erasure | Withdrawal | Recount

LIVE, DELETED, ERASED = "live", "deleted", "erased"
NO_THREAD = ""
EARLIEST = -(2**62)
# Starts the key of a record that can happen twice with the same content. Its writer completes the key.
COUNTABLE = "each:"
PAGE = 500
KINDS: dict[type[Any], str] = {
    Channel: "channel",
    Person: "person",
    Interaction: "interaction",
    Feedback: "feedback",
    Review: "review",
    Placement: "placement",
    Alias: "alias",
    OptOut: "opt_out",
    Erasure: "erasure",
    Withdrawal: "withdrawal",
    Recount: "recount",
}
TYPES = {kind: type_ for type_, kind in KINDS.items()}
_ENCODED: list[type[Any]] = [Message, str, *KINDS]
_ADAPTERS: dict[type[Any], TypeAdapter[Any]] = {type_: TypeAdapter(type_) for type_ in _ENCODED}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


class DamagedRow(Exception):
    """A stored body cannot be read."""


class MessageRow(NamedTuple):
    channel: str
    id: str
    state: str
    # Its place in time. None, until it is stored, means after everything that is there already.
    at: int | None
    thread: str = NO_THREAD
    author: str | None = None
    name: str | None = None
    channel_name: str | None = None
    stamps: str | None = None
    body: str | None = None

    def emptied(self, state: str) -> "MessageRow":
        return MessageRow(self.channel, self.id, state, self.at)


class RecordRow(NamedTuple):
    kind: str
    key: str
    body: str


def batches(items: Iterable[T], size: int = PAGE) -> Iterator[list[T]]:
    rest = iter(items)
    while batch := list(islice(rest, size)):
        yield batch


def micros(time: datetime | None) -> int:
    return EARLIEST if time is None else (time - _EPOCH) // _MICROSECOND


def moment(at: int) -> datetime:
    return _EPOCH + at * _MICROSECOND


def encode(record: Record | OptOut | Notice) -> str:
    """JSON with only the fields that the record states."""
    return _ADAPTERS[type(record)].dump_json(record, exclude_defaults=True).decode("utf-8")


def decode(type_: type[T], body: str) -> T:
    try:
        record: T = _ADAPTERS[type_].validate_json(body)
    except ValidationError:
        raise DamagedRow from None
    return record


def parse(stored: str | None) -> dict[str, Any]:
    try:
        return dict(json.loads(stored)) if stored else {}
    except ValueError:
        raise DamagedRow from None


def quoted(id_: str) -> str:
    """An id as it is spelled inside a body."""
    return _ADAPTERS[str].dump_json(id_).decode("utf-8")


def thread_column(message: Message) -> str:
    return thread_of(message) or NO_THREAD


def message_row(message: Message, *, at: int | None, stamps: str | None = None) -> MessageRow:
    """`at` places the message if it has no time of its own."""
    if message.time is not None:
        at = micros(message.time)
    if message.deleted:
        return MessageRow(message.channel, message.id, DELETED, at)
    return MessageRow(
        channel=message.channel,
        id=message.id,
        state=LIVE,
        at=at,
        thread=thread_column(message),
        author=message.author,
        name=message.name,
        channel_name=message.channel_name,
        stamps=stamps,
        body=encode(message),
    )


def as_rows(records: Iterable[Record], *, now: datetime) -> Iterator[MessageRow | RecordRow]:
    at = None
    for record in records:
        if isinstance(record, Message):
            row = message_row(record, at=at)
            at = row.at
            yield row
        elif isinstance(record, Feedback) and record.time is None:
            yield RecordRow(KINDS[Feedback], _key(record), encode(replace(record, time=now)))
        else:
            yield record_row(record)


def record_row(record: Channel | Person | Activity) -> RecordRow:
    key = _key(record)
    return RecordRow(KINDS[type(record)], key, encode(record))


def _key(record: Channel | Person | Activity) -> str:
    match record:
        case Channel():
            return record.channel
        case Person():
            return record.person
        case Interaction(id=str(id_)) | Feedback(id=str(id_)):
            return f"id:{id_}"
        case Interaction(time=datetime()) | Feedback(time=datetime()) | Placement() | Alias() | OptOut():
            return f"once:{_digest(record)}"
        case Interaction() | Feedback() | Review():
            return f"{COUNTABLE}{_digest(record)}:"
    raise TypeError(f"a {type(record).__name__} is not a record")


def _digest(record: Activity) -> str:
    return sha256(encode(record).encode("utf-8")).hexdigest()[:32]
