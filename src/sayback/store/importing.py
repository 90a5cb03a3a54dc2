"""The bulk path: stage and merge without the write lock, then publish in a few statements."""

from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import groupby
from typing import Any

from sqlalchemy import (
    BigInteger,
    Connection,
    Subquery,
    Text,
    case,
    cast,
    exists,
    func,
    insert,
    literal,
    select,
    update,
)

from sayback.events import Interaction, Record
from sayback.message import Message
from sayback.store import deletions, participants, queries, shielding, staging, supplies, titles
from sayback.store.database import analyse, aside, reading, writing
from sayback.store.echoes import IsBuiltIn
from sayback.store.keys import same
from sayback.store.live import PROFILES, Writer
from sayback.store.marks import Mark
from sayback.store.merge import LOGGED, Changes
from sayback.store.queries import IS_LIVE, row_columns
from sayback.store.regrouping import regrouping
from sayback.store.rows import COUNTABLE, DELETED, KINDS, PAGE, MessageRow, as_rows, micros
from sayback.store.staging import revised, staged_messages, staged_records
from sayback.store.tables import log, messages, records, sources


def import_records(
    connection: Connection, incoming: Iterable[Record], *, name: str, is_built_in: IsBuiltIn
) -> Changes:
    now = datetime.now(UTC)
    name = name.encode("utf-8", "replace").decode("utf-8")  # A path can hold bytes that are not text.
    with aside(connection):
        staging.create(connection)
        total, fingerprint = staging.stage(connection, as_rows(incoming, now=now))
    refused = 0
    while True:
        with reading(connection):
            seen = queries.position(connection)
            forgotten = queries.forgotten(connection)
            if forgotten.people:
                name = titles.clear_staged(connection, forgotten.people, name)
            if forgotten.erasures:
                refused += staging.screen(connection, forgotten)
            staging.fold_copies(connection)
            staging.revise(connection)
        with writing(connection):
            # A new erasure may touch any staged row. That is too slow to sort out under the lock.
            if queries.forgotten(connection).erasures != forgotten.erasures:
                continue
            staging.revise(connection, since=seen)
            with regrouping(connection):
                counts = _publish(
                    connection, name=name, fingerprint=fingerprint, now=micros(now), is_built_in=is_built_in
                )
        counts["erased"] += refused
        counts["unchanged"] = total - sum(counts[each] for each in (*LOGGED, "erased"))
        return Changes(**counts)


def _publish(
    connection: Connection, *, name: str, fingerprint: str, now: int, is_built_in: IsBuiltIn
) -> Counter[str]:
    deletions.start_marking(connection)
    start = queries.position(connection)
    # The very same export again is the same source. Any other is listed, even if it brings nothing new.
    earlier = connection.scalar(select(sources.c.number).filter_by(name=name, fingerprint=fingerprint))
    source = earlier or Mark.IMPORT.read(connection) + 1
    if not earlier:
        _note_overlap(connection, source)
    _publish_profiles(connection, now, source)
    _publish_new_messages(connection, now)
    lost = _publish_revisions(connection, source)
    _publish_activity(connection)
    deletions.note(connection, lost, is_built_in)
    end = queries.position(connection)
    if not earlier:
        entry = {"number": source, "first_position": start + 1, "last_position": end}
        connection.execute(insert(sources), entry | {"name": name, "at": now, "fingerprint": fingerprint})
        Mark.IMPORT.raise_to(connection, source)
    if end - start > start / 10:
        analyse(connection, log, messages, records)
    kinds = select(log.c.kind, func.count()).where(log.c.position > start).group_by(log.c.kind)
    logged = Counter(dict(connection.execute(kinds).all()))
    counts = Counter({result: logged[kind] for result, kind in LOGGED.items()})
    counts["interactions"] = logged[KINDS[Interaction]]
    counts["erased"] = connection.execute(
        select(func.count()).where(revised.c.outcome == "erased")
    ).scalar_one()
    return counts


def _note_overlap(connection: Connection, source: int) -> None:
    """Note the stored rows that this import repeats exactly. The others are noted as they are merged."""
    repeated = select(messages.c.seq).join(staged_messages, staging.same_key(messages, staged_messages))
    supplies.note_same(
        connection, source, repeated.where(IS_LIVE, ~exists().where(revised.c.seq == messages.c.seq))
    )
    activity = _keyed_activity()
    matched = (records.c.kind == activity.c.kind) & same(records.c.key, activity.c.key)
    supplies.note_same(
        connection, source, select(records.c.seq).join(activity, matched).where(records.c.body.is_not(None))
    )


