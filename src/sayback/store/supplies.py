"""Who supplied each message and record, so that an import can be undone.

A row with no entries in `copies` came from one source alone: the import in whose stretch of the log it
first appeared, or else a live write. Otherwise there is an entry for each source, with what that source
said, or with no body if it said just what is stored. Entries never hold a message's text.
"""

import json
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    delete,
    exists,
    func,
    insert,
    literal,
    select,
    update,
)

from sayback.message import Message
from sayback.store.database import insert_many
from sayback.store.merge import Stamped, merge_messages, merge_profiles
from sayback.store.rows import MessageRow, decode, message_row, parse
from sayback.store.tables import copies, log, messages, records, sources

LIVE_WRITES = 0


class Copy(NamedTuple):
    stamps: str | None
    body: str


Combine = Callable[[Copy, Copy], Copy]


class Supply(NamedTuple):
    """The row `ref` as it was held, as a source gave it, and as it now is."""

    ref: int
    held: Copy
    given: Copy
    merged: Copy


def note(connection: Connection, source: int, page: Sequence[Supply], combine: Combine) -> None:
    if not page:
        return
    refs = [each.ref for each in page]
    known = entries(connection, refs)
    first = select(log.c.position, _origin(log.c.position)).where(log.c.position.in_(refs))
    origins = dict(connection.execute(first).all())
    changed: dict[int, dict[int, Copy | None]] = {}
    for ref, held, given, merged in page:
        if ref not in known and origins[ref] == source:
            continue
        said = {each: copy or held for each, copy in known.get(ref, {origins[ref]: None}).items()}
        said[source] = combine(said[source], given) if source in said else given
        if (now := {each: None if copy == merged else copy for each, copy in said.items()}) != known.get(ref):
            changed[ref] = now
    replace_entries(connection, changed)


def note_messages(
    connection: Connection, source: int, page: Sequence[tuple[int, MessageRow, MessageRow, MessageRow]]
) -> None:
    """Each is a message's `seq` and its row as it was held, as it was given, and as it now is."""
    replace_entries(connection, {seq: {} for seq, held, _, now in page if held.body and not now.body})
    supplied = [Supply(seq, *map(textless, rows)) for seq, *rows in page if rows[-1].body]
    note(connection, source, supplied, combine_messages)


def note_same(connection: Connection, source: int, refs: Select[Any]) -> None:
    """A source gave these rows just as they are stored."""
    ref = refs.subquery().c[0]
    has_entries = exists().where(copies.c.ref == ref)
    first = select(ref, _origin(ref)).where(~has_entries, _origin(ref) != source)
    connection.execute(insert(copies).from_select(["ref", "source"], first))
    own = select(ref, literal(source)).where(has_entries, ~has_entries.where(copies.c.source == source))
    connection.execute(insert(copies).from_select(["ref", "source"], own))


def entries(connection: Connection, refs: Sequence[int]) -> dict[int, dict[int, Copy | None]]:
    """For each row that has entries, what each source said, the earliest import first."""
    found: dict[int, dict[int, Copy | None]] = {}
    for row in connection.execute(select(copies).where(copies.c.ref.in_(refs)).order_by(copies.c.source)):
        found.setdefault(row.ref, {})[row.source] = Copy(row.stamps, row.body) if row.body else None
    return found


def replace_entries(connection: Connection, changed: dict[int, dict[int, Copy | None]]) -> None:
    if changed:
        connection.execute(delete(copies).where(copies.c.ref.in_(list(changed))))
        rows = [
            (ref, by, *(copy or (None, None))) for ref, said in changed.items() for by, copy in said.items()
        ]
        insert_many(connection, copies, rows)


def flatten(connection: Connection, ref: int) -> None:
    """Forget what each source said of a row, but not that they supplied it."""
    connection.execute(update(copies).filter_by(ref=ref).values(stamps=None, body=None))


def drop_dead(connection: Connection) -> None:
    alive = (
        exists().where(each.c.seq == copies.c.ref, each.c.body.is_not(None)) for each in (messages, records)
    )
    connection.execute(delete(copies).where(*(~each for each in alive)))


def textless(row: MessageRow) -> Copy:
    fields = {
        name: value for name, value in parse(row.body).items() if name not in ("subject", "channel_name")
    }
    return Copy(row.stamps, json.dumps(fields | {"text": ""}, ensure_ascii=False))


def as_row(copy: Copy, at: int | None = None) -> MessageRow:
    return message_row(decode(Message, copy.body), at=at, stamps=copy.stamps)


def combine_messages(one: Copy, other: Copy) -> Copy:
    return one if one == other else textless(merge_messages(as_row(one), as_row(other)))


def combine_profiles(one: Copy, other: Copy) -> Copy:
    merged = merge_profiles(*(Stamped(parse(each.body), parse(each.stamps)) for each in (one, other)))
    return Copy(json.dumps(merged.stamps), json.dumps(merged.fields, ensure_ascii=False))


def _origin(ref: ColumnElement[Any]) -> ColumnElement[int]:
    found = select(sources.c.number).where(ref.between(sources.c.first_position, sources.c.last_position))
    return func.coalesce(found.correlate_except(sources).scalar_subquery(), LIVE_WRITES)
