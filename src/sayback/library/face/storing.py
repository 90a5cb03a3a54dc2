"""Storing records, and reading them back."""

from collections.abc import Iterable, Iterator

from sayback.errors import SaybackError
from sayback.events import Channel, Feedback, Interaction, Person
from sayback.library.face.opened import OpenHome
from sayback.message import Message
from sayback.sources.jsonl import to_json
from sayback.store import Changes


class Storing(OpenHome):
    def add(self, records: Iterable[Message | Channel | Person | Interaction | Feedback]) -> Changes:
        """Store a few records durably. They shape the very next answer."""
        changes = self._store.add(records)
        if self._follower.is_loaded:
            self.refresh()
        return changes

    def messages(self) -> Iterator[Message]:
        """The stored messages, oldest first."""
        return self._store.messages()

    def export(self) -> Iterator[str]:
        """The stored messages as JSON Lines, which `import_` reads back."""
        return map(to_json, self.messages())

    def find_user(self, name: str) -> str | None:
        """The id of whoever has this id or name. A name that several share is an error."""
        return _only(name, self._store.find_people(name))

    def find_channel(self, name: str) -> str | None:
        return _only(name, self._store.find_channels(name))


def _only(name: str, found: dict[str, str]) -> str | None:
    if len(found) > 1:
        candidates = ", ".join(f"{id_} ({label})" for id_, label in found.items())
        raise SaybackError(f"{name!r} could mean any of: {candidates}. Give the id.")
    return next(iter(found), None)
