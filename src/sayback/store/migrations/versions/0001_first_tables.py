"""Create the first tables."""

from alembic import op
from sqlalchemy import BigInteger, Column, Integer, Text

revision = "0001"
down_revision = None


def upgrade() -> None:
    serial = BigInteger().with_variant(Integer(), "sqlite")
    op.create_table(
        "log",
        Column("position", serial, primary_key=True, autoincrement=False),
        Column("kind", Text, nullable=False),
        Column("ref", BigInteger, nullable=False),
    )
    op.create_table(
        "messages",
        Column("seq", serial, primary_key=True, autoincrement=False),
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
    )
    op.create_index("messages_by_key", "messages", ["channel", "id"], unique=True)
    op.create_index("messages_by_time", "messages", ["at", "seq"])
    op.create_index("messages_by_thread", "messages", ["channel", "thread", "at", "seq"])
    op.create_table(
        "records",
        Column("seq", serial, primary_key=True, autoincrement=False),
        Column("kind", Text, nullable=False),
        Column("key", Text, nullable=False),
        Column("stamps", Text),
        Column("body", Text),
    )
    op.create_index("records_by_key", "records", ["kind", "key"], unique=True)
    op.create_table(
        "erased_participants",
        Column("channel", Text, primary_key=True),
        Column("person", Text, primary_key=True),
    )
    op.create_table(
        "imports",
        Column("first_position", serial, primary_key=True, autoincrement=False),
        Column("last_position", BigInteger, nullable=False),
        Column("source", Text, nullable=False),
        Column("at", BigInteger, nullable=False),
    )
