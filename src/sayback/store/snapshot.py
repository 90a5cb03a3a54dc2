"""All that the store held at one position of its log, with the messages left to be streamed."""

from collections.abc import Iterator
from dataclasses import dataclass

from sqlalchemy import Connection

from sayback.events import Records
from sayback.message import Message
from sayback.store import queries
from sayback.store.alias_map import AliasMap


@dataclass(frozen=True, slots=True)
class Snapshot:
    records: Records
    # How many messages there are.
    count: int
    _connection: Connection
    _alias_map: AliasMap

    def messages(self, start: int = 0, end: int | None = None) -> Iterator[Message]:
        """Oldest first. `start` and `end` are as in a slice."""
        return map(self._alias_map.show, queries.messages_in_order(self._connection, span=slice(start, end)))
