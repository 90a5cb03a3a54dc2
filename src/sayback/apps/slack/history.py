"""A channel's past messages, as Slack gives them."""

from collections.abc import Iterator
from typing import NamedTuple

from slack_sdk.errors import SlackApiError

from sayback.apps.slack.api import Api, Json, code_of

_ABSENT = {"thread_not_found", "message_not_found"}


class Page(NamedTuple):
    posts: list[Json]
    # There are older messages, which the workspace's free plan hides.
    is_limited: bool


class ChannelHistory:
    def __init__(self, api: Api) -> None:
        self._api = api

    def pages(self, channel: str, *, oldest: str = "0", latest: str) -> Iterator[Page]:
        """The messages outside threads, newest first."""
        # Slack refuses a zero that has decimals.
        span = {"latest": latest} | ({"oldest": oldest} if float(oldest) else {})
        for answer in self._api.answers("conversations.history", channel=channel, limit=200, **span):
            yield Page(answer["messages"], bool(answer.get("is_limited")))

    def replies(self, channel: str, root: str) -> list[Json]:
        try:
            posts = self._api.every("conversations.replies", "messages", channel=channel, ts=root)
        except SlackApiError as error:
            if code_of(error) not in _ABSENT:
                raise
            return []
        return [post for post in posts if post["ts"] != root]  # The root leads every page.

    def has(self, channel: str, id_: str) -> bool:
        """This method also answers for a reply, and for a message that has none."""
        try:
            self._api.reader.conversations_replies(channel=channel, ts=id_, limit=1)
        except SlackApiError as error:
            if code_of(error) not in _ABSENT:
                raise
            return False
        return True
