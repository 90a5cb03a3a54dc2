"""Reading the store. Statements on the path of a request are built once, which halves their cost."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

from sqlalchemy import (
    ColumnElement,
    Connection,
    FromClause,
    Select,
    Table,
    and_,
    bindparam,
    func,
    or_,
    select,
    tuple_,
)

from sayback.events import Alias, Deletion, Edit, Erasure, Event, OptOut
from sayback.message import Message
from sayback.store.alias_map import AliasMap
from sayback.store.forgotten import Forgotten
from sayback.store.keys import same
from sayback.store.rows import EARLIEST, KINDS, PAGE, TYPES, MessageRow, decode, quoted
from sayback.store.tables import log, messages, records

T = TypeVar("T")


def row_columns(table: FromClause) -> list[Any]:
    """The columns that make a `MessageRow`, in its order."""
    return [table.c[field] for field in MessageRow._fields]


LAST_POSITION = select(func.max(log.c.position))
IS_LIVE = messages.c.body.is_not(None)
_HAS_KEY = and_(same(messages.c.channel, bindparam("channel")), same(messages.c.id, bindparam("id")))
_LATEST_TIME = select(func.max(messages.c.at))
_ROW = select(messages.c.seq, *row_columns(messages)).where(_HAS_KEY)
_IN_ORDER = select(messages.c.body).where(IS_LIVE).order_by(messages.c.at, messages.c.seq)
_BEFORE = (
    select(messages.c.body)
    .where(
        same(messages.c.channel, bindparam("channel")), same(messages.c.thread, bindparam("thread")), IS_LIVE
    )
    .where(tuple_(messages.c.at, messages.c.seq) < tuple_(bindparam("at"), bindparam("seq")))
    .order_by(messages.c.at.desc(), messages.c.seq.desc())
    .limit(bindparam("limit"))
)
_RECORDS = (
    select(records.c.seq, records.c.body)
    .where(records.c.kind == bindparam("kind"), records.c.body.is_not(None))
    .order_by(records.c.seq)
)
_BODY = func.coalesce(messages.c.body, records.c.body)
_IS_MESSAGE = messages.c.seq.is_not(None)
_IS_DELETION = and_(log.c.kind == "deletion", _IS_MESSAGE)
_ENTRIES = (
    select(log.c.position, log.c.kind, messages.c.channel, messages.c.id, _BODY)
    .select_from(log)
    .outerjoin(messages, messages.c.seq == log.c.ref)
    .outerjoin(records, records.c.seq == log.c.ref)
    .where(log.c.position > bindparam("after"))
    .order_by(log.c.position)
    .limit(bindparam("limit"))
)
_EVENTS = _ENTRIES.where(or_(_BODY.is_not(None), _IS_DELETION))
_NEWS = _ENTRIES.where(
    or_(
        and_(log.c.position == log.c.ref, _BODY.is_not(None)),
        and_(log.c.ref <= bindparam("since"), or_(_BODY.is_not(None), _IS_MESSAGE)),
        _IS_DELETION,
    )
)


def mentions(table: Table, *ids: str) -> ColumnElement[bool]:
    """True for every row whose body holds one of the ids, and for a few others."""
    return or_(*(table.c.body.contains(quoted(id_), autoescape=True) for id_ in ids))


def pages(
    connection: Connection, query: Select[*tuple[Any, ...]], key: ColumnElement[int]
) -> Iterator[Sequence[Any]]:
    """Page through a query, with `key` added to the end of each row. The table may change in between."""
    query = query.add_columns(key.label("page_key")).where(key > bindparam("after")).order_by(key).limit(PAGE)
    after = 0
    while page := connection.execute(query, {"after": after}).all():
        yield page
        after = page[-1][-1]


def position(connection: Connection) -> int:
    return connection.scalar(LAST_POSITION) or 0


def latest_time(connection: Connection) -> int:
    latest: int | None = connection.scalar(_LATEST_TIME)
    return EARLIEST if latest is None else latest


def stored_row(connection: Connection, channel: str, id_: str) -> tuple[int, MessageRow] | None:
    found = connection.execute(_ROW, {"channel": channel, "id": id_}).first()
    return None if found is None else (found[0], MessageRow(*found[1:]))


def is_stored(connection: Connection, channel: str, id_: str) -> bool:
    found = stored_row(connection, channel, id_)
    return found is not None and found[1].body is not None


def messages_in_order(
    connection: Connection, *which: ColumnElement[bool], span: slice | None = None
) -> Iterator[Message]:
    query = _IN_ORDER.where(*which).slice(span.start, span.stop) if span else _IN_ORDER.where(*which)
    with connection.execute(query.execution_options(yield_per=PAGE)) as result:
        for body in result.scalars():
            yield decode(Message, body)


def before(connection: Connection, message: Message, limit: int) -> list[Message]:
    found = stored_row(connection, *message.key)
    if found is None:
        return []
    seq, row = found
    where = {"channel": row.channel, "thread": row.thread, "at": row.at, "seq": seq, "limit": limit}
    return [decode(Message, body) for body in reversed(connection.scalars(_BEFORE, where).all())]


def with_seq(connection: Connection, type_: type[T]) -> list[tuple[int, T]]:
    return [
        (seq, decode(type_, body)) for seq, body in connection.execute(_RECORDS, {"kind": KINDS[type_]}).all()
    ]


def all_of(connection: Connection, type_: type[T]) -> list[T]:
    return [record for _, record in with_seq(connection, type_)]


def alias_map(connection: Connection) -> AliasMap:
    return AliasMap(all_of(connection, Alias), all_of(connection, OptOut))


def forgotten(connection: Connection) -> Forgotten:
    return Forgotten(all_of(connection, Erasure))


def events(connection: Connection, after: int, limit: int, since: int | None) -> list[tuple[int, Event]]:
    query = _EVENTS if since is None else _NEWS
    rows = connection.execute(query, {"after": after, "limit": limit, "since": since}).all()
    return [(row[0], _event(*row[1:])) for row in rows]


def _event(kind: str, channel: str, id_: str, body: str | None) -> Event:
    if kind == "deletion" or body is None:
        return Deletion(channel, id_)
    if kind == "message":
        return decode(Message, body)
    if kind == "edit":
        return Edit(decode(Message, body))
    record: Event = decode(TYPES[kind], body)
    return record
