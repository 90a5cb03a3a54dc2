"""Applying an erasure to what is stored."""

from sqlalchemy import ColumnElement, Connection, Table, delete, select, update

from sayback.errors import SaybackError
from sayback.events import Erasure, Feedback
from sayback.message import Message
from sayback.store.forgotten import Forgotten
from sayback.store.live import SET_MESSAGE, SET_RECORD, Writer
from sayback.store.queries import IS_LIVE, row_columns
from sayback.store.rows import COUNTABLE, ERASED, KINDS, MessageRow, RecordRow, decode, encode, quoted
from sayback.store.tables import messages, records
from sayback.text.tokens import words


def erase(connection: Connection, erasure: Erasure) -> int:
    """Erase and log it, under the write lock. Returns the number of messages erased."""
    covered = _covered(erasure)
    forgotten = Forgotten([erasure])
    _erase_echoes(connection, covered)
    emptied = MessageRow("", "", ERASED, None)._asdict()
    emptied = {field: value for field, value in emptied.items() if field not in ("channel", "id", "at")}
    # The keys stay, to refuse a later copy that does not name its author.
    count = connection.execute(update(messages).where(covered, IS_LIVE).values(emptied)).rowcount
    if erasure.user:
        _erase_traces(connection, erasure.user, forgotten)
    elif erasure.message is None:
        connection.execute(delete(messages).where(covered))
    if erasure.message is None:
        _erase_records(connection, erasure.user or erasure.channel or "", forgotten)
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
    for body in connection.scalars(select(messages.c.body).where(covered, IS_LIVE)):
        text = decode(Message, body).text
        for said in {tuple(words(text)), tuple(words(prepare(text)))} - {()}:
            for length in lengths:
                echoes.update(shown_in.pop(said[:length], ()))
    if echoes:
        connection.execute(SET_RECORD, [{"target": seq, "body": None} for seq in echoes])


def _erase_traces(connection: Connection, person: str, forgotten: Forgotten) -> None:
    """Take a person out of other people's messages."""
    naming = select(messages.c.seq, *row_columns(messages)).where(mentions(messages, person))
    for seq, *fields in connection.execute(naming).all():
        if kept := forgotten.screen_message(MessageRow(*fields)):
            connection.execute(SET_MESSAGE, {"target": seq, **kept._asdict()})


def _erase_records(connection: Connection, id_: str, forgotten: Forgotten) -> None:
    for row in connection.execute(select(records).where(mentions(records, id_))).all():
        body = forgotten.screen_record(row.kind, row.body)
        if body != row.body:
            connection.execute(SET_RECORD, {"target": row.seq, "body": body})
