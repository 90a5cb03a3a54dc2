"""Keeps the answer to a request for a secret unlearned after the request itself is gone."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from sqlalchemy import Column, ColumnElement, Connection, select, tuple_, update

from sayback.message import Message
from sayback.store.keys import same
from sayback.store.queries import stored_row
from sayback.store.rows import ERASED, MessageRow, decode, encode, quoted, thread_column
from sayback.store.tables import messages
from sayback.text.bare_secrets import REACH, follows_request

# A message's `seq`, old body and new body, when it was deleted, erased or edited.
Change = tuple[int, str | None, str | None]

# In place of its stamps, on what is kept of a request that was refused.
_ASKED = '{"asked": 1}'
# A reply that names the request counts however many messages lie between, for this many microseconds.
_WEEK = 7 * 86_400 * 10**6


def lost_requests(changes: Iterable[Change]) -> list[Change]:
    return [(seq, old, new) for seq, old, new in changes if old and _asks(old) and not (new and _asks(new))]


def shield(connection: Connection, changes: Iterable[Change]) -> None:
    for seq, old, _ in lost_requests(changes):
        assert old
        at = connection.execute(select(messages.c.at).filter_by(seq=seq)).scalar_one()
        unlearn_after(connection, decode(Message, old), (at, seq), (messages.c.at, messages.c.seq))


def unlearn_after(
    connection: Connection,
    request: Message,
    place: tuple[int, int],
    order: tuple[ColumnElement[int], Column[Any]],
) -> None:
    """`order` is the time and the key of a table of messages, and `place` is the request's two."""
    at, key = order
    table = key.table
    later = (
        select(key, table.c.body)
        .where(same(table.c.channel, request.channel), table.c.body.is_not(None), tuple_(*order) > place)
        .order_by(*order)
        .limit(REACH)
    )
    names_it = table.c.body.contains(f'"reply_to":{quoted(request.id)}', autoescape=True)
    for each in {request.id, thread_column(request)}:
        following = later.where(same(table.c.thread, each))
        for query in following, following.where(at < place[0] + _WEEK, names_it):
            for answer, body in connection.execute(query).all():
                connection.execute(update(table).where(key == answer).values(body=_unlearned(body)))


def trace_of(refused: MessageRow) -> MessageRow | None:
    """What to keep of a forgotten person's message, if it asks for a secret: that it did, and where."""
    if not (refused.body and _asks(refused.body)):
        return None
    return refused.emptied(ERASED)._replace(thread=refused.thread, stamps=_ASKED)


def shielded(connection: Connection, new: MessageRow) -> MessageRow:
    """A message that is about to be stored, unlearned if it may answer a request that was refused."""
    if new.body is None:
        return new
    latest = (
        select(messages.c.stamps)
        .where(same(messages.c.channel, new.channel), same(messages.c.thread, new.thread))
        .where(messages.c.at <= new.at)
        .order_by(messages.c.at.desc(), messages.c.seq.desc())
        .limit(REACH)
    )
    before = list(connection.scalars(latest))
    root = new.thread if len(before) < REACH else None
    for id_ in filter(None, [root, decode(Message, new.body).reply_to]):
        before += [found[1].stamps] if (found := stored_row(connection, new.channel, id_)) else []
    return new._replace(body=_unlearned(new.body)) if _ASKED in before else new


def _unlearned(body: str) -> str:
    return encode(replace(decode(Message, body), learn=False))


def _asks(body: str) -> bool:
    return follows_request([decode(Message, body)])
