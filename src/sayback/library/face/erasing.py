"""Forgetting."""

from sayback.errors import SaybackError
from sayback.events import Erasure
from sayback.library.face.opened import OpenHome


class Erasing(OpenHome):
    def forget(
        self, *, user: str | None = None, channel: str | None = None, message: str | None = None
    ) -> int:
        """Erase a person, a channel or one message of a channel, for good. Returns the messages erased."""
        if bool(user) == bool(channel) or (message and not channel):
            raise SaybackError("Say what to forget: a user, a channel, or a channel and a message in it.")
        count = self._store.forget(Erasure(user=user, channel=channel, message=message))
        with self._bundles.locked(self._progress):
            was_trained = self._bundles.current_name() is not None
            # The old models go first: if the rebuild is cut short, they must not outlive it.
            self._bundles.clear()
            self._home.vectors.unlink(missing_ok=True)
        if was_trained:
            self.train()
        return count
