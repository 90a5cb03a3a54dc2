"""Who took part in a channel through messages that have since been deleted, erased or edited.

The privacy rule must go on counting them, or a deletion would make a room seem more private than it is.
"""

from collections.abc import Collection, Iterable

from sqlalchemy import Connection, select

from sayback.store.database import insert_many
from sayback.store.keys import among
from sayback.store.rows import batches, parse
from sayback.store.tables import erased_participants

Participants = set[tuple[str, str]]


def lost(changes: Iterable[tuple[str, str | None, str | None]]) -> Participants:
    """Those whom a message named before a change and not after. Each is its channel and both bodies."""
    return {(channel, person) for channel, old, new in changes for person in _named(old) - _named(new)}


def keep(connection: Connection, found: Participants) -> None:
    known = by_channel(connection, {channel for channel, _ in found})
    new = [(channel, person) for channel, person in sorted(found) if person not in known.get(channel, ())]
    insert_many(connection, erased_participants, new)


def by_channel(connection: Connection, channels: Collection[str] | None = None) -> dict[str, set[str]]:
    everything = select(erased_participants)
    some = (everything.where(among(erased_participants.c.channel, page)) for page in batches(channels or ()))
    found: dict[str, set[str]] = {}
    for query in [everything] if channels is None else some:
        for channel, person in connection.execute(query):
            found.setdefault(channel, set()).add(person)
    return found


def _named(body: str | None) -> set[str]:
    fields = parse(body)
    return {*filter(None, [fields.get("author")]), *fields.get("to", ()), *fields.get("audience", ())}
