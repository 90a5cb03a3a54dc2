"""Finding people and channels by id or by display name."""

from typing import Any

from sqlalchemy import Column, Connection, func, select, union

from sayback.events import Channel, Person
from sayback.message import Message
from sayback.store import participants
from sayback.store.alias_map import AliasMap, people_in
from sayback.store.queries import IS_LIVE, all_of, mentions
from sayback.store.rows import KINDS, TYPES, decode
from sayback.store.tables import messages, records

# The names of each id, the one to show first.
Names = dict[str, list[str]]


def find_people(connection: Connection, alias_map: AliasMap, name: str) -> dict[str, str]:
    name = _storable(name)
    person, known = alias_map.person(name), _profile_names(connection, alias_map)
    if not known.get(person):
        known = of_people(connection, alias_map)
    if person in known or person in alias_map.groups or _is_mentioned(connection, name):
        return {person: next(iter(known.get(person, ())), person)}
    for each, ids in alias_map.groups.items():
        known[each] = [*known.get(each, ()), *ids]
    return _matches(known, name)


def of_people(connection: Connection, alias_map: AliasMap) -> Names:
    known, in_messages = _profile_names(connection, alias_map), Names()
    _add_names_in_messages(connection, in_messages, messages.c.author, messages.c.name)
    for id_ in sorted(in_messages, key=lambda each: alias_map.person(each) != each):
        known.setdefault(alias_map.person(id_), []).extend(in_messages[id_])
    return known


def find_channels(connection: Connection, name: str) -> dict[str, str]:
    known: Names = {each.channel: [each.name] if each.name else [] for each in all_of(connection, Channel)}
    if not known.get(name):
        _add_names_in_messages(connection, known, messages.c.channel, messages.c.channel_name)
    return _matches(known, name)


def known_ids(connection: Connection, type_: type[Person | Channel]) -> list[str]:
    """The people or channels that have a record or a message."""
    id_ = messages.c.author if type_ is Person else messages.c.channel
    described = select(records.c.key).where(records.c.kind == KINDS[type_], records.c.body.is_not(None))
    return list(connection.scalars(union(described, select(id_).where(IS_LIVE, id_.is_not(None)))))


def _storable(name: str) -> str:
    """A command line can hold any bytes."""
    return name.encode("utf-8", "replace").decode("utf-8")


def _profile_names(connection: Connection, alias_map: AliasMap) -> Names:
    return {
        person.person: [each for each in (person.name, *person.other_names) if each]
        for person in alias_map.profiles(all_of(connection, Person))
    }


def _add_names_in_messages(connection: Connection, known: Names, id_: Column[Any], name: Column[Any]) -> None:
    """Add the name in the latest message that gives one."""
    oldest_first = func.max(messages.c.at), func.max(messages.c.seq)
    query = select(id_, name).where(IS_LIVE, id_.is_not(None)).group_by(id_, name).order_by(*oldest_first)
    latest: dict[str, str | None] = {}
    for each, label in connection.execute(query):
        latest[each] = label or latest.get(each)
    for each, label in latest.items():
        known.setdefault(each, []).extend([label] if label else [])


def _is_mentioned(connection: Connection, person: str) -> bool:
    if any(person in people for people in participants.by_channel(connection).values()):
        return True
    bodies = connection.scalars(select(messages.c.body).where(mentions(messages, person))).all()
    if any(person in people_in(decode(Message, body)) for body in bodies):
        return True
    rows = connection.execute(select(records.c.kind, records.c.body).where(mentions(records, person))).all()
    return any(person in people_in(decode(TYPES[kind], body)) for kind, body in rows)


def _matches(known: Names, name: str) -> dict[str, str]:
    """An id with no name is its own display name."""
    labels = {id_: names or [id_] for id_, names in known.items()}
    if name in labels:
        return {name: labels[name][0]}
    wanted = _folded(name)
    return {id_: names[0] for id_, names in sorted(labels.items()) if wanted in map(_folded, names)}


def _folded(name: str) -> str:
    return name.lstrip("@#").casefold()
