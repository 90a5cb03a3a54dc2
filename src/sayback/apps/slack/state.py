"""The app's own memory, in one file that only its owner can read. It holds no message text."""

import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Literal, NamedTuple

from sayback.errors import SaybackError
from sayback.files import make_private

FILE = "slack.sqlite"
_FORMAT = 1
# Slack's last retry comes after some minutes, or within a day for an app with delayed events.
_SEEN_SECONDS = 2 * 86_400
_TABLES = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS facts (name TEXT PRIMARY KEY, value);
CREATE TABLE IF NOT EXISTS followed (channel TEXT PRIMARY KEY, nudges INTEGER NOT NULL DEFAULT 0);
CREATE TABLE IF NOT EXISTS people (
    person TEXT PRIMARY KEY, muted INTEGER NOT NULL DEFAULT 0, nudged REAL NOT NULL DEFAULT 0, token TEXT
);
CREATE TABLE IF NOT EXISTS seen (id TEXT PRIMARY KEY, time REAL NOT NULL);
CREATE TABLE IF NOT EXISTS gaps (
    channel TEXT, oldest TEXT, latest TEXT, missed INTEGER, UNIQUE (channel, oldest)
);
CREATE TABLE IF NOT EXISTS rechecks (
    number INTEGER PRIMARY KEY AUTOINCREMENT, channel TEXT NOT NULL, since REAL NOT NULL, latest TEXT
);
CREATE UNIQUE INDEX IF NOT EXISTS rechecks_not_begun ON rechecks (channel) WHERE latest IS NULL;
PRAGMA user_version = {_FORMAT};
COMMIT;
"""

Fact = Literal["heard_at", "trained_at"]


class Gap(NamedTuple):
    """A stretch of history that is still to be read: `missed` by the app, or else asked for by backfill."""

    channel: str
    oldest: str
    latest: str
    missed: bool


class Recheck(NamedTuple):
    """A channel whose messages before `latest` may have changed unheard, at some time after `since`."""

    number: int
    channel: str
    since: float
    latest: str


class State:
    """Safe to share between threads and processes."""

    def __init__(self, home: Path, *, team: str) -> None:
        self._path = home / FILE
        self._path.touch(mode=0o600)
        make_private(self._path)
        with self._connect() as connection:
            [version] = connection.execute("PRAGMA user_version").fetchone()
            if version > _FORMAT:
                raise SaybackError(f"{self._path} is from a newer Sayback. Upgrade this one.")
            connection.executescript(_TABLES)
        self._change("INSERT OR IGNORE INTO facts VALUES ('team', ?)", team)
        if (ours := self._one("SELECT value FROM facts WHERE name = 'team'")) != team:
            raise SaybackError(
                f"This home belongs to the Slack workspace {ours}, and the token to {team}. "
                "Give each workspace a home of its own, with --home."
            )

    def fact(self, name: Fact) -> float:
        return float(self._one("SELECT value FROM facts WHERE name = ?", name) or 0)

    def note(self, name: Fact, value: float) -> None:
        self._change("INSERT OR REPLACE INTO facts VALUES (?, ?)", name, value)

    def followed(self) -> set[str]:
        return {channel for (channel,) in self._rows("SELECT channel FROM followed")}

    def follow(self, channel: str) -> None:
        self._change("INSERT OR IGNORE INTO followed (channel) VALUES (?)", channel)

    def unfollow(self, channel: str) -> None:
        self._change("DELETE FROM gaps WHERE channel = ?", channel)
        self._change("DELETE FROM rechecks WHERE channel = ?", channel)
        self._change("DELETE FROM followed WHERE channel = ?", channel)

    def has_nudges(self, channel: str) -> bool:
        return bool(self._one("SELECT nudges FROM followed WHERE channel = ?", channel))

    def set_nudges(self, channel: str, on: bool) -> None:
        self._change("UPDATE followed SET nudges = ? WHERE channel = ?", on, channel)

    def is_muted(self, person: str) -> bool:
        return bool(self._one("SELECT muted FROM people WHERE person = ?", person))

    def set_muted(self, person: str, muted: bool) -> None:
        self._set(person, "muted", muted)

    def last_nudge(self, person: str) -> float:
        return float(self._one("SELECT nudged FROM people WHERE person = ?", person) or 0)

    def note_nudge(self, person: str) -> None:
        self._set(person, "nudged", time.time())

    def token(self, person: str) -> str | None:
        token: str | None = self._one("SELECT token FROM people WHERE person = ?", person)
        return token

    def set_token(self, person: str, token: str) -> None:
        self._set(person, "token", token)

    def drop_token(self, person: str) -> None:
        self._change("UPDATE people SET token = NULL WHERE person = ?", person)

    def people(self) -> set[str]:
        return {person for (person,) in self._rows("SELECT person FROM people")}

    def forget(self, person: str) -> None:
        self._change("DELETE FROM people WHERE person = ?", person)

    def has_seen(self, id_: str) -> bool:
        return self._one("SELECT time FROM seen WHERE id = ?", id_) is not None

    def see(self, id_: str) -> bool:
        """True for the first caller only."""
        return self._change("INSERT OR IGNORE INTO seen VALUES (?, ?)", id_, time.time()) == 1

    def prune(self) -> None:
        self._change("DELETE FROM seen WHERE time < ?", time.time() - _SEEN_SECONDS)

    def gaps(self) -> list[Gap]:
        return [Gap(*row) for row in self._rows("SELECT channel, oldest, latest, missed FROM gaps")]

    def add_gaps(self, channels: Iterable[str], *, oldest: float, missed: bool) -> None:
        """From `oldest` until now. A gap that has been begun is left as it is."""
        for channel in channels:
            gap = Gap(channel, f"{oldest:.6f}", f"{time.time():.6f}", missed)
            self._change("INSERT OR IGNORE INTO gaps VALUES (?, ?, ?, ?)", *gap)

    def narrow(self, gap: Gap, latest: str) -> None:
        self._change("UPDATE gaps SET latest = ? WHERE channel = ? AND oldest = ?", latest, *gap[:2])

    def close_gap(self, gap: Gap) -> None:
        self._change("DELETE FROM gaps WHERE channel = ? AND oldest = ?", *gap[:2])

    def add_rechecks(self, channels: Iterable[str], *, since: float) -> None:
        """One that has not begun will do for a later absence too."""
        for channel in channels:
            self._change("INSERT OR IGNORE INTO rechecks (channel, since) VALUES (?, ?)", channel, since)

    def begin_recheck(self) -> Recheck | None:
        """The one that has waited longest, from where it stopped or else from now."""
        first = "WHERE number = (SELECT min(number) FROM rechecks)"
        self._change(f"UPDATE rechecks SET latest = coalesce(latest, ?) {first}", f"{time.time():.6f}")
        begun = self._rows(f"SELECT number, channel, since, latest FROM rechecks {first} AND latest NOT NULL")
        return Recheck(*begun[0]) if begun else None

    def narrow_recheck(self, recheck: Recheck, latest: str) -> None:
        self._change("UPDATE rechecks SET latest = ? WHERE number = ?", latest, recheck.number)

    def end_recheck(self, recheck: Recheck) -> None:
        self._change("DELETE FROM rechecks WHERE number = ?", recheck.number)

    def _set(self, person: str, column: Literal["muted", "nudged", "token"], value: object) -> None:
        upsert = f"ON CONFLICT (person) DO UPDATE SET {column} = excluded.{column}"
        self._change(f"INSERT INTO people (person, {column}) VALUES (?, ?) {upsert}", person, value)

    def _one(self, query: str, *values: object) -> Any:
        return next((row[0] for row in self._rows(query, *values)), None)

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self._connect() as connection:
            return connection.execute(query, values).fetchall()

    def _change(self, statement: str, *values: object) -> int:
        with self._connect() as connection:
            # So that a token or a person that is deleted does not linger in a free page.
            connection.execute("PRAGMA secure_delete = ON")
            return connection.execute(statement, values).rowcount

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._path, timeout=30, isolation_level=None)) as connection:
                yield connection
        except sqlite3.DatabaseError as error:
            raise SaybackError(
                f"Cannot use {self._path}: {error}. If it is damaged, move it away: the messages are safe, "
                "but nudges must be turned on again and people must connect again."
            ) from error