def _publish_profiles(connection: Connection, now: int, source: int) -> None:
    staged = staged_records.c
    first = func.min(staged.arrival).over(partition_by=[staged.kind, staged.key])
    copies = select(staged_records).where(staged.kind.in_(PROFILES)).order_by(first, staged.arrival)
    with connection.execute(copies.execution_options(yield_per=PAGE)) as result:
        groups = groupby(result, lambda row: (row.kind, row.key))
        Writer(connection).profiles(
            ((key, [row.body for row in rows]) for key, rows in groups), now=now, source=source
        )


def _publish_new_messages(connection: Connection, now: int) -> None:
    start = queries.position(connection)
    at = func.coalesce(staged_messages.c.at, queries.latest_time(connection))
    seq = start + func.row_number().over(order_by=[at, staged_messages.c.arrival])
    columns = [at if field == "at" else staged_messages.c[field] for field in MessageRow._fields]
    new = select(seq, literal(now, BigInteger), *columns).where(
        ~exists().where(staging.same_key(messages, staged_messages))
    )
    connection.execute(insert(messages).from_select(["seq", "arrived", *MessageRow._fields], new))
    kind = case((messages.c.state == DELETED, LOGGED["deleted"]), else_=LOGGED["added"])
    entries = select(messages.c.seq, kind, messages.c.seq.label("ref")).where(messages.c.seq > start)
    connection.execute(insert(log).from_select(log.c.keys(), entries))


def _publish_revisions(connection: Connection, source: int) -> list[Message]:
    """Returns the old versions of the messages that lost text."""
    differs = revised.c.body.is_distinct_from(messages.c.body)
    differs |= revised.c.stamps.is_distinct_from(messages.c.stamps)
    values = {field: revised.c[field] for field in MessageRow._fields if field not in ("channel", "id")}
    versions = (
        select(*row_columns(messages), *row_columns(staged_messages), *row_columns(revised))
        .join_from(revised, messages, messages.c.seq == revised.c.seq)
        .join(staged_messages, staging.same_key(staged_messages, messages))
    )
    gone: list[shielding.Change] = []
    lost: list[Message] = []
    for page in queries.pages(connection, versions, revised.c.seq):
        rows = list(map(_versions, page))
        supplies.note_messages(connection, source, rows)
        changes = [(seq, held, merged) for seq, held, _, merged in rows if held.body != merged.body]
        participants.keep(
            connection, participants.lost((old.channel, old.body, new.body) for _, old, new in changes)
        )
        lost += deletions.lost((old.body, new.body) for _, old, new in changes)
        gone += shielding.lost_cues((seq, old.body, new.body) for seq, old, new in changes)
    connection.execute(update(messages).where(messages.c.seq == revised.c.seq, differs).values(values))
    Writer(connection).restate(shielding.shield(connection, gone))
    position = queries.position(connection) + func.row_number().over(order_by=[revised.c.at, revised.c.seq])
    kind = case(LOGGED, value=revised.c.outcome)
    entries = select(position, kind, revised.c.seq).where(revised.c.outcome.in_(list(LOGGED)))
    connection.execute(insert(log).from_select(log.c.keys(), entries))
    return lost


def _versions(row: Any) -> tuple[int, MessageRow, MessageRow, MessageRow]:
    width = len(MessageRow._fields)
    held, given, merged = (MessageRow._make(row[n * width : (n + 1) * width]) for n in range(3))
    return row[-1], held, given, merged


def _keyed_activity() -> Subquery:
    staged = staged_records.c
    nth = func.row_number().over(partition_by=[staged.kind, staged.key], order_by=staged.arrival)
    numbered = select(staged_records, nth.label("nth")).where(staged.kind.not_in(PROFILES)).subquery()
    # Identical records with no id or time all count, and are numbered so that the next import of the
    # same file recognises them.
    countable = numbered.c.key.startswith(COUNTABLE)
    key = case((countable, numbered.c.key + cast(numbered.c.nth, Text)), else_=numbered.c.key)
    keyed = select(numbered.c.arrival, numbered.c.kind, key.label("key"), numbered.c.body)
    return keyed.where(countable | (numbered.c.nth == 1)).subquery()


def _publish_activity(connection: Connection) -> None:
    activity, start = _keyed_activity(), queries.position(connection)
    seq = start + func.row_number().over(order_by=activity.c.arrival)
    is_known = exists().where(records.c.kind == activity.c.kind, same(records.c.key, activity.c.key))
    new = select(seq, activity.c.kind, activity.c.key, activity.c.body).where(~is_known)
    connection.execute(insert(records).from_select(["seq", "kind", "key", "body"], new))
    entries = select(records.c.seq, records.c.kind, records.c.seq.label("ref")).where(records.c.seq > start)
    connection.execute(insert(log).from_select(log.c.keys(), entries))
