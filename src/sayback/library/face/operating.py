"""Looking after a home that is in service."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import Self

from sayback.arrays import has_part
from sayback.bundle import position_of
from sayback.complete.corpus import PART as COMPLETION
from sayback.errors import SaybackError
from sayback.library import backups, leftovers, rebuilding
from sayback.library.face.opened import OpenHome
from sayback.library.jobs import Job, JobKind, Jobs
from sayback.library.status import Status, Vitals
from sayback.library.upkeep import MOST_BACKLOG, MOST_UNTRAINED, Schedule, repeating

# Completion and routing read this many events in about a second.
_FEW_EVENTS = 1_000

logger = logging.getLogger("sayback")


class Operating(OpenHome):
    def status(self) -> Status:
        """What the home holds, and what is wrong with it. This checks the models' files, but loads none."""
        store = self._store.describe()
        name, trained, job = self._bundles.current_name(), None, self.job()
        faults = [fault] if (fault := self._bundles.pointer_fault()) else []
        try:
            bundle = self._follower.open(name)
            trained = bundle.created if bundle else None
        except SaybackError as error:
            faults.append(str(error))
        if not faults and (serving := self._follower.serving) and serving.fault:
            faults.append(serving.fault)
        if job and job.kind == "upkeep" and job.error and self._is_upkeep_due():
            faults.append(f"The server could not train by itself. {job.error}")
        return Status(
            home=str(self.home),
            store=store,
            **self._store.counts()._asdict(),
            models=name,
            trained=trained,
            previous_models=next(iter(self._bundles.earlier_names()), None),
            backlog=self.backlog,
            rebuild_due=self.is_rebuild_due,
            training=self._bundles.is_locked(),
            job=job,
            faults=tuple(faults),
        )

    def vitals(self) -> Vitals:
        """How this process stands. Cheap enough for every scrape of a monitor."""
        bundle, position, fault = self._follower.serving or (None, 0, None)
        end = self._store.position()
        return Vitals(
            trained=bundle.created if bundle else None,
            is_on_older_models=fault is not None,
            lag=max(end - position, 0),
            backlog=max(end - (bundle.position if bundle else 0), 0),
            rebuild_due=self.is_rebuild_due,
        )

    @property
    def is_quick_to_warm(self) -> bool:
        """Whether `warm_up` has little of the log to read. While it reads, every answer waits."""
        self.refresh()
        bundle, position, _ = self._follower.serving or (None, 0, None)
        if bundle and has_part(bundle.folder, COMPLETION):
            position -= bundle.position
        return position <= _FEW_EVENTS

    def rollback(self) -> str:
        """Switch every process back to the previous models, and return their name. No message is lost."""
        self._home.require()
        with self._bundles.locked(self._progress):
            if not (earlier := self._bundles.earlier_names()):
                raise SaybackError(
                    "There are no earlier models: only the last two are kept, and none from before an "
                    "erasure or a deletion. Run `sayback train` to build new ones."
                )
            if self._bundles.open(earlier[0]).position < self._store.last_removal():
                raise SaybackError(
                    "The previous models were trained on text that has since been erased or deleted. "
                    "Run `sayback train` to build new ones."
                )
            self._bundles.switch(earlier[0])
        return earlier[0]

    def backup(self, path: str | Path) -> None:
        """Write the store, the settings and the current models to a new file, while others carry on."""
        self.expire()
        backups.back_up(Path(path).expanduser(), self._home, self._store, self._bundles, self._progress)

    def restore(self, path: str | Path) -> None:
        """Fill this home, whose store must be empty, from a backup of either kind of database."""
        self.create()
        backups.restore(Path(path).expanduser(), self._home, self._store, self._bundles, self._progress)

    def upkeep(self) -> bool:
        """Apply the retention period, then train if an erasure, a deletion or a long backlog calls for it.

        Returns whether there was anything to do. If not, it is quick.
        """
        self.expire()
        leftovers.clear(self.home)
        if not self._is_upkeep_due():
            return False
        with self._training():
            if self._is_far_behind():
                self._train(rebuilding.last_options(self._bundles))
            else:
                self._rebuild()
        return True

    @contextmanager
    def keeping_up(self, *, retrain: bool = True) -> Iterator[None]:
        """For a process that runs for long: load new models, follow the log and expire in the background.

        With `retrain`, `upkeep` is run as a job when it is due.
        """
        chores: dict[Callable[[], object], float] = {self._take_up_news: 0.5, self._expire: 60}
        if retrain:
            chores[partial(self._train_when_due, Schedule())] = 5
        self._follower.is_tended = True
        try:
            with repeating(chores):
                yield
        finally:
            self._follower.is_tended = False

    def start_job(self, kind: JobKind) -> bool:
        """Train or evaluate in another process. False if a job is already running in this home."""
        self._home.require()
        return self._jobs.start(kind, then=self._take_up_news)

    def job(self) -> Job | None:
        """The job that is running in this home, or else the last one."""
        return self._jobs.latest()

    def opener(self) -> Callable[[], Self]:
        """A function that opens this home and store again, and that can be sent to another process."""
        return partial(type(self), self.home, database=self._database)

    def close(self) -> None:
        self._jobs.stop()
        super().close()

    @cached_property
    def _jobs(self) -> Jobs:
        return Jobs(self.home, self._home.models, {"SAYBACK_DATABASE_URL": self._database})

    def _take_up_news(self) -> None:
        if before := self._follower.serving:
            self._follower.take_up_newest()
            self.refresh()
            if (after := self._follower.serving) and after.bundle and after.bundle != before.bundle:
                logger.info("Switched to the models %s.", after.bundle.folder.name)

    def _expire(self) -> None:
        if count := self.expire():
            logger.info("Erased %d messages that had outlived retention_days.", count)

    def _train_when_due(self, schedule: Schedule) -> None:
        is_due = self._is_upkeep_due() and not self._bundles.is_locked()
        is_urgent = is_due and (
            self._is_far_behind() or rebuilding.is_due(self._store, self._bundles, self._store.last_erasure())
        )
        if schedule.is_time(is_due=is_due, is_urgent=is_urgent, last=self.job() if is_due else None):
            self.start_job("upkeep")

    def _is_upkeep_due(self) -> bool:
        return self.is_rebuild_due or self._is_far_behind()

    def _is_far_behind(self) -> bool:
        """Counted from the newest bundle, not the current one, or a rollback could be undone at once."""
        trained = max(map(position_of, self._bundles.names()), default=0)
        return self._store.position() - trained > (MOST_BACKLOG if trained else MOST_UNTRAINED)
