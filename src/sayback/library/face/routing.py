"""Which channel a message belongs in."""

from collections.abc import Collection
from typing import get_args

from sayback.errors import SaybackError
from sayback.library.face.opened import OpenHome
from sayback.message import Turn
from sayback.route.answer import ChannelSummary, Method, Overlap, Routes


class Channelling(OpenHome):
    def route(
        self,
        text: str,
        *,
        user: str | None = None,
        channel: str | None = None,
        thread: str | None = None,
        among: Collection[str] | None = None,
        method: Method = "blend",
    ) -> Routes:
        """The five channels that `text` fits best, of those that `user` can read. Asking stores nothing.

        Given the `channel` that it is posted in, also whether it clearly belongs in another. Ask before
        storing the message, or it vouches for its own channel. "wmd" is Slack Maestro as published.
        """
        if method not in get_args(Method):
            raise SaybackError(f"There is no routing method {method!r}. Choose blend or wmd.")
        text = Turn(text=text).text  # It has the limits of any message.
        budget, user = self.settings.false_nudges, self._lens().user(user)
        with self._follower.routing() as router:
            return router.route(
                text,
                user=user,
                channel=channel,
                in_thread=bool(thread),
                among=[among] if isinstance(among, str) else among,
                method=method,
                false_nudges=budget,
            )

    def channels(self, user: str | None = None) -> list[ChannelSummary]:
        """The fingerprints that `user` may see. With no user, private ones too: for the operator alone."""
        user = self._lens().user(user)
        with self._follower.routing() as router:
            return router.summaries(user)

    def overlaps(self, user: str | None = None, *, count: int = 10) -> list[Overlap]:
        """The pairs of those channels whose fingerprints are closest."""
        user = self._lens().user(user)
        with self._follower.routing() as router:
            return router.overlaps(user, count)
