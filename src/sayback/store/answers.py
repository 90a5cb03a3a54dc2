"""Keeps the answer to a request for a secret unlearned after the request itself is gone."""

from collections.abc import Iterable
from dataclasses import replace

from sqlalchemy import Connection, select, tuple_, update

from sayback.message import Message
from sayback.store.keys import same
from sayback.store.queries import IS_LIVE
from sayback.store.rows import decode, encode, thread_column
from sayback.store.tables import messages
from sayback.text.bare_secrets import REACH, follows_request

# A message's `seq`, old body and new body, when it was deleted, erased or edited.
Change = tuple[int, str | None, str | None]


def lost_requests(changes: Iterable[Change]) -> list[Change]:
    return [(seq, old, new) for seq, old, new in changes if old and _asks(old) and not (new and _asks(new))]


def shield(connection: Connection, changes: Iterable[Change]) -> None:
    for seq, old, _ in lost_requests(changes):
        assert old
        request = decode(Message, old)
        at = connection.scalar(select(messages.c.at).filter_by(seq=seq))
        later = (
            select(messages.c.seq, messages.c.body)
            .where(same(messages.c.channel, request.channel), IS_LIVE)
            .where(tuple_(messages.c.at, messages.c.seq) > (at, seq))
            .order_by(messages.c.at, messages.c.seq)
            .limit(REACH)
        )
        for each in {request.id, thread_column(request)}:
            for answer, text in connection.execute(later.where(same(messages.c.thread, each))).all():
                unlearned = encode(replace(decode(Message, text), learn=False))
                connection.execute(update(messages).filter_by(seq=answer).values(body=unlearned))


def _asks(body: str) -> bool:
    return follows_request([decode(Message, body)])
