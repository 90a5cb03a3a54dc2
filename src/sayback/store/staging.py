"""An import's waiting room: temporary tables, which vanish with their connection or process."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from sqlalchemy import (
    Column,
    ColumnElement,
    Connection,
    FromClause,
    Index,
    MetaData,
    Select,
    Table,
    Text,
    and_,
    bindparam,
    delete,
    func,
    insert,
    select,
    update,
)

from sayback.store.database import insert_many
from sayback.store.forgotten import Forgotten
from sayback.store.merge import merge_messages, outcome
from sayback.store.queries import row_columns
from sayback.store.rows import PAGE, MessageRow, RecordRow, batches
from sayback.store.tables import Serial, log, message_columns, messages

_WIDTH = len(MessageRow._fields)
_temporary = MetaData()

staged_messages = Table(
    "staged_messages",
    _temporary,
    Column("arrival", Serial, primary_key=True, autoincrement=False),
    *message_columns(),
    Index("staged_messages_by_key", "channel", "id", "arrival"),
    prefixes=["TEMPORARY"],
)
staged_records = Table(
    "staged_records",
    _temporary,
    Column("arrival", Serial, primary_key=True, autoincrement=False),
    Column("kind", Text),
    Column("key", Text),
    Column("body", Text),
    prefixes=["TEMPORARY"],
)
# What each stored message is to become, where the import's copy is not the same.
revised = Table(
    "revised",
    _temporary,
    Column("seq", Serial, primary_key=True, autoincrement=False),
    Column("outcome", Text),
    *message_columns(),
    prefixes=["TEMPORARY"],
)


def same_key(one: FromClause, other: FromClause) -> ColumnElement[bool]:
    return and_(one.c.channel == other.c.channel, one.c.id == other.c.id)


def create(connection: Connection) -> None:
    _temporary.create_all(connection, checkfirst=False)


def stage(connection: Connection, rows: Iterable[MessageRow | RecordRow]) -> int:
    """Take in the rows without touching the store, and count the messages."""
    count = 0
    for page in batches(enumerate(rows, start=1)):
        copies = [(arrival, *row) for arrival, row in page if isinstance(row, MessageRow)]
        others = [(arrival, *row) for arrival, row in page if isinstance(row, RecordRow)]
        insert_many(connection, staged_messages, copies)
        insert_many(connection, staged_records, others)
        count += len(copies)
    return count


def screen(connection: Connection, forgotten: Forgotten) -> int:
    """Take out whatever has been forgotten, and count the messages refused."""
    refused = 0
    for page in _pages(connection, select(staged_messages), staged_messages):
        rows = {row[0]: MessageRow._make(row[1:]) for row in page}
        kept = {at: forgotten.screen_message(row) for at, row in rows.items()}
        changed = {at: row._asdict() for at, row in kept.items() if row and row != rows[at]}
        dropped = [at for at, row in kept.items() if row is None]
        _rewrite(connection, staged_messages, changed, dropped)
        refused += len(dropped)
    for page in _pages(connection, select(staged_records), staged_records):
        bodies = [(row, forgotten.screen_record(row.kind, row.body)) for row in page]
        changed = {row.arrival: {"body": body} for row, body in bodies if body and body != row.body}
        _rewrite(connection, staged_records, changed, [row.arrival for row, body in bodies if body is None])
    return refused


def fold_copies(connection: Connection) -> None:
    """Merge each further copy of a message into the first."""
    later, first, any_copy = (staged_messages.alias(name) for name in ("later", "earliest", "any_copy"))
    first_arrival = select(func.min(any_copy.c.arrival)).where(same_key(any_copy, later)).scalar_subquery()
    pairs = (
        select(later.c.arrival, first.c.arrival, *row_columns(first), *row_columns(later))
        .join_from(later, first, first.c.arrival == first_arrival.correlate(later))
        .where(first.c.arrival != later.c.arrival)
    )
    for page in _pages(connection, pairs, later):
        folded: dict[int, MessageRow] = {}
        for row in page:
            held, copy = _pair(row)
            folded[row[1]] = merge_messages(folded.get(row[1], held), copy)
        changed = {at: row._asdict() for at, row in folded.items()}
        _rewrite(connection, staged_messages, changed, [row[0] for row in page])


def revise(connection: Connection, *, since: int | None = None) -> None:
    """Merge staged messages with stored ones: all of them, or those logged after `since`."""
    stale = delete(revised)
    pairs = (
        select(staged_messages.c.arrival, messages.c.seq)
        .add_columns(*row_columns(messages), *row_columns(staged_messages))
        .join_from(staged_messages, messages, same_key(staged_messages, messages))
        .where(
            staged_messages.c.body.is_distinct_from(messages.c.body)
            | staged_messages.c.stamps.is_distinct_from(messages.c.stamps)
        )
    )
    if since is not None:
        touched = select(log.c.ref).where(log.c.position > since)
        stale = stale.where(revised.c.seq.in_(touched))
        pairs = pairs.where(messages.c.seq.in_(touched))
    connection.execute(stale)
    with connection.execute(pairs.execution_options(yield_per=PAGE)) as result:
        for page in result.partitions():
            connection.execute(insert(revised), [_revision(row[1], *_pair(row)) for row in page])


def _revision(seq: int, held: MessageRow, copy: MessageRow) -> dict[str, Any]:
    merged = merge_messages(held, copy)
    return {"seq": seq, "outcome": outcome(held, merged), **merged._asdict()}


def _pair(row: Sequence[Any]) -> tuple[MessageRow, MessageRow]:
    """The two messages that end a row."""
    return MessageRow(*row[-2 * _WIDTH : -_WIDTH]), MessageRow(*row[-_WIDTH:])


def _pages(
    connection: Connection, query: Select[*tuple[Any, ...]], table: FromClause
) -> Iterator[Sequence[Any]]:
    """Page through a query that starts with `arrival`, leaving the table free to change in between."""
    query = query.where(table.c.arrival > bindparam("after")).order_by(table.c.arrival).limit(PAGE)
    after = 0
    while page := connection.execute(query, {"after": after}).all():
        yield page
        after = page[-1][0]


def _rewrite(
    connection: Connection, table: Table, changed: dict[int, dict[str, Any]], dropped: list[int]
) -> None:
    if changed:
        values = [{"target": arrival, **row} for arrival, row in changed.items()]
        connection.execute(update(table).where(table.c.arrival == bindparam("target")), values)
    if dropped:
        connection.execute(delete(table).where(table.c.arrival.in_(dropped)))
