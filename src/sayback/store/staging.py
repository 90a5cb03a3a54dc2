"""An import's waiting room: temporary tables, which vanish with their connection or process."""

from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b
from typing import Any

from sqlalchemy import (
    Column,
    ColumnElement,
    Connection,
    FromClause,
    Index,
    MetaData,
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

from sayback.events import Alias, Channel
from sayback.message import Message
from sayback.store import shielding
from sayback.store.database import analyse, insert_many
from sayback.store.echoes import without_subject
from sayback.store.forgotten import Forgotten
from sayback.store.keys import AnyText, Indexed, same
from sayback.store.merge import merge_messages, outcome
from sayback.store.queries import alias_map, all_of, pages, row_columns
from sayback.store.quotations import Originals, Placed, Shared, place
from sayback.store.rows import (
    EARLIEST,
    KINDS,
    PAGE,
    MessageRow,
    RecordRow,
    batches,
    decode,
    encode,
    message_row,
    parse,
)
from sayback.store.tables import Serial, log, message_columns, messages
from sayback.store.witnesses import Witnesses
from sayback.text.bare_secrets import cue_of

_WIDTH = len(MessageRow._fields)
_temporary = MetaData()

staged_messages = Table(
    "staged_messages",
    _temporary,
    Column("arrival", Serial, primary_key=True, autoincrement=False),
    *message_columns(),
    prefixes=["TEMPORARY"],
)
Index(
    "staged_messages_by_key",
    Indexed(staged_messages.c.channel),
    Indexed(staged_messages.c.id),
    staged_messages.c.arrival,
)
staged_records = Table(
    "staged_records",
    _temporary,
    Column("arrival", Serial, primary_key=True, autoincrement=False),
    Column("kind", Text),
    Column("key", AnyText),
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
    return and_(same(one.c.channel, other.c.channel), same(one.c.id, other.c.id))


def create(connection: Connection) -> None:
    _temporary.create_all(connection, checkfirst=False)


def stage(connection: Connection, rows: Iterable[MessageRow | RecordRow]) -> tuple[int, str]:
    """Take in the rows without touching the store. Returns the number of messages, and a digest of all."""
    count, digest = 0, blake2b(digest_size=16)
    for page in batches(enumerate(rows, start=1)):
        copies = [(arrival, *row) for arrival, row in page if isinstance(row, MessageRow)]
        others = [(arrival, *row) for arrival, row in page if isinstance(row, RecordRow)]
        insert_many(connection, staged_messages, copies)
        insert_many(connection, staged_records, others)
        count += len(copies)
        digest.update("\n".join(row.body or repr(row) for _, row in page).encode("utf-8"))
    analyse(connection, staged_messages, staged_records)
    return count, digest.hexdigest()


def screen(connection: Connection, forgotten: Forgotten) -> int:
    """Take out whatever has been forgotten, and quotations of it, and count the messages refused."""
    described = connection.scalars(select(staged_records.c.body).filter_by(kind=KINDS[Channel])).all()
    channels = [*all_of(connection, Channel), *(decode(Channel, body) for body in described)]
    refused, originals, requests = 0, Originals(Shared(Witnesses(channels, alias_map(connection)))), []
    every_message = select(*row_columns(staged_messages))
    for page in pages(connection, every_message, staged_messages.c.arrival):
        rows = {row[-1]: MessageRow._make(row[:-1]) for row in page}
        kept = {at: forgotten.screen_message(row) for at, row in rows.items()}
        changed = {at: row._asdict() for at, row in kept.items() if row and row != rows[at]}
        dropped = [at for at, row in kept.items() if row is None]
        for arrival, at, message in _placed((arrival, rows[arrival]) for arrival in dropped):
            originals.add(message, at)
            if cue_of(message):
                requests.append((message, _at(rows[arrival]), arrival))
        _rewrite(connection, staged_messages, changed, dropped)
        refused += len(dropped)
    order = func.coalesce(staged_messages.c.at, EARLIEST), staged_messages.c.arrival
    for request, at, arrival in requests:
        shielding.unlearn_around(connection, request, (at, arrival), order)
    if originals:
        _cut_quotations(connection, originals)
    for page in pages(connection, select(staged_records), staged_records.c.arrival):
        bodies = [(row, _screened(row.kind, row.body, forgotten, originals)) for row in page]
        changed = {row.arrival: {"body": body} for row, body in bodies if body and body != row.body}
        _rewrite(connection, staged_records, changed, [row.arrival for row, body in bodies if body is None])
    return refused


def _cut_quotations(connection: Connection, originals: Originals) -> None:
    def rows(*which: ColumnElement[bool]) -> Iterator[tuple[int, MessageRow]]:
        query = select(*row_columns(staged_messages)).where(*which)
        for page in pages(connection, query, staged_messages.c.arrival):
            yield from ((row[-1], MessageRow._make(row[:-1])) for row in page)

    for suspects in batches(originals.weigh(lambda: _placed(rows()))):
        held = dict(rows(staged_messages.c.arrival.in_(suspects)))
        changed = {}
        for arrival, at, message in _placed(held.items()):
            row = held[arrival]
            changed[arrival] = message_row(originals.cut_from(message, at), at=row.at, stamps=row.stamps)
        _rewrite(connection, staged_messages, {at: row._asdict() for at, row in changed.items()}, [])


def _placed(rows: Iterable[tuple[int, MessageRow]]) -> Iterator[Placed]:
    for arrival, row in rows:
        if row.body:
            message = decode(Message, row.body)
            yield arrival, place(message, _at(row), arrival), message


def _at(row: MessageRow) -> int:
    return EARLIEST if row.at is None else row.at


def _screened(kind: str, body: str, forgotten: Forgotten, originals: Originals) -> str | None:
    # An import only infers its aliases, and one that joined a forgotten id would erase the other for good.
    if kind == KINDS[Alias] and not forgotten.people.isdisjoint(parse(body).values()):
        return None
    kept = forgotten.screen_record(kind, body)
    if kept and originals and kind == KINDS[Channel]:
        return encode(without_subject(decode(Channel, kept), originals))
    return kept


def fold_copies(connection: Connection) -> None:
    """Merge each further copy of a message into the first."""
    later, first, any_copy = (staged_messages.alias(name) for name in ("later", "earliest", "any_copy"))
    first_arrival = select(func.min(any_copy.c.arrival)).where(same_key(any_copy, later)).scalar_subquery()
    pairs = (
        select(first.c.arrival, *row_columns(first), *row_columns(later))
        .join_from(later, first, first.c.arrival == first_arrival.correlate(later))
        .where(first.c.arrival != later.c.arrival)
    )
    for page in pages(connection, pairs, later.c.arrival):
        folded: dict[int, MessageRow] = {}
        for row in page:
            held, copy = _pair(row[:-1])
            folded[row[0]] = merge_messages(folded.get(row[0], held), copy)
        changed = {at: row._asdict() for at, row in folded.items()}
        _rewrite(connection, staged_messages, changed, [row[-1] for row in page])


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
    analyse(connection, revised)


def _revision(seq: int, held: MessageRow, copy: MessageRow) -> dict[str, Any]:
    merged = merge_messages(held, copy)
    return {"seq": seq, "outcome": outcome(held, merged), **merged._asdict()}


def _pair(row: Sequence[Any]) -> tuple[MessageRow, MessageRow]:
    """The two messages that end a row."""
    return MessageRow(*row[-2 * _WIDTH : -_WIDTH]), MessageRow(*row[-_WIDTH:])


def _rewrite(
    connection: Connection, table: Table, changed: dict[int, dict[str, Any]], dropped: list[int]
) -> None:
    if changed:
        values = [{"target": arrival, **row} for arrival, row in changed.items()]
        connection.execute(update(table).where(table.c.arrival == bindparam("target")), values)
    if dropped:
        connection.execute(delete(table).where(table.c.arrival.in_(dropped)))
