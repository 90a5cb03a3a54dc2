"""The bulk path: stage and merge without the write lock, then publish in a few statements."""

from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import groupby

from sqlalchemy import Connection, Text, case, cast, exists, func, insert, select, update

from sayback.events import Interaction, Record
from sayback.store import answers, participants, queries, staging
from sayback.store.database import reading, writing
from sayback.store.live import PROFILES, Writer
from sayback.store.merge import LOGGED, Changes
from sayback.store.rows import COUNTABLE, DELETED, KINDS, MessageRow, as_rows, micros
from sayback.store.staging import revised, staged_messages, staged_records
from sayback.store.tables import imports, log, messages, records


def import_records(connection: Connection, incoming: Iterable[Record], *, source: str) -> Changes:
    now = datetime.now(UTC)
    with reading(connection):
        staging.create(connection)
    # This transaction never reads the store, so however long it lasts it holds up no checkpoint.
    with reading(connection):
        total = staging.stage(connection, as_rows(incoming, now=now))
    refused = 0
    while True:
        with reading(connection):
            seen = queries.position(connection)
            forgotten = queries.forgotten(connection)
            if forgotten.erasures:
                refused += staging.screen(connection, forgotten)
            staging.fold_copies(connection)
            staging.revise(connection)
        with writing(connection):
            # A new erasure may touch any staged row. That is too slow to sort out under the lock.
            if queries.forgotten(connection).erasures != forgotten.erasures:
                continue
            staging.revise(connection, since=seen)
            counts = _publish(connection, source=source, now=micros(now))
        counts["erased"] += refused
        counts["unchanged"] = total - sum(counts[name] for name in (*LOGGED, "erased"))
        return Changes(**counts)


def _publish(connection: Connection, *, source: str, now: int) -> Counter[str]:
    start = queries.position(connection)
    _publish_profiles(connection, now)
    _publish_new_messages(connection)
    _publish_revisions(connection)
    _publish_activity(connection)
    end = queries.position(connection)
    if end > start:
        # A path can hold bytes that are not text.
        name = source.encode("utf-8", "replace").decode("utf-8")
        entry = {"first_position": start + 1, "last_position": end, "source": name, "at": now}
        connection.execute(insert(imports), entry)
    kinds = select(log.c.kind, func.count()).where(log.c.position > start).group_by(log.c.kind)
    logged = Counter(dict(connection.execute(kinds).all()))
    counts = Counter({result: logged[kind] for result, kind in LOGGED.items()})
    counts["interactions"] = logged[KINDS[Interaction]]
    counts["erased"] = connection.execute(
        select(func.count()).where(revised.c.outcome == "erased")
    ).scalar_one()
    return counts


def _publish_profiles(connection: Connection, now: int) -> None:
    staged = staged_records.c
    first = func.min(staged.arrival).over(partition_by=[staged.kind, staged.key])
    copies = select(staged_records).where(staged.kind.in_(PROFILES)).order_by(first, staged.arrival)
    with connection.execute(copies) as result:
        groups = groupby(result, lambda row: (row.kind, row.key))
        Writer(connection).profiles(((key, [row.body for row in rows]) for key, rows in groups), now=now)


def _publish_new_messages(connection: Connection) -> None:
    start = queries.position(connection)
    at = func.coalesce(staged_messages.c.at, queries.latest_time(connection))
    seq = start + func.row_number().over(order_by=[at, staged_messages.c.arrival])
    columns = [at if field == "at" else staged_messages.c[field] for field in MessageRow._fields]
    new = select(seq, *columns).where(~exists().where(staging.same_key(messages, staged_messages)))
    connection.execute(insert(messages).from_select(["seq", *MessageRow._fields], new))
    kind = case((messages.c.state == DELETED, LOGGED["deleted"]), else_=LOGGED["added"])
    entries = select(messages.c.seq, kind, messages.c.seq.label("ref")).where(messages.c.seq > start)
    connection.execute(insert(log).from_select(log.c.keys(), entries))


def _publish_revisions(connection: Connection) -> None:
    differs = revised.c.body.is_distinct_from(messages.c.body)
    differs |= revised.c.stamps.is_distinct_from(messages.c.stamps)
    values = {field: revised.c[field] for field in MessageRow._fields if field not in ("channel", "id")}
    bodies = select(messages.c.seq, messages.c.channel, messages.c.body, revised.c.body)
    changes = connection.execute(bodies.where(messages.c.seq == revised.c.seq, differs)).all()
    connection.execute(update(messages).where(messages.c.seq == revised.c.seq, differs).values(values))
    participants.keep(connection, participants.lost((channel, old, new) for _, channel, old, new in changes))
    answers.shield(connection, ((seq, old, new) for seq, _, old, new in changes))
    position = queries.position(connection) + func.row_number().over(order_by=[revised.c.at, revised.c.seq])
    kind = case(LOGGED, value=revised.c.outcome)
    entries = select(position, kind, revised.c.seq).where(revised.c.outcome.in_(list(LOGGED)))
    connection.execute(insert(log).from_select(log.c.keys(), entries))


def _publish_activity(connection: Connection) -> None:
    staged = staged_records.c
    nth = func.row_number().over(partition_by=[staged.kind, staged.key], order_by=staged.arrival)
    numbered = select(staged_records, nth.label("nth")).where(staged.kind.not_in(PROFILES)).subquery()
    # Identical records with no id or time all count, and are numbered so that the next import of the
    # same file recognises them.
    countable = numbered.c.key.startswith(COUNTABLE)
    key = case((countable, numbered.c.key + cast(numbered.c.nth, Text)), else_=numbered.c.key)
    start = queries.position(connection)
    seq = start + func.row_number().over(order_by=numbered.c.arrival)
    new = (
        select(seq, numbered.c.kind, key, numbered.c.body)
        .where(countable | (numbered.c.nth == 1))
        .where(~exists().where(records.c.kind == numbered.c.kind, records.c.key == key))
    )
    connection.execute(insert(records).from_select(["seq", "kind", "key", "body"], new))
    entries = select(records.c.seq, records.c.kind, records.c.seq.label("ref")).where(records.c.seq > start)
    connection.execute(insert(log).from_select(log.c.keys(), entries))
