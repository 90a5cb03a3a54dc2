"""What an app that mirrors a live service needs to know of the store."""

from collections.abc import Collection, Mapping

from sayback.events import Channel
from sayback.library.face.opened import OpenHome
from sayback.message import Message


class Following(OpenHome):
    def before(self, message: Message, *, limit: int) -> list[Message]:
        """The latest messages before a stored one, oldest first: its thread's, or else its channel's."""
        earlier = self._store.before(message, limit=limit)
        if message.thread in (None, message.id) or len(earlier) == limit:
            return earlier
        root = self._store.message(message.channel, message.thread or "")
        return [root, *earlier] if root else earlier

    def threads(self, channel: str) -> dict[str, set[str]]:
        """The ids of a channel's messages, by their thread. One that is outside any has its own."""
        return self._store.threads(channel)

    def remove_reactions(self, channel: str, id: str, reactions: Mapping[str, Collection[str]]) -> None:
        """These people have taken back these emoji. A later copy that still has them brings them back."""
        self._store.remove_reactions(channel, id, reactions)

    def declared_channels(self) -> list[Channel]:
        """What exports and `add` have said of each channel."""
        return self._store.channels()

    def guests(self, people: Collection[str]) -> set[str]:
        """Those of these people who have been marked as guests."""
        return self._store.guests(people)

    def forgotten_users(self) -> set[str]:
        return {erasure.user for erasure in self._store.erasures() if erasure.user}
