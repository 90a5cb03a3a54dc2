"""Track who supplied what, when messages arrived and what erasures left to do. Suit PostgreSQL's indexes."""

import time

from alembic import op
from sqlalchemy import BigInteger, Column, Integer, Text, text

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    now = text(str(time.time_ns() // 1_000))
    op.add_column("messages", Column("arrived", BigInteger, nullable=False, server_default=now))
    _number_imports()
    _note_known_copies()
    op.create_table(
        "marks", Column("name", Text, primary_key=True), Column("value", BigInteger, nullable=False)
    )
    op.execute("INSERT INTO marks SELECT 'import', count(*) FROM sources")
    # Until now, each erasure cleared the files at once.
    for mark in "erasure", "purge":
        op.execute(
            f"INSERT INTO marks SELECT '{mark}', coalesce(max(seq), 0) FROM records WHERE kind = 'erasure'"
        )
    if op.get_bind().dialect.name == "postgresql":
        _suit_postgresql()


def _number_imports() -> None:
    serial = BigInteger().with_variant(Integer(), "sqlite")
    op.create_table(
        "sources",
        Column("number", serial, primary_key=True, autoincrement=False),
        Column("first_position", BigInteger, nullable=False),
        Column("last_position", BigInteger, nullable=False),
        Column("name", Text, nullable=False),
        Column("at", BigInteger, nullable=False),
        Column("fingerprint", Text),
    )
    op.execute(
        "INSERT INTO sources (number, first_position, last_position, name, at) "
        "SELECT row_number() OVER (ORDER BY first_position), first_position, last_position, source, at "
        "FROM imports"
    )
    op.drop_table("imports")


def _note_known_copies() -> None:
    """Whoever changed a row supplied it too. A copy that changed nothing left no trace."""
    op.create_table(
        "copies",
        Column("ref", BigInteger, primary_key=True, autoincrement=False),
        Column("source", BigInteger, primary_key=True, autoincrement=False),
        Column("stamps", Text),
        Column("body", Text),
        sqlite_with_rowid=False,
    )
    op.execute(
        "INSERT INTO copies (ref, source) SELECT DISTINCT log.ref, coalesce(sources.number, 0) FROM log "
        "LEFT JOIN sources ON log.position BETWEEN first_position AND last_position "
        "WHERE log.ref IN (SELECT ref FROM log WHERE ref <> position)"
    )


def _suit_postgresql() -> None:
    op.drop_constraint("erased_participants_pkey", "erased_participants")
    for name, table, columns in (
        ("messages_by_key", "messages", "left(channel, 300), left(id, 300)"),
        ("messages_by_thread", "messages", "left(channel, 300), left(thread, 300), at, seq"),
        ("records_by_key", "records", "kind, left(key, 300)"),
        ("erased_participants_by_channel", "erased_participants", "left(channel, 300)"),
    ):
        op.execute(f"DROP INDEX IF EXISTS {name}")
        op.execute(f"CREATE INDEX {name} ON {table} ({columns})")
    # The planner's statistics keep sample values, which would outlive an erasure.
    for table, column in (
        *((table, "body") for table in ("messages", "records", "copies")),
        ("messages", "name"),
        ("messages", "channel_name"),
        ("sources", "name"),
    ):
        op.execute(f"ALTER TABLE {table} ALTER COLUMN {column} SET STATISTICS 0")
