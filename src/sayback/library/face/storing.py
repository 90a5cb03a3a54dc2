"""Storing records, and reading them back."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress

from sayback.errors import SaybackError
from sayback.events import Alias, Channel, Feedback, Interaction, Person, Placement
from sayback.library import identity
from sayback.library.face.opened import OpenHome
from sayback.library.identity import Service
from sayback.message import Message
from sayback.store import Author, Changes, Conversation, Counts, Unavailable


class Storing(OpenHome):
    def add(
        self, records: Iterable[Message | Channel | Person | Interaction | Feedback | Placement | Alias]
    ) -> Changes:
        """Store a few records durably. They shape the very next answer."""
        changes = self.create()._store.add(records)
        if self._follower.is_loaded:
            with suppress(Unavailable):  # They are stored, so the caller must not be told otherwise.
                self.refresh()
        return changes

    def messages(self) -> Iterator[Message]:
        """The stored messages, oldest first."""
        return self._store.messages()

    def export(self, user: str | None = None) -> Iterator[str]:
        """The messages, or one person's, as JSON Lines that `import_` reads back. Ids are as they came."""
        from sayback.sources.jsonl import to_json

        return map(to_json, self._store.as_stored(author=user))

    def message(self, channel: str, id: str) -> Message | None:
        return self._store.message(channel, id)

    def channels_holding(self, id: str) -> list[str]:
        """The channels that have a message with this id."""
        return self._store.channels_holding(id)

    def latest(self, channel: str, limit: int = 20) -> list[Message]:
        """A channel's newest messages, oldest first."""
        return self._store.latest(channel, limit=limit)

    def conversations(
        self,
        user: str | None = None,
        *,
        among: Collection[str] | None = None,
        search: str = "",
        limit: int = 50,
    ) -> list[Conversation]:
        """The most recently active first: any, or those that `user` takes part in.

        `among` gives the ids to keep to, and `search` something that the name or id must contain.
        """
        return self._store.conversations(user, among=among, search=search, limit=limit)

    def authors(self, *, limit: int = 200) -> list[Author]:
        """Those who wrote most, first."""
        return self._store.authors(limit=limit)

    def services(self) -> list[Service]:
        """Everyone's ids, by the service that they are from. Joined ids are listed apart."""
        return identity.services(self._store)

    def counts(self) -> Counts:
        return self._store.counts()

    @property
    def store_location(self) -> str:
        """The store's file, or its URL without the password."""
        return self._store.describe()

    @property
    def default_user(self) -> str | None:
        """The owner, if this is a personal home."""
        return self._store.lens().user(self.settings.me)

    def set_owner(self, *ids: str) -> None:
        """Say that the home's owner is these ids, which are joined, and no longer any other."""
        self.configure(me=identity.become(self._store, self.settings.me, ids))

    def default_channel(self, user: str | None) -> str | None:
        """In a personal home, the conversation of someone who has only one."""
        return self._store.only_channel(user) if user and self.settings.me else None

    def aliases(self) -> dict[str, tuple[str, ...]]:
        """The other ids of each person who has several."""
        forgotten = {each.user for each in self._store.erasures()}
        return {
            person: ids[1:] for person, ids in self._store.lens().groups.items() if person not in forgotten
        }

    def join_aliases(self, person: str, *aliases: str) -> None:
        """Count these ids as `person`, who may then be offered all that any of them could read."""
        forgotten = {each.user for each in self._store.erasures()}
        for id_ in forgotten.intersection([person, *aliases]):
            raise SaybackError(
                f"{id_!r} has been forgotten, so joining would erase the others. Forget them instead."
            )
        self.add([Alias(alias, person) for alias in aliases if alias != person])

    def split_alias(self, id: str) -> None:
        """Make an id a person of its own again, with all that was stored under it."""
        self._store.split_alias(id)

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
