"""Updating modals within the allowance that the whole workspace shares."""

import threading
import time

from slack_sdk.errors import SlackApiError

from sayback.apps.slack.api import Api, Json, code_of

# Slack allows 100 updates a minute. A full bucket and a minute's refill come to that.
_BUCKET = 20
_PER_SECOND = 80 / 60
# Completions leave this much in the bucket, so that a tap never has to wait behind people's typing.
_KEPT_FOR_TAPS = 10


class Modals:
    """Safe to share between threads."""

    def __init__(self, api: Api, stopping: threading.Event) -> None:
        self._api, self._stopping = api, stopping
        self._level, self._as_of = float(_BUCKET), time.monotonic()
        self._lock, self._queue = threading.Lock(), threading.Lock()

    def update(self, view_id: str, view: Json) -> None:
        """For the answer to a tap, which goes at once. It is safe to repeat."""
        self._change_level(-1)
        try:
            self._api.reader.views_update(view_id=view_id, view=view)
        except SlackApiError as error:
            if code_of(error) != "not_found":  # The modal has been closed.
                raise

    def wait_for_turn(self) -> bool:
        """Take a turn that taps can spare, for `update_in_turn`. False if the app stops first."""
        with self._queue:
            while (short := _KEPT_FOR_TAPS + 1 - self._change_level(0)) > 0:
                if self._stopping.wait(short / _PER_SECOND):
                    return False
            self._change_level(-1)
        return True

    def pass_turn(self) -> None:
        self._change_level(1)

    def update_in_turn(self, view_id: str, view: Json) -> bool:
        """False if Slack has asked for a pause, which then holds up every turn."""
        try:
            self._api.hasty.views_update(view_id=view_id, view=view)
        except SlackApiError as error:
            if error.response.status_code == 429:
                pause = int(error.response.headers.get("Retry-After", 1))
                self._change_level(0, at_most=_KEPT_FOR_TAPS + 1 - pause * _PER_SECOND)
                return False
            if code_of(error) != "not_found":
                raise
        return True

    def _change_level(self, change: int, *, at_most: float = _BUCKET) -> float:
        with self._lock:
            now = time.monotonic()
            self._level = min(self._level + (now - self._as_of) * _PER_SECOND, at_most) + change
            self._as_of = now
            return self._level
