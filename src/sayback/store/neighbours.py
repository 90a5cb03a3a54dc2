"""Finds the messages around one, in the table of stored messages or in that of an import."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from sqlalchemy import Column, ColumnElement, CompoundSelect, Connection, bindparam, select, tuple_, union

from sayback.message import Message
from sayback.store.keys import same
from sayback.store.queries import stored_row
from sayback.store.rows import decode, quoted, thread_column
from sayback.store.tables import messages
from sayback.text.bare_secrets import FAR, NEAR, SHORT, cue_of

LOOK_BACK = 20
# A reply that names a message counts however many messages lie between, for this many microseconds.
_WEEK = 7 * 86_400 * 10**6

# The time and the key by which a table of messages is ordered, and one message's values of them.
Order = tuple[ColumnElement[int], Column[Any]]
Place = tuple[int, int]
STORED: Order = messages.c.at, messages.c.seq


def around(
    connection: Connection, message: Message, place: Place, order: Order = STORED
) -> dict[int, Message]:
    """By key, oldest first: the message, the turns before and after it, its parent and its thread's root."""
    rows = _rows_around(connection, message, place, order)
    found = {(at, key): decode(Message, body) for at, key, body in rows if key != place[1]} | {place: message}
    return {key: found[at, key] for at, key in sorted(found)}


def _rows_around(connection: Connection, message: Message, place: Place, order: Order) -> Sequence[Any]:
    values = {
        "channel": message.channel,
        "id": message.id,
        "thread": thread_column(message),
        "parent": message.reply_to or message.id,
        "at": place[0],
        "key": place[1],
        "until": place[0] + _WEEK,
        "names_it": f'"reply_to":{quoted(message.id)}'.replace("/", "//")
        .replace("%", "/%")
        .replace("_", "/_"),
    }
    # A reply may answer a request for a secret, or say that a short message is one.
    with_replies = len(message.text) <= SHORT or bool(cue_of(message))
    return connection.execute(_statement(order, with_replies=with_replies), values).all()


@cache
def _statement(order: Order, *, with_replies: bool) -> CompoundSelect[Any]:
    at, key = order
    columns, place = key.table.c, tuple_(bindparam("at"), bindparam("key"))
    in_channel = select(at.label("at"), key.label("key"), columns.body).where(
        same(columns.channel, bindparam("channel")), columns.body.is_not(None)
    )
    beside, under = (in_channel.where(same(columns.thread, bindparam(name))) for name in ("thread", "id"))
    later = [each.where(tuple_(*order) > place).order_by(*order) for each in (beside, under)]
    parts = [
        beside.where(tuple_(*order) < place).order_by(at.desc(), key.desc()).limit(LOOK_BACK),
        *(each.limit(FAR) for each in later),
        *(in_channel.where(same(columns.id, bindparam(name))) for name in ("thread", "parent")),
    ]
    if with_replies:
        names_it = at < bindparam("until"), columns.body.contains(bindparam("names_it"), escape="/")
        parts += [each.where(*names_it).limit(NEAR) for each in later]
    return union(*(select(part.subquery()) for part in parts))


def surroundings(connection: Connection, period: Sequence[Message]) -> tuple[list[Message], list[Message]]:
    """Only each thread's first and last messages, and replies, can have neighbours outside the period."""
    keys = {message.key for message in period}
    firsts = {(each.channel, thread_column(each)): each for each in reversed(period)}
    lasts = {(each.channel, thread_column(each)): each for each in period}
    replies = [each for each in period if each.reply_to and (each.channel, each.reply_to) not in keys]
    before, after = dict[Place, Message](), dict[Place, Message]()
    for message in {each.key: each for each in (*firsts.values(), *lasts.values(), *replies)}.values():
        if stored := stored_row(connection, *message.key):
            place = stored[1].at or 0, stored[0]
            for at, key, body in _rows_around(connection, message, place, STORED):
                found = before if (at, key) < place else after
                if (at, key) not in found and (neighbour := decode(Message, body)).key not in keys:
                    found[at, key] = neighbour
    return [before[place] for place in sorted(before)], [after[place] for place in sorted(after)]
