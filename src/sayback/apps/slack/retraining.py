"""Training on a schedule, in another process, so that the app keeps answering and never loads PyTorch."""

import time

from sayback import Sayback
from sayback.apps.slack.state import State

# The least time between two tries, should training fail.
_PAUSE_SECONDS = 900


class Retrainer:
    def __init__(self, sayback: Sayback, state: State, *, hours: float) -> None:
        self._sayback, self._state, self._interval = sayback, state, hours * 3_600
        self._not_before = 0.0
        if not state.fact("trained_at"):
            state.note("trained_at", time.time())

    def tick(self) -> None:
        job, now = self._sayback.admin.job(), time.time()
        if job and job.kind == "train" and job.finished and not job.error:
            self._state.note("trained_at", job.started.timestamp())
        due = max(self._not_before, self._state.fact("trained_at") + self._interval)
        if (
            self._interval
            and now >= due
            and self._sayback.admin.backlog
            and self._sayback.admin.start_job("train")
        ):
            self._not_before = now + _PAUSE_SECONDS
