"""Reading the store. Statements on the path of a request are built once, which halves their cost."""

from collections.abc import Iterator
from typing import Any, TypeVar

from sqlalchemy import Connection, FromClause, and_, bindparam, func, or_, select, tuple_

from sayback.events import Deletion, Edit, Erasure, Event
from sayback.message import Message
from sayback.store.forgotten import Forgotten
from sayback.store.rows import EARLIEST, KINDS, TYPES, MessageRow, decode
from sayback.store.tables import log, messages, records

T = TypeVar("T")


def row_columns(table: FromClause) -> list[Any]:
    """The columns that make a `MessageRow`, in its order."""
    return [table.c[field] for field in MessageRow._fields]


LAST_POSITION = select(func.max(log.c.position))
IS_LIVE = messages.c.body.is_not(None)
_HAS_KEY = and_(messages.c.channel == bindparam("channel"), messages.c.id == bindparam("id"))
_LATEST_TIME = select(func.max(messages.c.at))
_ROW = select(messages.c.seq, *row_columns(messages)).where(_HAS_KEY)
_IN_ORDER = select(messages.c.body).where(IS_LIVE).order_by(messages.c.at, messages.c.seq)
_BEFORE = (
    select(messages.c.body)
    .where(messages.c.channel == bindparam("channel"), messages.c.thread == bindparam("thread"), IS_LIVE)
    .where(tuple_(messages.c.at, messages.c.seq) < tuple_(bindparam("at"), bindparam("seq")))
    .order_by(messages.c.at.desc(), messages.c.seq.desc())
    .limit(bindparam("limit"))
)
_RECORDS = (
    select(records.c.body)
    .where(records.c.kind == bindparam("kind"), records.c.body.is_not(None))
    .order_by(records.c.seq)
)
_BODY = func.coalesce(messages.c.body, records.c.body)
_EVENTS = (
    select(log.c.position, log.c.kind, messages.c.channel, messages.c.id, _BODY)
    .select_from(log)
    .outerjoin(messages, messages.c.seq == log.c.ref)
    .outerjoin(records, records.c.seq == log.c.ref)
    .where(log.c.position > bindparam("after"))
    .where(or_(_BODY.is_not(None), and_(log.c.kind == "deletion", messages.c.seq.is_not(None))))
    .order_by(log.c.position)
    .limit(bindparam("limit"))
)


def position(connection: Connection) -> int:
    return connection.scalar(LAST_POSITION) or 0


def latest_time(connection: Connection) -> int:
    latest: int | None = connection.scalar(_LATEST_TIME)
    return EARLIEST if latest is None else latest


def stored_row(connection: Connection, channel: str, id_: str) -> tuple[int, MessageRow] | None:
    found = connection.execute(_ROW, {"channel": channel, "id": id_}).first()
    return None if found is None else (found[0], MessageRow(*found[1:]))


def messages_in_order(connection: Connection) -> Iterator[Message]:
    with connection.execute(_IN_ORDER.execution_options(yield_per=500)) as result:
        for body in result.scalars():
            yield decode(Message, body)


def before(connection: Connection, message: Message, limit: int) -> list[Message]:
    found = stored_row(connection, *message.key)
    if found is None:
        return []
    seq, row = found
    where = {"channel": row.channel, "thread": row.thread, "at": row.at, "seq": seq, "limit": limit}
    return [decode(Message, body) for body in reversed(connection.scalars(_BEFORE, where).all())]


def all_of(connection: Connection, type_: type[T]) -> list[T]:
    return [decode(type_, body) for body in connection.scalars(_RECORDS, {"kind": KINDS[type_]}).all()]


def forgotten(connection: Connection) -> Forgotten:
    return Forgotten(all_of(connection, Erasure))


def events(connection: Connection, after: int, limit: int) -> list[tuple[int, Event]]:
    rows = connection.execute(_EVENTS, {"after": after, "limit": limit}).all()
    return [(row[0], _event(*row[1:])) for row in rows]


def _event(kind: str, channel: str, id_: str, body: str) -> Event:
    match kind:
        case "message":
            return decode(Message, body)
        case "edit":
            return Edit(decode(Message, body))
        case "deletion":
            return Deletion(channel, id_)
    record: Event = decode(TYPES[kind], body)
    return record
