"""What follows when a deletion or an edit takes text out of a message."""

from collections.abc import Iterable

from sqlalchemy import Connection, func, insert, select

from sayback.message import Message
from sayback.store import echoes, queries
from sayback.store.marks import Mark
from sayback.store.merge import LOGGED
from sayback.store.rows import decode, parse
from sayback.store.tables import log, marks, messages

# Release 0.1 kept no mark. Until there is one, any edit or deletion in the log may have taken text.
# Reactions and regrouping are logged as edits too, but the text changes only with an `edited` time.
_LAST_REVISION = (
    select(func.max(log.c.position))
    .join_from(log, messages, messages.c.seq == log.c.ref)
    .where(
        log.c.kind.in_([LOGGED["updated"], LOGGED["deleted"]]),
        messages.c.body.is_(None) | messages.c.body.contains('"edited":'),
    )
)


def last(connection: Connection) -> int:
    marked = Mark.DELETION.stored(connection)
    return (connection.scalar(_LAST_REVISION) or 0) if marked is None else marked


def start_marking(connection: Connection) -> None:
    """Call this under the write lock, before writing any message."""
    if Mark.DELETION.stored(connection) is None:
        connection.execute(insert(marks).values(name=Mark.DELETION.value, value=last(connection)))


def lost(changes: Iterable[tuple[str | None, str | None]]) -> list[Message]:
    """The old versions that held words which the new ones lack. Each change is a body before and after."""
    return [decode(Message, old) for old, new in changes if old and _loses_text(old, new)]


def note(connection: Connection, gone: list[Message], is_built_in: echoes.IsBuiltIn) -> None:
    """Call this under the write lock, once the changes have been logged."""
    if gone:
        Mark.DELETION.raise_to(connection, queries.position(connection))
        echoes.blank_feedback_of_deleted(connection, gone, is_built_in)


def _loses_text(old: str, new: str | None) -> bool:
    before, after = parse(old), parse(new)
    return any(before.get(field, "") not in after.get(field, "") for field in ("text", "subject"))
