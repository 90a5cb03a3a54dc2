"""Finds what happened to older messages while the app was away: edits, deletions and new replies."""

import re
import time
from bisect import bisect_left
from collections.abc import Callable, Iterable

from sayback import Message, Sayback
from sayback.apps.slack.api import Json
from sayback.apps.slack.directory import Directory
from sayback.apps.slack.history import ChannelHistory
from sayback.apps.slack.state import Recheck, State

# Ids of this form sort by time as text.
_SLACK_ID = re.compile(r"\d{10}\.\d{6}")
_SHORTEST_RETENTION = 86_400
# What a deleted message leaves if it has replies.
_TOMBSTONE = "tombstone"


class Rechecker:
    """Slack has no list of past changes, so what is stored is compared with the channel's whole history."""

    def __init__(self, sayback: Sayback, history: ChannelHistory, state: State, directory: Directory) -> None:
        self._sayback, self._history, self._state, self._directory = sayback, history, state, directory

    def run(self, is_stopping: Callable[[], bool]) -> None:
        while not is_stopping() and (recheck := self._state.begin_recheck()):
            with self._directory.following(recheck.channel):
                if self._directory.followed(recheck.channel) and not self._compare(recheck, is_stopping):
                    return
            self._state.end_recheck(recheck)

    def _compare(self, recheck: Recheck, is_stopping: Callable[[], bool]) -> bool:
        """False if it was cut short.

        A message that is older than all that Slack shows is left alone. A free plan may only be hiding it,
        and the workspace's retention policy is not Sayback's.
        """
        channel, shown_from = recheck.channel, recheck.latest
        # Listed before Slack is asked, so that a message which arrives meanwhile is not taken for deleted.
        threads = self._sayback.store.threads(channel)
        roots = sorted(root for root in threads if _SLACK_ID.fullmatch(root) and root < recheck.latest)
        seen: set[str] = set()
        for page in self._history.pages(channel, latest=recheck.latest):
            posts = {post["ts"]: post for post in page.posts}
            for post in page.posts:
                if is_stopping():
                    return False
                has_news = float(post.get("latest_reply") or 0) > recheck.since
                if has_news or threads.get(post["ts"], set()) - {post["ts"]}:
                    posts |= {reply["ts"]: reply for reply in self._history.replies(channel, post["ts"])}
            self._sayback.add(self._changed(recheck, posts.values(), threads))
            seen |= posts.keys()
            shown_from = min([shown_from, *(post["ts"] for post in page.posts if _is_ordinary(post))])
            passed = bisect_left(roots, shown_from)
            self._delete(channel, {id_ for root in roots[passed:] for id_ in threads[root]} - seen)
            del roots[passed:]
            self._state.narrow_recheck(recheck, shown_from)
        shown_from = min(shown_from, f"{time.time() - _SHORTEST_RETENTION:.6f}")
        self._delete(channel, {id_ for root in roots for id_ in threads[root] if id_ > shown_from} - seen)
        return True

    def _changed(
        self, recheck: Recheck, posts: Iterable[Json], threads: dict[str, set[str]]
    ) -> list[Message]:
        """Only news is stored: a live copy of an imported message would stay if the import were undone."""

        def is_news(post: Json) -> bool:
            if post["ts"] not in threads.get(post.get("thread_ts") or post["ts"], ()):
                return "thread_ts" in post and float(post["ts"]) > recheck.since
            edited = float((post.get("edited") or {}).get("ts") or 0)
            return edited > recheck.since or post.get("subtype") == _TOMBSTONE

        return self._directory.read_all(recheck.channel, filter(is_news, posts))

    def _delete(self, channel: str, missing: set[str]) -> None:
        """A deletion is for good, so Slack is asked about each message by itself."""
        for id_ in sorted(missing):
            if _SLACK_ID.fullmatch(id_) and not self._history.has(channel, id_):
                self._sayback.add([Message(id=id_, channel=channel, text="", deleted=True)])


def _is_ordinary(post: Json) -> bool:
    """A thread or a pinned message may still be shown when its neighbours no longer are."""
    return not (post.get("reply_count") or post.get("pinned_to") or post.get("subtype") == _TOMBSTONE)
