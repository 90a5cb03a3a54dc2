"""Listing imports, and taking one back."""

from dataclasses import dataclass
from datetime import datetime
from functools import reduce
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Table, delete, exists, func, select

from sayback.errors import SaybackError
from sayback.events import Channel, Person, Recount, Withdrawal
from sayback.message import Message
from sayback.store import erasing, queries, shielding, supplies
from sayback.store.keys import among, same
from sayback.store.live import PROFILES, SET_MESSAGE, SET_RECORD, Writer
from sayback.store.marks import Mark
from sayback.store.merge import merge_messages
from sayback.store.queries import IS_LIVE
from sayback.store.rows import KINDS, TYPES, batches, decode, encode, message_row, moment, parse
from sayback.store.supplies import Copy
from sayback.store.tables import copies, erased_participants, messages, records, sources


@dataclass(frozen=True, slots=True, kw_only=True)
class Source:
    """One import. Of the stored `messages` that it supplied, `new` were not stored before it, and `only`
    came from nowhere else.
    """

    number: int
    name: str
    time: datetime
    messages: int
    new: int
    only: int


def listed(connection: Connection) -> list[Source]:
    rows = connection.execute(select(sources).order_by(sources.c.number)).all()
    return [_described(connection, row) for row in rows]


def undo(connection: Connection, number: int) -> Source:
    """Leave the store as the other sources would have left it, except that text is never put back."""
    found = (
        connection.execute(select(sources).filter_by(number=number)).first() if 0 < number < 2**31 else None
    )
    if found is None:
        raise SaybackError(f"There is no import number {number}. `sayback sources` lists them.")
    source = _described(connection, found)
    channels = _remove_messages(connection, found) | _remove_records(connection, found)
    channels |= _revise_shared(connection, number)
    connection.execute(delete(copies).filter_by(source=number))
    connection.execute(delete(sources).filter_by(number=number))
    for page in batches(channels):
        is_empty = ~exists().where(same(messages.c.channel, erased_participants.c.channel))
        connection.execute(
            delete(erased_participants).where(among(erased_participants.c.channel, page), is_empty)
        )
    Mark.ERASURE.raise_to(connection, Writer(connection).announce(Recount(channels=tuple(sorted(channels)))))
    erasing.drop_dependents(connection)
    return source


def _described(connection: Connection, source: Row[Any]) -> Source:
    brought = messages.c.seq.between(source.first_position, source.last_position) & IS_LIVE
    supplied, new, only = (
        connection.execute(select(func.count()).select_from(messages).where(which)).scalar_one()
        for which in (_supplied(messages, source), brought, _only(messages, source))
    )
    return Source(
        number=source.number, name=source.name, time=moment(source.at), messages=supplied, new=new, only=only
    )


def _supplied(table: Table, source: Row[Any]) -> ColumnElement[bool]:
    brought = table.c.seq.between(source.first_position, source.last_position)
    repeated = table.c.seq.in_(select(copies.c.ref).where(copies.c.source == source.number))
    return table.c.body.is_not(None) & (brought | repeated)


def _only(table: Table, source: Row[Any]) -> ColumnElement[bool]:
    others = exists().where(copies.c.ref == table.c.seq, copies.c.source != source.number)
    return _supplied(table, source) & ~others


def _remove_messages(connection: Connection, source: Row[Any]) -> set[str]:
    going = connection.scalars(select(messages.c.seq).where(_only(messages, source)).order_by(messages.c.seq))
    pages = list(batches(going))
    mixed = set(
        connection.scalars(select(messages.c.channel).where(IS_LIVE, ~_only(messages, source)).distinct())
    )
    channels: set[str] = set()
    for page in pages:
        rows = connection.execute(select(messages).where(messages.c.seq.in_(page))).all()
        cues = ((row.seq, row.body, None) for row in rows if row.channel in mixed)
        Writer(connection).restate(shielding.shield(connection, cues))
        connection.execute(delete(messages).where(messages.c.seq.in_(page)))
        Writer(connection).announce(Withdrawal(tuple((row.channel, row.id) for row in rows)))
        channels.update(row.channel for row in rows)
    return channels


def _remove_records(connection: Connection, source: Row[Any]) -> set[str]:
    """What is left of a forgotten person stays: that they are a guest, and which ids were theirs."""
    forgotten = queries.forgotten(connection).people
    going, channels = [], set()
    for row in connection.execute(select(records).where(_only(records, source))).all():
        if row.kind == KINDS[Channel]:
            channels.add(row.key)
        if parse(row.body).get("person") not in forgotten:
            going.append(row.seq)
    for page in batches(going):
        connection.execute(delete(records).where(records.c.seq.in_(page)))
    return channels


def _revise_shared(connection: Connection, number: int) -> set[str]:
    """Merge again, without this source, each row on which the sources differ."""
    disputed = select(copies.c.ref).where(copies.c.body.is_not(None))
    refs = connection.scalars(
        select(copies.c.ref).where(copies.c.source == number, copies.c.ref.in_(disputed))
    )
    channels, changed = set(), []
    for page in batches(sorted(refs)):
        said = supplies.entries(connection, page)
        rest = {ref: {by: copy for by, copy in each.items() if by != number} for ref, each in said.items()}
        for row in connection.execute(select(messages).where(messages.c.seq.in_(page), IS_LIVE)).all():
            if _revise_message(connection, row, list(rest[row.seq].values())):
                changed.append((row.seq, "edit"))
                channels.add(row.channel)
        profiles = select(records).where(records.c.seq.in_(page), records.c.kind.in_(PROFILES))
        for row in connection.execute(profiles).all():
            if row.body and _revise_profile(connection, row, list(rest[row.seq].values())):
                changed.append((row.seq, row.kind))
                channels.update([] if row.kind == KINDS[Person] else [row.key])
    Writer(connection).restate(changed)
    return channels


def _revise_message(connection: Connection, row: Row[Any], rest: list[Copy | None]) -> bool:
    if not (given := _if_all_differ(rest)):
        return False
    others = supplies.as_row(reduce(supplies.combine_messages, given), row.at)
    held, stated = decode(Message, row.body), parse(others.body)
    kept = Message(
        channel=held.channel,
        id=held.id,
        text=held.text,
        subject=held.subject,
        channel_name=held.channel_name,
        edited=held.edited,
        learn=held.learn,
        # A bare edit or reaction must not free the text from its author, its age or its few readers.
        author=None if "author" in stated else held.author,
        time=None if "time" in stated else held.time,
        audience=None if "audience" in stated else held.audience,
        public=False if held.public is False and "public" not in stated else None,
    )
    merged = merge_messages(others, message_row(kept, at=row.at))
    connection.execute(SET_MESSAGE, {"target": row.seq, **merged._asdict()})
    return bool(merged.body != row.body)


def _revise_profile(connection: Connection, row: Row[Any], rest: list[Copy | None]) -> bool:
    if not (given := _if_all_differ(rest)):
        return False
    merged = reduce(supplies.combine_profiles, given)
    body = encode(decode(TYPES[row.kind], merged.body))
    connection.execute(SET_RECORD, {"target": row.seq, "stamps": merged.stamps, "body": body})
    return bool(body != row.body)


def _if_all_differ(rest: list[Copy | None]) -> list[Copy]:
    """If one of the remaining sources said all that is stored, that stands."""
    return [] if None in rest else [copy for copy in rest if copy]
