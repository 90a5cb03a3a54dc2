"""Connections, locks, errors and files: all that is particular to SQLite."""

import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Table, column, create_engine, event, insert, inspect, select, table
from sqlalchemy.exc import DBAPIError

from sayback.errors import SaybackError
from sayback.store.rows import DamagedRow
from sayback.store.tables import REVISION

_DAMAGED = "is damaged or is not a Sayback store. Restore a backup, or move it away and import again."
_FORBIDDEN = "cannot be opened for writing. Check that it is a file, and its and its folder's permissions."
_CAUSES = {
    sqlite3.SQLITE_BUSY: "is locked by another process. Try again when that has finished.",
    sqlite3.SQLITE_FULL: "cannot grow: its disk, or that of the temporary folder, is full. Free some space.",
    sqlite3.SQLITE_IOERR: "could not be read or written. Check whether the disk is full or failing.",
    sqlite3.SQLITE_CANTOPEN: _FORBIDDEN,
    sqlite3.SQLITE_READONLY: _FORBIDDEN,
    sqlite3.SQLITE_PERM: _FORBIDDEN,
}


class Database:
    """A SQLite file in the current schema, safe to share between threads and processes."""

    def __init__(self, path: Path, *, timeout: float) -> None:
        self._path = path
        self._timeout = timeout
        _create_privately(path)
        self._engine = create_engine(
            URL.create("sqlite", database=str(path.absolute())),
            # The driver starts no transactions: `reading` and `writing` say which lock they need.
            connect_args={"timeout": timeout, "isolation_level": None},
            max_overflow=-1,
            hide_parameters=True,
        )
        event.listen(self._engine, "connect", _configure)
        try:
            self._migrate()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        with self._explaining(), self._engine.connect() as connection:
            yield connection

    @contextmanager
    def connect_once(self) -> Iterator[Connection]:
        """A connection that is not used again, so its settings and temporary tables end with it."""
        with self.connect() as connection:
            connection.detach()
            yield connection

    def scalar(self, sql: str) -> Any:
        """Run a query straight on the driver, in a third of the time."""
        with self._explaining(), closing(self._engine.raw_connection()) as connection:
            cursor = connection.cursor()
            cursor.execute(sql)
            return cursor.fetchall()[0][0]

    def purge(self) -> None:
        """Leave no byte of anything deleted or overwritten in the database or its write-ahead log."""
        with self.connect_once() as connection:
            # secure_delete misses the copies that rows leave behind when they move between pages.
            connection.exec_driver_sql("VACUUM")
            # A checkpoint blocks writers while it waits for readers, so wait in short spells.
            connection.exec_driver_sql("PRAGMA busy_timeout = 100")
            checkpoint = "PRAGMA wal_checkpoint(TRUNCATE)"
            if not self._keep_trying(lambda: connection.exec_driver_sql(checkpoint).scalar() == 0):
                raise SaybackError(
                    f"The erasure is in force, but a process that is still reading {self._path} keeps "
                    "the old text in its files. Run forget again when that has finished."
                )

    def _migrate(self) -> None:
        with self.connect() as connection:
            with reading(connection):
                found = _revision(connection)
            if found == REVISION:
                return
            from sayback.store import migrations

            if found is not None and found not in migrations.revisions():
                raise SaybackError(
                    f"The store {self._path} was written by a newer release (format {found}; this one "
                    f"reads up to {REVISION}). Upgrade Sayback."
                )
            if not self._keep_trying(lambda: _switch_to_wal(connection)):
                raise self._error(sqlite3.SQLITE_BUSY)
            with writing(connection):
                migrations.upgrade(connection)

    def _keep_trying(self, attempt: Callable[[], bool]) -> bool:
        deadline = time.monotonic() + self._timeout
        while not attempt():
            if time.monotonic() > deadline:
                return False
            time.sleep(0.1)
        return True

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, sqlite3.Error, DamagedRow) as error:
            # Only the code is used, because the driver's own message can quote a row.
            raise self._error(_code(error)) from None

    def _error(self, code: int) -> SaybackError:
        return SaybackError(f"The store {self._path} {_CAUSES.get(code, _DAMAGED)} (SQLite code {code})")


@contextmanager
def reading(connection: Connection) -> Iterator[None]:
    """One consistent view, blocking nobody. Temporary tables may be written."""
    with connection.begin():
        connection.exec_driver_sql("BEGIN")
        yield


@contextmanager
def writing(connection: Connection) -> Iterator[None]:
    """One transaction that holds the write lock from its start."""
    with connection.begin():
        connection.exec_driver_sql("BEGIN IMMEDIATE")
        yield


def insert_many(connection: Connection, into: Table, rows: Sequence[tuple[Any, ...]]) -> None:
    """Hand whole rows straight to the driver, which is twice as fast as naming their values."""
    if rows:
        connection.exec_driver_sql(str(insert(into).compile(connection)), rows)


def _create_privately(path: Path) -> None:
    """SQLite gives its other files the permissions of this one."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with suppress(FileExistsError):
            path.touch(mode=0o600, exist_ok=False)
    except OSError as error:
        raise SaybackError(f"Cannot create the store {path}: {error.strerror}. Check its folder.") from None


def _configure(connection: sqlite3.Connection, _: object) -> None:
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA secure_delete = ON")
    connection.execute("PRAGMA cache_size = -32768")  # KiB
    connection.execute("PRAGMA journal_size_limit = 16777216")  # Shrink the WAL after an import.


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.scalar(select(column("version_num")).select_from(table("alembic_version")))


def _switch_to_wal(connection: Connection) -> bool:
    """When two processes switch at once, SQLite fails one of them without waiting."""
    try:
        with connection.begin():
            connection.exec_driver_sql("PRAGMA journal_mode = WAL").close()
    except DBAPIError as error:
        if _code(error) != sqlite3.SQLITE_BUSY:
            raise
        return False
    return True


def _code(error: Exception) -> int:
    cause = error.orig if isinstance(error, DBAPIError) else error
    return getattr(cause, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
