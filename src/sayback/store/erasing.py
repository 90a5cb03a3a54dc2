"""Applying an erasure to what is stored."""

from collections.abc import Iterator
from dataclasses import replace

from sqlalchemy import ColumnElement, Connection, Table, delete, select, update

from sayback.errors import SaybackError
from sayback.events import Erasure, Feedback, Shown
from sayback.message import Message
from sayback.store import answers, participants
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
    going = select(messages.c.seq, messages.c.channel, messages.c.body).where(covered, IS_LIVE)
    rows = connection.execute(going).all()
    participants.keep(connection, participants.lost((channel, body, None) for _, channel, body in rows))
    answers.shield(connection, ((seq, body, None) for seq, _, body in rows))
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
    """Blank each shown text that is the whole or the start of a message that is about to go."""
    query = select(records).where(records.c.kind == KINDS[Feedback], records.c.body.is_not(None))
    feedback = {row.seq: decode(Feedback, row.body) for row in connection.execute(query)}
    # A discovered intent is named after a reply, so its name can be an echo too.
    shown_texts = (
        text for each in feedback.values() for s in each.shown for text in (s.text, s.intent or "")
    )
    said_by = {text: tuple(words(text)) for text in shown_texts}
    texts = set(said_by.values()) - {()}
    lengths = set(map(len, texts))
    if not lengths:
        return
    # Suggestions are cut from prepared text, which starts after any greeting or quotation.
    from sayback.text.prepare import prepare

    echoes: set[tuple[str, ...]] = set()
    for message in _read(connection, covered):
        for said in {tuple(words(message.text)), tuple(words(prepare(message.text)))} - {()}:
            echoes.update(texts.intersection(said[:length] for length in lengths))

    def blanked(shown: Shown) -> Shown:
        text, intent = (
            None if said_by[each] in echoes else each for each in (shown.text, shown.intent or "")
        )
        return Shown(text=text or "", intent=intent or None)

    for seq, each in feedback.items():
        if (kept := replace(each, shown=tuple(map(blanked, each.shown)))) != each:
            connection.execute(SET_RECORD, {"target": seq, "body": encode(kept)})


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
    participants.keep(connection, addressed)


def _erase_records(connection: Connection, id_: str, forgotten: Forgotten) -> None:
    for row in connection.execute(select(records).where(mentions(records, id_))).all():
        body = forgotten.screen_record(row.kind, row.body)
        if body != row.body:
            connection.execute(SET_RECORD, {"target": row.seq, "body": body})
