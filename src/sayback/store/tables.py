"""The current schema. Change it together with a new migration and `REVISION`."""

from typing import Any

from sqlalchemy import BigInteger, Column, Index, Integer, MetaData, Table, Text

REVISION = "0001"

# SQLite uses a key as the row id only if its type is spelled INTEGER.
Serial = BigInteger().with_variant(Integer(), "sqlite")

metadata = MetaData()


def message_columns() -> list[Column[Any]]:
    """The fields of `rows.MessageRow`. The whole message is in `body`; the rest is for finding it."""
    return [
        Column("channel", Text, nullable=False),
        Column("id", Text, nullable=False),
        Column("state", Text, nullable=False),
        Column("at", BigInteger),
        Column("thread", Text, nullable=False),
        Column("author", Text),
        Column("name", Text),
        Column("channel_name", Text),
        Column("stamps", Text),
        Column("body", Text),
    ]


# `ref` is the `seq` of a message or record: the position at which it first entered the log.
log = Table(
    "log",
    metadata,
    Column("position", Serial, primary_key=True, autoincrement=False),
    Column("kind", Text, nullable=False),
    Column("ref", BigInteger, nullable=False),
)

messages = Table(
    "messages",
    metadata,
    Column("seq", Serial, primary_key=True, autoincrement=False),
    *message_columns(),
    Index("messages_by_key", "channel", "id", unique=True),
    Index("messages_by_time", "at", "seq"),
    Index("messages_by_thread", "channel", "thread", "at", "seq"),
)

# Everything besides messages. An erased record keeps its key, so that a repeat is recognised.
records = Table(
    "records",
    metadata,
    Column("seq", Serial, primary_key=True, autoincrement=False),
    Column("kind", Text, nullable=False),
    Column("key", Text, nullable=False),
    Column("stamps", Text),
    Column("body", Text),
    Index("records_by_key", "kind", "key", unique=True),
)

# Who took part in a channel through messages that are gone. See `participants` for why it is kept.
erased_participants = Table(
    "erased_participants",
    metadata,
    Column("channel", Text, primary_key=True),
    Column("person", Text, primary_key=True),
)

# Which stretch of the log each import wrote.
imports = Table(
    "imports",
    metadata,
    Column("first_position", Serial, primary_key=True, autoincrement=False),
    Column("last_position", BigInteger, nullable=False),
    Column("source", Text, nullable=False),
    Column("at", BigInteger, nullable=False),
)
