"""Applying an erasure to what is stored."""

from collections.abc import Iterator

from sqlalchemy import ColumnElement, Connection, Table, delete, select, update

from sayback.errors import SaybackError
from sayback.events import Erasure, Feedback
from sayback.message import Message
from sayback.store.database import insert_many
from sayback.store.forgotten import Forgotten
from sayback.store.live import SET_MESSAGE, SET_RECORD, Writer
from sayback.store.queries import IS_LIVE, row_columns
from sayback.store.rows import COUNTABLE, ERASED, KINDS, MessageRow, RecordRow, decode, encode, parse, quoted
from sayback.store.tables import erased_participants, messages, records
from sayback.text.tokens import words

_EMPTIED = {
    field: value
    for field, value in MessageRow("", "", ERASED, None)._asdict().items()
    if field not in ("channel", "id", "at")
}


def erase(connection: Connection, erasure: Erasure) -> int:
    """Erase and log it, under the write lock. Returns the number of messages erased."""
    covered = _covered(erasure)
    forgotten = Forgotten([erasure])
    _erase_echoes(connection, covered)
    _keep_participants(connection, _participants(connection, covered))
    # The keys stay, to refuse a later copy that does not name its author.
    count = connection.execute(update(messages).where(covered, IS_LIVE).values(_EMPTIED)).rowcount
    if erasure.user:
        _erase_traces(connection, erasure.user, forgotten)
        _erase_records(connection, erasure.user, forgotten)
    elif erasure.channel and not erasure.message:
        connection.execute(delete(messages).where(covered))
        connection.execute(delete(erased_participants).filter_by(channel=erasure.channel))
        _erase_records(connection, erasure.channel, forgotten)
    Writer(connection).activity(RecordRow(KINDS[Erasure], COUNTABLE, encode(erasure)))
    return count


def _covered(erasure: Erasure) -> ColumnElement[bool]:
    match erasure:
        case Erasure(user=str(user), channel=None, message=None):
            return messages.c.author == user
        case Erasure(user=None, channel=str(channel), message=None):
            return messages.c.channel == channel
        case Erasure(user=None, channel=str(channel), message=str(id_)):
            return (messages.c.channel == channel) & (messages.c.id == id_)
    raise SaybackError("Say what to forget: a user, a channel, or a message together with its channel.")


def mentions(table: Table, id_: str) -> ColumnElement[bool]:
    """True for every row whose body holds the id, and for a few others."""
    return table.c.body.contains(quoted(id_), autoescape=True)


def _erase_echoes(connection: Connection, covered: ColumnElement[bool]) -> None:
    """Erase feedback that showed the whole or the start of a message that is about to go."""
    shown_in: dict[tuple[str, ...], list[int]] = {}
    feedback = select(records).where(records.c.kind == KINDS[Feedback], records.c.body.is_not(None))
    for row in connection.execute(feedback):
        for shown in decode(Feedback, row.body).shown:
            shown_in.setdefault(tuple(words(shown.text)), []).append(row.seq)
    lengths = {len(shown) for shown in shown_in} - {0}
    if not lengths:
        return
    # Suggestions are cut from prepared text, which starts after any greeting or quotation.
    from sayback.text.prepare import prepare

    echoes: set[int] = set()
    for message in _read(connection, covered):
        for said in {tuple(words(message.text)), tuple(words(prepare(message.text)))} - {()}:
            for length in lengths:
                echoes.update(shown_in.pop(said[:length], ()))
    if echoes:
        connection.execute(SET_RECORD, [{"target": seq, "body": None} for seq in echoes])


def _participants(connection: Connection, covered: ColumnElement[bool]) -> set[tuple[str, str]]:
    found: set[tuple[str, str]] = set()
    for message in _read(connection, covered):
        people = (message.author, *message.to, *(message.audience or ()))
        found.update((message.channel, person) for person in people if person)
    return found


def _keep_participants(connection: Connection, found: set[tuple[str, str]]) -> None:
    known = {(row.channel, row.person) for row in connection.execute(select(erased_participants))}
    insert_many(connection, erased_participants, sorted(found - known))


def _read(connection: Connection, which: ColumnElement[bool]) -> Iterator[Message]:
    for body in connection.scalars(select(messages.c.body).where(which, IS_LIVE)):
        yield decode(Message, body)


def _erase_traces(connection: Connection, person: str, forgotten: Forgotten) -> None:
    """Take a person out of other people's messages."""
    naming = select(messages.c.seq, *row_columns(messages)).where(mentions(messages, person))
    changes, addressed = [], set()
    for seq, *fields in connection.execute(naming):
        row = MessageRow(*fields)
        if (kept := forgotten.screen_message(row)) and kept != row:
            changes.append({"target": seq, "body": kept.body})
            if person in parse(row.body).get("to", ()):
                addressed.add((row.channel, person))
    if changes:
        connection.execute(SET_MESSAGE, changes)
    _keep_participants(connection, addressed)


def _erase_records(connection: Connection, id_: str, forgotten: Forgotten) -> None:
    for row in connection.execute(select(records).where(mentions(records, id_))).all():
        body = forgotten.screen_record(row.kind, row.body)
        if body != row.body:
            connection.execute(SET_RECORD, {"target": row.seq, "body": body})


def participants_erased(connection: Connection) -> dict[str, set[str]]:
    """The privacy rule must go on counting them, or an erasure would make a room seem more private."""
    found: dict[str, set[str]] = {}
    for channel, person in connection.execute(select(erased_participants)):
        found.setdefault(channel, set()).add(person)
    return found
