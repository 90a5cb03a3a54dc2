"""The store's public face."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple, Self

from sqlalchemy import func, select

from sayback.events import Channel, Erasure, Event, Feedback, History, Interaction, Person, Record, Review
from sayback.message import Message
from sayback.progress import SILENT, Progress
from sayback.store import erasing, importing, names, participants, queries
from sayback.store.database import Database, reading, writing
from sayback.store.live import Writer
from sayback.store.merge import Changes
from sayback.store.rows import as_rows, decode

_LAST_POSITION = str(queries.LAST_POSITION)
_MESSAGE_COUNT = select(func.count()).where(queries.IS_LIVE)


class Counts(NamedTuple):
    messages: int
    people: int
    channels: int


class Store:
    """Messages and their log in one SQLite file, which many threads and processes may share."""

    def __init__(self, path: Path, *, timeout: float = 300) -> None:
        """Open or create the store. `timeout` is how many seconds to wait for another writer."""
        self._database = Database(path, timeout=timeout)

    def close(self) -> None:
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def add(self, records: Iterable[Record]) -> Changes:
        """Store a few records in one transaction. They are on disk when this returns."""
        rows = list(as_rows(records, now=datetime.now(UTC)))
        with self._database.connect() as connection, writing(connection):
            return Writer(connection).add(rows)

    def import_records(self, records: Iterable[Record], *, source: str) -> Changes:
        """Store any number of records, all or none, while other writers carry on."""
        with self._database.connect_once() as connection:
            return importing.import_records(connection, records, source=source)

    def forget(self, erasure: Erasure) -> int:
        """Erase a person, channel or message for good, from every file. Returns the messages erased."""
        with self._database.connect() as connection, writing(connection):
            count = erasing.erase(connection, erasure)
        self._database.purge()
        return count

    def position(self) -> int:
        """The number of the latest event, or 0."""
        return self._database.scalar(_LAST_POSITION) or 0

    def events(self, after: int, *, limit: int) -> list[tuple[int, Event]]:
        """The next events, each with its subject's current state. Fewer than `limit` means that is all."""
        with self._database.connect() as connection:
            return queries.events(connection, after, limit)

    def history(self, progress: Progress = SILENT) -> History:
        """Everything, as it stood at one position of the log."""
        with self._database.connect() as connection, reading(connection):
            found = []
            with progress.step("Reading messages", connection.scalar(_MESSAGE_COUNT)) as advance:
                for message in queries.messages_in_order(connection):
                    found.append(message)
                    advance(1)
            return History(
                position=queries.position(connection),
                messages=found,
                channels=queries.all_of(connection, Channel),
                people=queries.all_of(connection, Person),
                interactions=queries.all_of(connection, Interaction),
                feedback=queries.all_of(connection, Feedback),
                reviews=queries.all_of(connection, Review),
                erased_participants=participants.by_channel(connection),
            )

    def messages(self) -> Iterator[Message]:
        """Stream the messages, oldest first, with `public` following what their channel has declared."""
        with self._database.connect() as connection, reading(connection):
            declared = {each.channel: each.public for each in queries.all_of(connection, Channel)}
            for message in queries.messages_in_order(connection):
                public = declared.get(message.channel)
                if public in (None, message.public) or message.public is False:
                    yield message
                else:
                    yield replace(message, public=public)

    def message(self, channel: str, id: str) -> Message | None:
        with self._database.connect() as connection:
            found = queries.stored_row(connection, channel, id)
            return decode(Message, found[1].body) if found and found[1].body else None

    def before(self, message: Message, *, limit: int) -> list[Message]:
        """The latest messages before a stored one, oldest first, in its thread or else outside threads."""
        with self._database.connect() as connection:
            return queries.before(connection, message, limit)

    def find_people(self, name: str) -> dict[str, str]:
        """The display name of the person with this id, or else of everyone who goes by this name."""
        with self._database.connect() as connection, reading(connection):
            return names.find_people(connection, name)

    def find_channels(self, name: str) -> dict[str, str]:
        """The display name of the channel with this id, or else of every channel with this name."""
        with self._database.connect() as connection, reading(connection):
            return names.find_channels(connection, name)

    def reviews(self) -> list[Review]:
        with self._database.connect() as connection:
            return queries.all_of(connection, Review)

    def feedback(self) -> list[Feedback]:
        with self._database.connect() as connection:
            return queries.all_of(connection, Feedback)

    def erased_participants(self) -> dict[str, set[str]]:
        with self._database.connect() as connection:
            return participants.by_channel(connection)

    def counts(self) -> Counts:
        with self._database.connect() as connection, reading(connection):
            return Counts(
                messages=connection.execute(_MESSAGE_COUNT).scalar_one(),
                people=names.count_known(connection, Person),
                channels=names.count_known(connection, Channel),
            )
