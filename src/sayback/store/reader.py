"""Reading the store. Everything but `as_stored` comes through the lens of aliases and opt-outs."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple, TypeVar

from sqlalchemy import Connection, func, select

from sayback.events import (
    Channel,
    Erasure,
    Event,
    Feedback,
    History,
    Interaction,
    Person,
    Placement,
    Recount,
    Review,
)
from sayback.message import Message
from sayback.progress import SILENT, Progress
from sayback.store import deletions, listing, names, neighbours, participants, queries, undoing
from sayback.store.database import Database
from sayback.store.keys import among, same
from sayback.store.lens import Lens
from sayback.store.listing import Account, Author, Conversation
from sayback.store.marks import Mark
from sayback.store.rows import KINDS, PAGE, batches, decode
from sayback.store.tables import messages, records
from sayback.store.undoing import Source

T = TypeVar("T")

_LAST_POSITION = str(queries.LAST_POSITION)
_MESSAGE_COUNT = select(func.count()).where(queries.IS_LIVE)


class Counts(NamedTuple):
    messages: int
    people: int
    channels: int


class Reader:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._lens = 0, Lens()

    def describe(self) -> str:
        """The file, or the URL without its password."""
        return self._database.label

    def position(self) -> int:
        """The number of the latest event, or 0."""
        return self._database.scalar(_LAST_POSITION) or 0

    def last_erasure(self) -> int:
        """A bundle that read the log to less than this was built from text that is gone or withheld."""
        return self._mark(Mark.ERASURE)

    def last_removal(self) -> int:
        """As `last_erasure`, but counting text that was deleted or edited away too."""
        with self._database.read() as connection:
            return max(Mark.ERASURE.read(connection), deletions.last(connection))

    def last_regrouping(self) -> int:
        """A bundle that read the log to less than this knows some people by the wrong ids."""
        return self._mark(Mark.REGROUPING)

    def last_retraction(self) -> int:
        """The position of the latest erasure, or change to aliases or opt-outs."""
        return self._mark(Mark.ERASURE, Mark.LENS)

    def last_purge(self) -> int:
        """The files hold nothing that was erased or deleted up to this position."""
        return self._mark(Mark.PURGE)

    def lens(self) -> Lens:
        """Cheap enough to ask before every answer."""
        version = self._mark(Mark.LENS)
        if version > self._lens[0]:
            with self._reading() as (_, lens):
                return lens
        return self._lens[1]

    def events(self, after: int, *, limit: int, since: int | None = None) -> list[tuple[int, Event]]:
        """The next events, each with its subject's current state. Fewer than `limit` means that is all.

        A follower that has read up to `since` is spared the changes to what is newer than that, as the
        first event of each will already show them. An edit of a message that is now gone is a deletion.
        """
        with self._reading() as (connection, lens):
            found = queries.events(connection, after, limit, since)
            return [
                (at, _profile(connection, lens, each) if isinstance(each, Person) else lens.show(each))
                for at, each in found
            ]

    def recounts(self, after: int, end: int) -> list[Recount]:
        between = select(records.c.body).where(records.c.seq.between(after + 1, end))
        with self._database.connect() as connection:
            return [
                decode(Recount, body) for body in connection.scalars(between.filter_by(kind=KINDS[Recount]))
            ]

    def history(self, progress: Progress = SILENT) -> History:
        """Everything, as it stood at one position of the log."""
        with self._reading() as (connection, lens):
            found = []
            with progress.step("Reading messages", connection.scalar(_MESSAGE_COUNT)) as advance:
                for message in queries.messages_in_order(connection):
                    found.append(lens.show(message))
                    advance(1)
            placements = queries.all_of(connection, Placement)
            return History(
                position=queries.position(connection),
                messages=found,
                channels=_all(connection, lens, Channel),
                people=lens.profiles(queries.all_of(connection, Person)),
                interactions=_all(connection, lens, Interaction),
                feedback=_all(connection, lens, Feedback),
                reviews=_all(connection, lens, Review),
                placements=[
                    each for each in placements if queries.is_stored(connection, each.channel, each.message)
                ],
                erased_participants=_erased_participants(connection, lens, None),
            )

    def messages(self) -> Iterator[Message]:
        """Stream the messages, oldest first, with `public` following what their channel has declared."""
        return map(self.lens().show, self.as_stored())

    def as_stored(self, *, author: str | None = None) -> Iterator[Message]:
        """The same, or only one person's, under the ids that they came with."""
        with self._reading() as (connection, lens):
            declared = {each.channel: each.public for each in queries.all_of(connection, Channel)}
            which = [messages.c.author.in_(lens.ids_of(author))] if author else []
            for message in queries.messages_in_order(connection, *which):
                public = declared.get(message.channel)
                if public in (None, message.public) or message.public is False:
                    yield message
                else:
                    yield replace(message, public=public)

    def contents(self, channels: Collection[str]) -> Iterator[Channel | Message]:
        """The records of some channels, and their messages, oldest first."""
        with self._reading() as (connection, lens):
            for page in batches(channels):
                described = (
                    select(records.c.body).filter_by(kind=KINDS[Channel]).where(among(records.c.key, page))
                )
                for body in connection.scalars(described.where(records.c.body.is_not(None))).all():
                    yield lens.show(decode(Channel, body))
                yield from map(
                    lens.show, queries.messages_in_order(connection, among(messages.c.channel, page))
                )

    def guests(self, people: Collection[str]) -> set[str]:
        """Those of these ids that are themselves marked as guests."""
        described = select(records.c.body).filter_by(kind=KINDS[Person]).where(records.c.body.is_not(None))
        with self._database.read() as connection:
            found = [
                decode(Person, body)
                for page in batches(people)
                for body in connection.scalars(described.where(among(records.c.key, page)))
            ]
        return {each.person for each in found if each.guest}

    def message(self, channel: str, id: str) -> Message | None:
        with self._database.connect() as connection:
            found = queries.stored_row(connection, channel, id)
        return self.lens().show(decode(Message, found[1].body)) if found and found[1].body else None

    def message_keys(self, *, prefix: str) -> Iterator[tuple[str, str]]:
        """The channel and id of every message, even a deleted or erased one, whose channel starts so."""
        keys = select(messages.c.channel, messages.c.id).where(
            messages.c.channel.startswith(prefix, autoescape=True)
        )
        with (
            self._database.read() as connection,
            connection.execute(keys.execution_options(yield_per=PAGE)) as found,
        ):
            yield from ((channel, id_) for channel, id_ in found if channel.startswith(prefix))

    def threads(self, channel: str) -> dict[str, set[str]]:
        """The ids of a channel's messages, by their thread. One that is outside any has its own."""
        ids = select(messages.c.thread, messages.c.id).where(
            same(messages.c.channel, channel), queries.IS_LIVE
        )
        found: dict[str, set[str]] = {}
        with self._database.read() as connection:
            for thread, id_ in connection.execute(ids):
                found.setdefault(thread or id_, set()).add(id_)
        return found

    def channels_holding(self, id: str) -> list[str]:
        with self._database.connect() as connection:
            return sorted(
                connection.scalars(select(messages.c.channel).filter_by(id=id).where(queries.IS_LIVE))
            )

    def before(self, message: Message, *, limit: int) -> list[Message]:
        """The latest messages before a stored one, oldest first, in its thread or else outside threads."""
        with self._database.connect() as connection:
            found = queries.before(connection, message, limit)
        return list(map(self.lens().show, found))

    def around(self, message: Message) -> dict[int, Message]:
        """A message and its neighbours, oldest first, each by the position at which it entered the log."""
        with self._database.connect() as connection:
            stored = queries.stored_row(connection, *message.key)
            found = neighbours.around(connection, message, (stored[1].at or 0, stored[0])) if stored else {}
        lens = self.lens()
        return {seq: each if each is message else lens.show(each) for seq, each in found.items()}

    def latest(self, channel: str, *, limit: int) -> list[Message]:
        with self._reading() as (connection, lens):
            return listing.latest(connection, lens, channel, limit)

    def conversations(
        self, user: str | None = None, *, among: Collection[str] | None = None, search: str = "", limit: int
    ) -> list[Conversation]:
        with self._reading() as (connection, lens):
            return listing.conversations(connection, lens, user, among=among, search=search, limit=limit)

    def only_channel(self, user: str) -> str | None:
        with self._reading() as (connection, lens):
            return listing.only_channel(connection, lens, user)

    def authors(self, *, limit: int) -> list[Author]:
        with self._reading() as (connection, lens):
            return listing.authors(connection, lens, limit)

    def accounts(self) -> list[Account]:
        with self._reading() as (connection, lens):
            return listing.accounts(connection, lens)

    def sources(self) -> list[Source]:
        with self._database.read() as connection:
            return undoing.listed(connection)

    def find_people(self, name: str) -> dict[str, str]:
        """The display name of the person with this id, or else of everyone who goes by this name."""
        with self._reading() as (connection, lens):
            return names.find_people(connection, lens, name)

    def find_channels(self, name: str) -> dict[str, str]:
        """The display name of the channel with this id, or else of every channel with this name."""
        with self._database.read() as connection:
            return names.find_channels(connection, name)

    def channels(self) -> list[Channel]:
        return self._records(Channel)

    def reviews(self) -> list[Review]:
        return self._records(Review)

    def feedback(self) -> list[Feedback]:
        return self._records(Feedback)

    def erasures(self) -> list[Erasure]:
        return self._records(Erasure)

    def erased_participants(self, channels: Collection[str] | None = None) -> dict[str, set[str]]:
        with self._reading() as (connection, lens):
            return _erased_participants(connection, lens, channels)

    def counts(self) -> Counts:
        with self._reading() as (connection, lens):
            return Counts(
                messages=connection.execute(_MESSAGE_COUNT).scalar_one(),
                people=len(lens.people(names.known_ids(connection, Person))),
                channels=len(names.known_ids(connection, Channel)),
            )

    def _records(self, type_: type[T]) -> list[T]:
        with self._reading() as (connection, lens):
            return _all(connection, lens, type_)

    def _mark(self, *marks: Mark) -> int:
        listed = ", ".join(f"'{mark}'" for mark in marks)
        return self._database.scalar(f"SELECT max(value) FROM marks WHERE name IN ({listed})") or 0

    @contextmanager
    def _reading(self) -> Iterator[tuple[Connection, Lens]]:
        with self._database.read() as connection:
            version, cached = Mark.LENS.read(connection), self._lens
            if version != cached[0]:
                self._lens = cached = version, queries.lens(connection)
            yield connection, cached[1]


def _all(connection: Connection, lens: Lens, type_: type[T]) -> list[T]:
    return list(map(lens.show, queries.all_of(connection, type_)))


def _profile(connection: Connection, lens: Lens, person: Person) -> Person:
    if len(ids := lens.ids_of(person.person)) == 1:
        return person
    theirs = select(records.c.body).filter_by(kind=KINDS[Person]).where(among(records.c.key, ids))
    return lens.profiles(decode(Person, body) for body in connection.scalars(theirs) if body)[0]


def _erased_participants(
    connection: Connection, lens: Lens, channels: Collection[str] | None
) -> dict[str, set[str]]:
    return {
        channel: set(lens.people(ids))
        for channel, ids in participants.by_channel(connection, channels).items()
    }
