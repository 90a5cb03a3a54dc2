"""Who took part in a channel through messages that have since been deleted, erased or edited.

The privacy rule must go on counting them, or a deletion would make a room seem more private than it is.
"""

from collections.abc import Iterable

from sqlalchemy import Connection, select

from sayback.store.database import insert_many
from sayback.store.rows import parse
from sayback.store.tables import erased_participants

Participants = set[tuple[str, str]]


def lost(changes: Iterable[tuple[str, str | None, str | None]]) -> Participants:
    """Those whom a message named before a change and not after. Each is its channel and both bodies."""
    return {(channel, person) for channel, old, new in changes for person in _named(old) - _named(new)}


def keep(connection: Connection, found: Participants) -> None:
    if found:
        rows = connection.execute(select(erased_participants))
        insert_many(
            connection, erased_participants, sorted(found - {(row.channel, row.person) for row in rows})
        )


def by_channel(connection: Connection) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for channel, person in connection.execute(select(erased_participants)):
        found.setdefault(channel, set()).add(person)
    return found


def _named(body: str | None) -> set[str]:
    fields = parse(body)
    return {*filter(None, [fields.get("author")]), *fields.get("to", ()), *fields.get("audience", ())}
