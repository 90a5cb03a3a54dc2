"""Forgetting, and taking an import back."""

from sayback.errors import SaybackError
from sayback.events import Erasure
from sayback.library.face.opened import OpenHome
from sayback.reply.starter.bank import load_bank
from sayback.reply.wording import phrase_of, stock_phrases
from sayback.store import Source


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
            count = self._store.forget(erasure, is_built_in=_is_built_in)
        if user and self.settings.me in self._store.lens().ids_of(user):
            self.configure(me=None)
        if rebuild:
            self.rebuild()
        return count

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
        with self._progress.step("Undoing the import"):
            source = self._store.undo_import(number)
        if rebuild:
            self.rebuild()
        return source


def _is_built_in(text: str) -> bool:
    return phrase_of(text) in stock_phrases() or text in load_bank().intents
