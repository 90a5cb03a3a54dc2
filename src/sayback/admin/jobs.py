"""Long work in a process of its own, so that a server neither waits for it nor keeps its memory."""

import logging
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from filelock import BaseFileLock, FileLock, Timeout
from pydantic import TypeAdapter, ValidationError

from sayback.errors import SaybackError, safe_summary
from sayback.files import is_held, write_atomically

# `upkeep` trains only if an erasure, a deletion or a backlog calls for it, and at low priority.
JobKind = Literal["train", "eval", "upkeep"]
_INTERRUPTED = "It was interrupted, as the server that ran it stopped. Start it again."

logger = logging.getLogger("sayback")


@dataclass(frozen=True, slots=True, kw_only=True)
class Job:
    """The present `step` has got through `done` of `total` units. If it failed, `error` says why."""

    kind: JobKind
    started: datetime
    finished: datetime | None = None
    running: bool = True
    step: str = "Starting"
    done: int = 0
    total: int | None = None
    notes: tuple[str, ...] = ()
    error: str | None = None


JOB_JSON = TypeAdapter(Job)


class Jobs:
    """One job at a time among all the processes that share `folder`, any of which can watch it."""

    def __init__(self, home: Path, folder: Path, environment: dict[str, str]) -> None:
        self._home, self._folder, self._environment = home, folder, environment
        self._lock, self._report = folder / "job.lock", folder / "job.json"
        self._own: Job | None = None
        self._running: tuple[subprocess.Popen[bytes], threading.Thread] | None = None
        self._is_stopping = False

    def start(self, kind: JobKind, *, then: Callable[[], None]) -> bool:
        """False if a job is already running. `then` is called after a success, before it is reported."""
        lock = FileLock(self._lock, mode=0o600, thread_local=False)
        try:
            self._folder.mkdir(mode=0o700, exist_ok=True)
            lock.acquire(timeout=0.2)
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "sayback.library.job_runner", kind, self._home],
                env=os.environ | self._environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,  # Other libraries' warnings can quote text.
            )
        except Timeout:
            return False
        except OSError as error:
            lock.release()
            raise SaybackError(f"Cannot start a job in {self._folder}: {error.strerror}.") from error
        job = Job(kind=kind, started=datetime.now(UTC))
        self._publish(job)
        logger.info("Started the %s job.", kind)
        watcher = threading.Thread(target=self._watch, args=[job, process, lock, then], daemon=True)
        watcher.start()
        self._running = process, watcher
        return True

    def latest(self) -> Job | None:
        job = self._read()
        if self._own and (job is None or job.started <= self._own.started):
            return self._own
        if job and job.running and not is_held(self._lock):
            job = self._read() or job  # It may have finished just now.
            if job.running:
                return replace(job, running=False, error=_INTERRUPTED)
        return job

    def stop(self) -> None:
        """Training is safe to kill: the models in use change only once the new ones are whole."""
        if self._running:
            self._is_stopping = True
            self._running[0].kill()
            self._running[1].join()

    def _watch(
        self, job: Job, process: "subprocess.Popen[bytes]", lock: BaseFileLock, then: Callable[[], None]
    ) -> None:
        error = None
        try:
            with process:
                for line in process.stdout or ():
                    with suppress(ValidationError):  # A killed process can leave half a line.
                        job = replace(JOB_JSON.validate_json(line), started=job.started)
                        self._publish(replace(job, error=None))
            if self._is_stopping:
                error = _INTERRUPTED if process.returncode else None
            elif process.returncode:
                error = job.error or f"It ended with status {process.returncode}, perhaps for lack of memory."
            else:
                self._publish(replace(job, step="Loading", done=0, total=None))
                then()
        except Exception as failure:
            error = safe_summary(failure)
        finally:
            job = replace(job, running=False, finished=datetime.now(UTC), error=error)
            self._write(job)
            lock.release()
            self._own = job
        if error and not self._is_stopping:
            logger.error("The %s job failed. %s", job.kind, error)
        elif not error:
            logger.info("Finished the %s job.", job.kind)

    def _publish(self, job: Job) -> None:
        if job != self._own:
            self._own = job
            self._write(job)

    def _write(self, job: Job) -> None:
        with suppress(OSError):  # On a full disk, this process at least can still tell why the job failed.
            is_ours = not self._report.exists() or not self._report.stat().st_size or self._read()
            if is_ours:
                write_atomically(self._report, JOB_JSON.dump_json(job))

    def _read(self) -> Job | None:
        try:
            return JOB_JSON.validate_json(self._report.read_bytes())
        except (OSError, ValidationError):
            return None
