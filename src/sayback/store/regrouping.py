"""Joining and splitting ids, and opting out: what followers must learn again when any of them changes."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, select, update

from sayback.errors import SaybackError
from sayback.events import Alias, Channel, Erasure, Feedback, OptOut, Person, Recount
from sayback.message import Message
from sayback.store import erasing, participants, queries
from sayback.store.alias_map import AliasMap, contributors_to, people_in
from sayback.store.keys import among
from sayback.store.live import SET_RECORD, Writer
from sayback.store.marks import Mark
from sayback.store.queries import mentions
from sayback.store.rows import KINDS, TYPES, batches, decode, record_row
from sayback.store.tables import messages, records


@contextmanager
def regrouping(connection: Connection) -> Iterator[None]:
    """Wrap any write that may change aliases or opt-outs."""
    before, start = queries.alias_map(connection), queries.position(connection)
    yield
    after = queries.alias_map(connection)
    if (before.groups, before.unlearned) == (after.groups, after.unlearned):
        return
    _restate(connection, before, after, start)
    forgotten = queries.forgotten(connection).people
    for ids in after.groups.values():
        if 0 < len(forgotten.intersection(ids)) < len(ids):
            erasing.erase(connection, Erasure(user=ids[0]))


def split(connection: Connection, id_: str) -> None:
    """Part an id from the others of its person, who stay together."""
    rest = [each for each in queries.alias_map(connection).ids_of(id_) if each != id_]
    if not rest:
        raise SaybackError(f"{id_!r} is not joined to any other id. `sayback aliases` lists those that are.")
    if id_ in queries.forgotten(connection).people:
        raise SaybackError(f"{id_!r} has been forgotten, together with their other ids. That is for good.")
    for seq, alias in queries.with_seq(connection, Alias):
        if id_ in (alias.alias, alias.person):
            # The key stays, so that importing the same export again does not repeat the mistake.
            connection.execute(SET_RECORD, {"target": seq, "body": None})
    writer, alias_map = Writer(connection), queries.alias_map(connection)
    for each in alias_map.people(rest):
        if each != alias_map.person(rest[0]):
            writer.activity(record_row(Alias(each, rest[0])))


def set_learning(connection: Connection, person: str, learn: bool) -> None:
    if learn:
        keys = [record_row(OptOut(id_)).key for id_ in queries.alias_map(connection).ids_of(person)]
        theirs = (records.c.kind == KINDS[OptOut]) & among(records.c.key, keys)
        connection.execute(update(records).where(theirs).values(body=None))
    else:
        Writer(connection).activity(record_row(OptOut(person)))


def _restate(connection: Connection, before: AliasMap, after: AliasMap, start: int) -> None:
    """Log again each row up to `start` that now reads differently. Followers have yet to see later ones."""
    grouped = {id_ for alias_map in (before, after) for ids in alias_map.groups.values() for id_ in ids}
    stale = {before.person(id_) for id_ in grouped if before.person(id_) != after.person(id_)}
    ids = {id_ for person in stale for id_ in before.ids_of(person)}
    entries, channels = _naming(connection, ids, start, people_in)
    channels |= {channel for channel, people in participants.by_channel(connection).items() if people & ids}
    for page in batches(sorted(channels)):
        # Whom a private message was written to depends on who else is in its channel.
        private = among(messages.c.channel, page) & ~messages.c.body.contains('"public":true')
        found = connection.scalars(select(messages.c.seq).where(private, messages.c.seq <= start))
        entries |= dict.fromkeys(found, "edit")
    toggled = {each for id_ in before.unlearned ^ after.unlearned for each in before.ids_of(id_)}
    theirs, _ = _naming(connection, toggled, start, contributors_to)
    is_withheld = False
    if not {"edit", KINDS[Feedback]}.isdisjoint(theirs.values()):
        entries |= theirs
        stale |= set(before.people(toggled))
        is_withheld = bool(after.unlearned - before.unlearned)

    writer = Writer(connection)
    position = writer.announce(Recount(people=tuple(sorted(stale)), channels=tuple(sorted(channels))))
    # Names first, as they shape what is learned from messages.
    writer.restate(sorted(entries.items(), key=lambda entry: (entry[1] != KINDS[Person], entry[0])))
    Mark.ALIASES.raise_to(connection, position)
    if entries or channels:
        Mark.REGROUPING.raise_to(connection, position)
    if is_withheld:
        Mark.ERASURE.raise_to(connection, position)


def _naming(
    connection: Connection, ids: Collection[str], start: int, named_by: Callable[[Message], list[str]]
) -> tuple[dict[int, str], set[str]]:
    """The kind of log entry for each row that names one of the ids, and the channels that they are in."""
    entries: dict[int, str] = {}
    channels: set[str] = set()
    for page in batches(sorted(ids), 50):
        found = select(messages.c.seq, messages.c.body).where(
            mentions(messages, *page), messages.c.seq <= start
        )
        for seq, body in connection.execute(found):
            message = decode(Message, body)
            if any(id_ in ids for id_ in named_by(message)):
                entries[seq] = "edit"
                channels.add(message.channel)
        for row in connection.execute(
            select(records).where(mentions(records, *page), records.c.seq <= start)
        ):
            match record := decode(TYPES[row.kind], row.body):
                case Person() if record.person in ids:
                    entries[row.seq] = row.kind
                case Feedback() if record.user not in ids:
                    pass  # Its tap still stands, and would count twice.
                case _ if any(id_ in ids for id_ in people_in(record)):
                    entries[row.seq] = row.kind
                    channels.update([record.channel] if isinstance(record, Channel) else [])
    return entries, channels
