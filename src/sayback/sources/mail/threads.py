"""Gives each mail thread one channel, whichever of its mails an export holds and in whatever order.

A channel is named after the thread's first mail, which a reply's References normally state. Where a
program cut those short, other mails supply the missing links. What is stored already keeps its channel.
"""

import sqlite3
import weakref
from collections.abc import Sequence
from functools import cached_property, partial

from sayback.sources import overlap
from sayback.sources.export import ReadOptions

PREFIX = "mail:"

_TABLES = """
    create table links (id text primary key, ancestor text) without rowid;
    create table starts (topic text primary key, id text) without rowid;
    create table orphans (id text primary key, topic text) without rowid;
    create table placed (id text primary key, channel text) without rowid;
    create table joined (root text primary key, channel text) without rowid;
    create table channels (channel text primary key) without rowid;
    create table copies (id text primary key, time text, text text) without rowid;
"""

digest = partial(overlap.digest, size=10)


class Threads:
    """Show it all of an export's mail with `link`, call `settle`, and then `place` each mail."""

    def __init__(self, options: ReadOptions) -> None:
        self._stored = options.stored_keys

    @cached_property
    def _db(self) -> sqlite3.Connection:
        # A temporary file, so that memory does not grow with the mailbox. It holds only ids and digests.
        db = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, db.close)
        db.executescript(_TABLES)
        db.executemany("insert or ignore into placed values (?2, ?1)", self._stored(prefix=PREFIX))
        db.execute("insert into channels select distinct channel from placed")
        return db

    def link(self, id_: str, ancestors: Sequence[str], *, topic: str | None, is_reply: bool) -> None:
        """`ancestors` come oldest first. A `topic` is a subject among one set of people."""
        # Its replies may have come first, and been filed under its name.
        self._db.execute(
            "insert or ignore into placed select ?, channel from channels where channel = ?",
            (id_, PREFIX + digest(id_)),
        )
        if ancestors:
            rows = [(each, ancestors[0]) for each in (id_, *ancestors[1:])]
            self._db.executemany("insert or ignore into links values (?, ?)", rows)
        if topic and not is_reply and not ancestors:
            # A topic that was started twice does not say which thread is meant.
            self._db.execute(
                "insert into starts values (?1, ?2) on conflict do update set id = null where id != ?2",
                (topic, id_),
            )
        elif topic and is_reply and len(ancestors) <= 1:
            self._db.execute("insert or ignore into orphans values (?, ?)", ((*ancestors, id_)[0], topic))

    def flush(self) -> None:
        """Bridge gaps by topic, and let each thread that is partly stored take its stored channel."""
        self._db.execute(
            "insert or ignore into links select orphans.id, starts.id from orphans join starts using (topic) "
            "where starts.id is not null and orphans.id not in (select id from starts where id is not null)"
        )
        self._db.execute("delete from orphans")
        for id_, channel in self._db.execute("select id, channel from placed join links using (id)"):
            self._db.execute("insert or ignore into joined values (?, ?)", (self.root(id_), channel))

    def place(self, id_: str, ancestors: Sequence[str]) -> str:
        channel = self._channel_of(id_) or self._nearest_channel(id_, ancestors)
        self._db.execute("insert or ignore into placed values (?, ?)", (id_, channel))
        self._db.execute("insert or ignore into channels values (?)", (channel,))
        return channel

    def distinct_id(self, id_: str, time: object, text: str) -> str:
        """Some programs give two mails one Message-ID. Copies of one mail agree in time or in text."""
        marks = digest(time), digest(*text.split())
        if self._db.execute("insert or ignore into copies values (?, ?, ?)", (id_, *marks)).rowcount:
            return id_
        is_copy = self._one("select id from copies where id = ? and (time = ? or text = ?)", id_, *marks)
        return id_ if is_copy else f"{id_}#{marks[1]}"

    def _nearest_channel(self, id_: str, ancestors: Sequence[str]) -> str:
        root = self.root((*ancestors, id_)[0])
        return (
            next(filter(None, map(self._channel_of, (*ancestors[-1:], root))), None)
            or self._one("select channel from joined where root = ?", root)
            or PREFIX + digest(root)
        )

    def _channel_of(self, id_: str) -> str | None:
        return self._one("select channel from placed where id = ?", id_)

    def root(self, id_: str) -> str:
        """The oldest known ancestor, which the export itself may lack."""
        path: dict[str, int] = {}
        while id_ not in path and (ancestor := self._one("select ancestor from links where id = ?", id_)):
            path[id_] = len(path)
            id_ = ancestor
        if id_ in path:  # The headers form a circle.
            id_ = min(list(path)[path[id_] :])
        if len(path) > 1:
            self._db.executemany("update links set ancestor = ? where id = ?", [(id_, each) for each in path])
        return id_

    def _one(self, query: str, *values: str) -> str | None:
        row = self._db.execute(query, values).fetchone()
        return str(row[0]) if row else None
