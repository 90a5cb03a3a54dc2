import os
import sqlite3
import traceback
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from chats import history_of
from sqlalchemy import Engine, create_engine, event
from store.samples import ids, message, sqlite_only

from sayback.errors import SaybackError
from sayback.store import Store, migrations, tables


def execute(path, sql):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        return connection.execute(sql).fetchall()


@sqlite_only
def test_migrations_build_the_defined_tables(store, path):
    engine = create_engine(f"sqlite:///{path}")
    with engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []
    engine.dispose()
    assert migrations.revisions()[0] == tables.REVISION
    assert execute(path, "PRAGMA journal_mode") == [("wal",)]


@sqlite_only
def test_a_store_from_a_newer_release_is_refused(store, path):
    execute(path, "UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(SaybackError, match=r"newer release.*Upgrade"):
        Store(path)


@pytest.mark.skipif(os.name != "posix", reason="permission bits")
@sqlite_only
def test_only_the_owner_can_read_the_files(store, path):
    store.add([message()])
    assert [each.stat().st_mode & 0o077 for each in (path.parent, *path.parent.iterdir())] == [0] * 4


def test_a_file_that_is_no_store_is_named_and_left_alone(tmp_path):
    path = tmp_path / "notes #1.db"
    path.write_bytes(b"notes " * 999)
    with pytest.raises(SaybackError, match=r"notes #1\.db is damaged or is not"):
        Store(path)
    with pytest.raises(SaybackError, match="Cannot create"):
        Store(path / "store.db")
    assert path.read_bytes() == b"notes " * 999


@pytest.mark.parametrize("damage", ["substr(body, 2)", "body || CAST(x'ff' AS TEXT)"])
@sqlite_only
def test_a_damaged_row_is_reported_without_its_text(store, path, damage):
    store.add([message(text="private-words")])
    execute(path, f"UPDATE messages SET body = {damage}")
    with pytest.raises(SaybackError, match="damaged") as caught:
        history_of(store)
    assert "private-words" not in "".join(traceback.format_exception(caught.value))


@sqlite_only
def test_a_held_lock_is_reported_and_blocks_no_reader(store, path):
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        with Store(path, timeout=0.05) as impatient:
            with pytest.raises(SaybackError, match="locked"):
                impatient.add([message()])
            assert impatient.position() == 0


@sqlite_only
def test_a_full_disk_is_reported_and_loses_nothing(store, write):
    def cap(connection, *_):
        connection.execute("PRAGMA max_page_count = 30")

    write(message("1"))
    event.listen(Engine, "checkout", cap)
    try:
        with pytest.raises(SaybackError, match="is full"):
            write(message("2"), message("3", "long " * 39_000))
    finally:
        event.remove(Engine, "checkout", cap)
    write(message("4"))
    assert ids(store.messages()) == "14"
