"""Keeps a bare secret unlearned after the message that asked for it, or labelled it, is gone."""

from collections.abc import Iterable
from dataclasses import replace

from sqlalchemy import Connection, select, update

from sayback.message import Message
from sayback.store.keys import same
from sayback.store.neighbours import STORED, Order, Place, around
from sayback.store.queries import stored_row
from sayback.store.rows import ERASED, MessageRow, decode, encode
from sayback.store.tables import messages
from sayback.text.bare_secrets import FAR, cue_of, masked_messages, may_answer_request
from sayback.text.secrets import Cue

# A message's `seq`, old body and new body, when it was deleted, erased or edited.
Change = tuple[int, str | None, str | None]

# In place of its stamps, on what is kept of a request that was refused.
_ASKED = '{"asked": 1}'


def lost_cues(changes: Iterable[Change]) -> list[Change]:
    return [(seq, old, new) for seq, old, new in changes if (cue := _cue(old)) and cue > _cue(new)]


def shield(connection: Connection, changes: Iterable[Change]) -> list[tuple[int, str]]:
    """Returns the entries to log, as a model may have learned those messages before the cue came."""
    unlearned = []
    for seq, old, _ in lost_cues(changes):
        assert old
        at = connection.execute(select(messages.c.at).filter_by(seq=seq)).scalar_one()
        unlearned += unlearn_around(connection, decode(Message, old), (at, seq), STORED)
    return [(seq, "edit") for seq in unlearned]


def unlearn_around(connection: Connection, cue: Message, place: Place, order: Order) -> list[int]:
    unlearned = []
    found, key = around(connection, cue, place, order), order[1]
    for (each, message), masked in zip(found.items(), masked_messages(list(found.values())), strict=True):
        if masked is not message and each != place[1]:
            connection.execute(update(key.table).where(key == each).values(body=_unlearned(message)))
            unlearned.append(each)
    return unlearned


def trace_of(refused: MessageRow) -> MessageRow | None:
    """What to keep of a forgotten person's message, if it asks for a secret: that it did, and where."""
    if _cue(refused.body) != Cue.ASKS:
        return None
    return refused.emptied(ERASED)._replace(thread=refused.thread, stamps=_ASKED)


def shielded(connection: Connection, new: MessageRow) -> MessageRow:
    """A message that is about to be stored, unlearned if it may answer a request that was refused."""
    if new.body is None:
        return new
    message = decode(Message, new.body)

    def stamps_of(id_: str | None) -> list[str | None]:
        return [found[1].stamps] if id_ and (found := stored_row(connection, new.channel, id_)) else []

    latest = (
        select(messages.c.stamps)
        .where(same(messages.c.channel, new.channel), same(messages.c.thread, new.thread))
        .where(messages.c.at <= new.at)
        .order_by(messages.c.at.desc(), messages.c.seq.desc())
        .limit(FAR)
    )
    is_secret = any(
        _ASKED in before and may_answer_request(message, turns_between=before.index(_ASKED))
        for before in ([*connection.scalars(latest), *stamps_of(new.thread)], stamps_of(message.reply_to))
    )
    return new._replace(body=_unlearned(message)) if is_secret else new


def _unlearned(message: Message) -> str:
    return encode(replace(message, learn=False))


def _cue(body: str | None) -> Cue:
    return cue_of(decode(Message, body)) if body else Cue.NONE
