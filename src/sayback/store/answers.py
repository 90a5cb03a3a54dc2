"""Keeps the answer to a request for a secret unlearned after the request itself is gone."""

from collections.abc import Iterable
from dataclasses import replace

from sqlalchemy import Connection, select, tuple_, update

from sayback.message import Message
from sayback.store.queries import IS_LIVE
from sayback.store.rows import NO_THREAD, decode, encode
from sayback.store.tables import messages
from sayback.text.bare_secrets import REACH, follows_request


def shield(connection: Connection, gone: Iterable[tuple[int, str | None, str | None]]) -> None:
    """`gone` has the `seq`, old body and new body of messages that were deleted, erased or edited."""
    for seq, old, new in gone:
        if not (old and _asks(old)) or (new and _asks(new)):
            continue
        request = decode(Message, old)
        at = connection.scalar(select(messages.c.at).filter_by(seq=seq))
        later = (
            select(messages.c.seq, messages.c.body)
            .where(messages.c.channel == request.channel, IS_LIVE)
            .where(tuple_(messages.c.at, messages.c.seq) > (at, seq))
            .order_by(messages.c.at, messages.c.seq)
            .limit(REACH)
        )
        for each in {request.id, NO_THREAD if request.thread in (None, request.id) else request.thread}:
            for answer, text in connection.execute(later.where(messages.c.thread == each)).all():
                unlearned = encode(replace(decode(Message, text), learn=False))
                connection.execute(update(messages).filter_by(seq=answer).values(body=unlearned))


def _asks(body: str) -> bool:
    return follows_request([decode(Message, body)])
