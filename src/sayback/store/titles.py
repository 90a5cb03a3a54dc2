"""Takes a forgotten person's name out of the titles of conversations and imports."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime

from sqlalchemy import Connection, Table, bindparam, select, union, update

from sayback.events import Channel, Person
from sayback.message import Message
from sayback.store import queries, supplies
from sayback.store.keys import among
from sayback.store.live import SET_RECORD, Writer
from sayback.store.queries import mentions
from sayback.store.quotations import CUT
from sayback.store.rows import KINDS, batches, decode, encode, micros, parse
from sayback.store.spellings import Spellings
from sayback.store.staging import staged_messages, staged_records
from sayback.store.tables import copies, messages, records, sources


class Titles:
    """Any of their names goes from a conversation that they took part in, and only a full name elsewhere.

    A name stays where it could as well mean somebody who remains.
    """

    def __init__(
        self,
        connection: Connection,
        table: Table,
        profiles: Iterable[Channel | Person],
        going: Collection[str],
    ) -> None:
        self._names: dict[str, set[str]] = defaultdict(set)
        self._present: dict[str, set[str]] = defaultdict(set)
        self._going = set(going)
        self.in_messages: dict[str, set[str | None]] = defaultdict(set)
        seen = select(table.c.channel, table.c.channel_name, table.c.author, table.c.name).distinct()
        for channel, title, author, name in connection.execute(seen.where(table.c.body.is_not(None))):
            self.in_messages[channel].add(title)
            if author:
                self._present[channel].add(author)
                self._names[author].update(filter(None, [name]))
        for each in profiles:
            if isinstance(each, Person):
                self._names[each.person].update(filter(None, (each.name, *each.other_names)))
            else:
                self._present[each.channel].update(each.members or ())
        self.channels = {channel for channel, people in self._present.items() if people & self._going}
        self.channels.update(
            connection.scalars(select(table.c.channel).where(mentions(table, *going)).distinct())
        )
        self._theirs = self._spelled(self._going)
        self._anywhere = self._theirs.full_names().without(self._spelled(self._names.keys() - self._going))

    def may_name_them(self, title: str) -> bool:
        return bool(self._theirs.pattern.search(title))

    def cut(self, title: str, channels: Collection[str]) -> str:
        """`channels` are those that the title stands for."""
        if not self.may_name_them(title):
            return title
        if not (theirs := self.channels.intersection(channels)):
            return self._anywhere.pattern.sub(CUT, title)
        staying = {person for channel in theirs for person in self._present[channel]} - self._going
        return self._theirs.without(self._spelled(staying)).pattern.sub(CUT, title)

    def _spelled(self, people: Iterable[str]) -> Spellings:
        """Somebody with no name goes by their id, less any prefix such as `whatsapp:`."""
        return Spellings.of(
            name for person in people for name in self._names.get(person) or [person.rpartition(":")[2]]
        )


def clear_stored(connection: Connection, people: Collection[str]) -> None:
    """Call this under the write lock, while their messages and profiles still tell their names."""
    described = {each.channel: (seq, each) for seq, each in queries.with_seq(connection, Channel)}
    profiles: list[Channel | Person] = [
        *(each for _, each in described.values()),
        *queries.all_of(connection, Person),
    ]
    titles = Titles(connection, messages, profiles, people)
    for number, first, last, name in connection.execute(
        select(sources.c.number, sources.c.first_position, sources.c.last_position, sources.c.name)
    ).all():
        if titles.may_name_them(name):
            cut = titles.cut(name, _supplied_channels(connection, number, first, last))
            connection.execute(update(sources).filter_by(number=number).values(name=cut))
    _clear_messages(connection, messages, "seq", titles)
    for channel in sorted({*described, *titles.in_messages}):
        seq, about = described.get(channel, (None, Channel(channel=channel)))
        # A conversation with no name goes by its id, which has to stay.
        title = about.name or max(filter(None, titles.in_messages.get(channel, ())), default=channel)
        if (cut := titles.cut(title, [channel])) != title:
            _rename(connection, seq, replace(about, name=cut))


def clear_staged(connection: Connection, people: Collection[str], source: str) -> str:
    """The same for an import, before it is screened. Returns what is left of the import's own name."""
    rows = list(_staged_profiles(connection))
    titles = Titles(connection, staged_messages, (each for _, each in rows), people)
    _clear_messages(connection, staged_messages, "arrival", titles)
    for arrival, each in rows:
        if (
            isinstance(each, Channel)
            and each.name
            and (cut := titles.cut(each.name, [each.channel])) != each.name
        ):
            body = encode(replace(each, name=cut))
            connection.execute(update(staged_records).filter_by(arrival=arrival).values(body=body))
    return titles.cut(source, titles.in_messages)


def _staged_profiles(connection: Connection) -> Iterator[tuple[int, Channel | Person]]:
    for type_ in Channel, Person:
        query = select(staged_records.c.arrival, staged_records.c.body).filter_by(kind=KINDS[type_])
        for arrival, body in connection.execute(query).all():
            yield arrival, decode(Channel, body) if type_ is Channel else decode(Person, body)


def _supplied_channels(connection: Connection, source: int, first: int, last: int) -> list[str]:
    brought = select(messages.c.channel).where(messages.c.seq.between(first, last))
    repeated = select(messages.c.channel).join(copies, copies.c.ref == messages.c.seq)
    return list(connection.scalars(union(brought, repeated.where(copies.c.source == source))))


def _clear_messages(connection: Connection, table: Table, key: str, titles: Titles) -> None:
    """This is not logged: the channel's own record, which is, takes precedence."""
    cuts = {
        (channel, title): cut
        for channel, given in titles.in_messages.items()
        for title in given
        if title and (cut := titles.cut(title, [channel])) != title
    }
    rewrite = update(table).where(table.c[key] == bindparam("target"))
    for channels in batches(sorted({channel for channel, _ in cuts})):
        query = select(table.c.body).where(among(table.c.channel, channels), table.c.body.is_not(None))
        for page in queries.pages(connection, query, table.c[key]):
            found = ((row, decode(Message, body)) for body, row in page)
            changes = [
                {"target": row, "channel_name": new, "body": encode(replace(each, channel_name=new))}
                for row, each in found
                if (new := cuts.get((each.channel, each.channel_name or "")))
            ]
            if changes:
                connection.execute(rewrite, changes)


def _rename(connection: Connection, seq: int | None, channel: Channel) -> None:
    """The new name is dated now, so that no older export brings back the old one."""
    writer = Writer(connection)
    if seq is None:
        writer.profiles([((KINDS[Channel], channel.channel), [encode(channel)])])
        return
    stamps = parse(connection.scalar(select(records.c.stamps).filter_by(seq=seq)))
    stamps["name"] = max(micros(datetime.now(UTC)), stamps.get("name", 0))
    values = {"target": seq, "body": encode(channel), "stamps": json.dumps(stamps, sort_keys=True)}
    connection.execute(SET_RECORD, values)
    supplies.flatten(connection, seq)
    writer.restate([(seq, KINDS[Channel])])
