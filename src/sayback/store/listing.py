"""Who and what is in the store, for a person to look through."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, func, select

from sayback.events import Channel, Person
from sayback.message import Message
from sayback.store import keys, names, queries
from sayback.store.alias_map import AliasMap
from sayback.store.keys import same
from sayback.store.queries import IS_LIVE, mentions
from sayback.store.rows import PAGE, decode
from sayback.store.tables import messages

_GLANCE = 20


@dataclass(frozen=True, slots=True, kw_only=True)
class Conversation:
    """`participants` gives the name for each id: its listed members, or else those seen in it."""

    channel: str
    name: str
    public: bool
    direct: bool
    archived: bool
    messages: int
    latest: datetime | None
    participants: dict[str, str]


@dataclass(frozen=True, slots=True, kw_only=True)
class Author:
    person: str
    name: str
    messages: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Account:
    """One id as its export gave it, with the `person` that it counts as and the `channels` it wrote in."""

    id: str
    person: str
    name: str
    messages: int
    channels: frozenset[str]


def conversations(
    connection: Connection,
    alias_map: AliasMap,
    user: str | None,
    *,
    among: Collection[str] | None,
    search: str,
    limit: int,
) -> list[Conversation]:
    described = {each.channel: alias_map.show(each) for each in queries.all_of(connection, Channel)}
    profiles = alias_map.profiles(queries.all_of(connection, Person))
    called = {each.person: each.name for each in profiles if each.name}
    newest_first = func.max(messages.c.at).desc(), func.max(messages.c.seq).desc()
    sizes = select(messages.c.channel, func.count(), func.max(messages.c.channel_name)).where(IS_LIVE)
    if among is not None and len(among) <= PAGE:
        sizes = sizes.where(keys.among(messages.c.channel, among))
    wanted, search = None if among is None else set(among), search.casefold()

    def is_sought(channel: str, name: str | None) -> bool:
        labels = (channel, name, channel in described and described[channel].name)
        return (wanted is None or channel in wanted) and any(
            search in each.casefold() for each in labels if each
        )

    listed = connection.execute(sizes.group_by(messages.c.channel).order_by(*newest_first))
    rows = [(channel, count) for channel, count, name in listed if is_sought(channel, name)]
    if user:
        user = alias_map.person(user)
        seen = set(
            connection.scalars(
                select(messages.c.channel).where(mentions(messages, *alias_map.ids_of(user))).distinct()
            )
        )
        seen |= {channel for channel, each in described.items() if user in (each.members or ())}
        rows = [(channel, count) for channel, count in rows if channel in seen]
    forgotten = queries.forgotten(connection).people
    found: list[Conversation] = []
    for channel, count in rows:
        if len(found) >= limit:
            break
        about = described.get(channel) or Channel(channel=channel)
        recent = latest(connection, alias_map, channel, _GLANCE)[::-1]
        public = any(each.public for each in recent) if about.public is None else about.public
        people = _seen_in(connection, alias_map, channel, [] if public else recent)
        ids = people if about.members is None else about.members
        if user and user not in ids:
            continue
        found.append(
            Conversation(
                channel=channel,
                name=about.name or next((each.channel_name for each in recent if each.channel_name), channel),
                public=public,
                direct=bool(about.direct),
                archived=bool(about.archived),
                messages=count,
                latest=next((each.time for each in recent if each.time), None),
                participants={
                    id_: called.get(id_) or people.get(id_) or id_ for id_ in ids if id_ not in forgotten
                },
            )
        )
    return found


def only_channel(connection: Connection, alias_map: AliasMap, user: str) -> str | None:
    """Most people have written in several, which is quick to find."""
    written_in = (
        select(messages.c.channel).where(messages.c.author.in_(alias_map.ids_of(user))).distinct().limit(2)
    )
    if len(connection.scalars(written_in).all()) > 1:
        return None
    found = conversations(connection, alias_map, user, among=None, search="", limit=2)
    return found[0].channel if len(found) == 1 else None


def latest(connection: Connection, alias_map: AliasMap, channel: str, limit: int) -> list[Message]:
    newest = (
        select(messages.c.body)
        .where(same(messages.c.channel, channel), IS_LIVE)
        .order_by(messages.c.at.desc(), messages.c.seq.desc())
        .limit(max(limit, 0))
    )
    return [alias_map.show(decode(Message, body)) for body in reversed(connection.scalars(newest).all())]


def authors(connection: Connection, alias_map: AliasMap, limit: int) -> list[Author]:
    counts: dict[str, int] = {}
    written = select(messages.c.author, func.count()).where(IS_LIVE, messages.c.author.is_not(None))
    for author, count in connection.execute(written.group_by(messages.c.author)):
        counts[alias_map.person(author)] = counts.get(alias_map.person(author), 0) + count
    known = names.of_people(connection, alias_map)
    return [
        Author(person=person, name=next(iter(known[person]), person), messages=counts[person])
        for person in sorted(counts, key=lambda each: (-counts[each], each))[: max(limit, 0)]
    ]


def accounts(connection: Connection, alias_map: AliasMap) -> list[Account]:
    """Every id that has written or has a profile, unless it is forgotten. The most active come first."""
    written: dict[str, dict[str, int]] = {}
    counts = select(messages.c.author, messages.c.channel, func.count()).where(IS_LIVE)
    for author, channel, count in connection.execute(counts.group_by(messages.c.author, messages.c.channel)):
        written.setdefault(author, {})[channel] = count
    forgotten = queries.forgotten(connection).people
    found = [
        Account(
            id=id_,
            person=alias_map.person(id_),
            name=next(iter(called), id_),
            messages=sum(written.get(id_, {}).values()),
            channels=frozenset(written.get(id_, ())),
        )
        for id_, called in names.of_people(connection, AliasMap()).items()
        if id_ not in forgotten
    ]
    return sorted(found, key=lambda each: (-each.messages, each.id))


def _seen_in(
    connection: Connection, alias_map: AliasMap, channel: str, recent: list[Message]
) -> dict[str, str | None]:
    """Those who wrote there, the most recent first, and then those lately written to."""
    written = (
        select(messages.c.author, messages.c.name)
        .where(same(messages.c.channel, channel), messages.c.author.is_not(None))
        .group_by(messages.c.author, messages.c.name)
        .order_by(func.max(messages.c.at).desc(), func.max(messages.c.seq).desc())
    )
    people: dict[str, str | None] = {}
    for author, name in connection.execute(written):
        people[alias_map.person(author)] = people.get(alias_map.person(author)) or name
    for message in recent:
        for person in *message.to, *(message.audience or ()):
            people.setdefault(person, None)
    return people
