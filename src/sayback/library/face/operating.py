"""Looking after a home that is in service."""

from functools import cached_property

from sayback.library.face.opened import OpenHome
from sayback.library.jobs import Job, JobKind, Jobs


class Operating(OpenHome):
    def start_job(self, kind: JobKind) -> bool:
        """Train or evaluate in another process. False if a job is already running in this home."""
        return self._jobs.start(kind, then=self._refresh_if_loaded)

    def job(self) -> Job | None:
        """The job that is running in this home, or else the last one."""
        return self._jobs.latest()

    def close(self) -> None:
        self._jobs.stop()
        super().close()

    @cached_property
    def _jobs(self) -> Jobs:
        return Jobs(self.home, self._home.models, {})

    def _refresh_if_loaded(self) -> None:
        if self._follower.is_loaded:
            self.refresh()
