"""Forgetting, and taking an import back."""

from dataclasses import replace

from sayback.errors import SaybackError
from sayback.events import Erasure
from sayback.library import identity
from sayback.library.face.opened import OpenHome, is_built_in
from sayback.store import Source, Store


class Erasing(OpenHome):
    def forget(
        self,
        *,
        user: str | None = None,
        channel: str | None = None,
        message: str | None = None,
        rebuild: bool = True,
    ) -> int:
        """Erase a person, a channel or one message of a channel, for good. Returns the messages erased.

        No process offers the text once it is erased. It leaves the files with the rebuild: now, or else
        at the next `rebuild` or `train`.
        """
        if bool(user) == bool(channel) or (message and not channel):
            raise SaybackError("Say what to forget: a user, a channel, or a channel and a message in it.")
        erasure = Erasure(user=user, channel=channel, message=message)
        with self._progress.step("Erasing"):
            count = self._store.forget(erasure)
            self._forget_in_unused_file(erasure)
        if user and self.settings.me in self._store.lens().ids_of(user):
            self.configure(me=None)
        if rebuild:
            self.rebuild()
        return count

    def _forget_in_unused_file(self, erasure: Erasure) -> None:
        """A home that has moved to PostgreSQL may still hold the SQLite store that it had before."""
        if self._database and self._home.store.exists():
            ids = self._store.lens().ids_of(erasure.user) if erasure.user else [None]
            with Store(self._home.store, is_built_in=is_built_in) as unused:
                for id_ in ids:
                    unused.forget(replace(erasure, user=id_))
                unused.purge()

    def set_learning(self, user: str, learn: bool) -> None:
        """While a person is out, all their messages act as `learn: false`. Nothing is lost by it."""
        self._store.set_learning(user, learn)

    def is_learning(self, user: str) -> bool:
        return user not in self._store.lens().unlearned

    def sources(self) -> list[Source]:
        """The imports, oldest first."""
        return self._store.sources()

    def undo_import(self, number: int, *, rebuild: bool = True) -> Source:
        """Remove what only this import brought. Returns the import as it stood."""
        me = self.settings.me
        mine = identity.owners_ids(self._store, me)
        present = identity.with_accounts(self._store, mine)
        with self._progress.step("Undoing the import"):
            source = self._store.undo_import(number)
        # An id that went with the import is no longer the owner's, so that the next import asks again.
        if gone := present - identity.with_accounts(self._store, present):
            kept = [id_ for id_ in mine if id_ not in gone]
            self.configure(me=identity.become(self._store, me, kept))
        if rebuild:
            self.rebuild()
        return source
