import threading
import traceback
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial

import pytest
from postgres import Server, execute
from servers import eventually
from sqlalchemy import text
from store.samples import ids, message, postgres_only

from sayback import Sayback
from sayback.engine import engine as follower
from sayback.errors import SaybackError
from sayback.events import Erasure, Person
from sayback.store import Store, Unavailable, live, tables


@postgres_only
def test_migrations_build_the_defined_columns(store, location):
    found = execute(
        location,
        "SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = 'public'",
    )
    defined = {(table.name, column.name) for table in tables.metadata.sorted_tables for column in table.c}
    assert set(found) == defined | {("alembic_version", "version_num")}


def test_a_writer_cannot_overtake_one_that_has_yet_to_commit(store, location, monkeypatch):
    """With a sequence, the quick one would get position 2 and a follower would pass over position 1."""
    has_position, may_commit, add = threading.Event(), threading.Event(), live.Writer.add

    def slow(*arguments):
        monkeypatch.undo()
        changes = add(*arguments)
        has_position.set()
        assert may_commit.wait(60)
        return changes

    monkeypatch.setattr(live.Writer, "add", slow)
    with Store(location) as one, Store(location) as other, ThreadPoolExecutor(2) as pool:
        first = pool.submit(one.add, [message("a")])
        assert has_position.wait(60)
        second = pool.submit(other.add, [message("b")])
        finished, position = wait([second], timeout=0.3).done, store.position()
        may_commit.set()
        assert (finished, position) == (set(), 0)
        assert first.result().added == second.result().added == 1
    assert [(at, event.id) for at, event in store.events(0, limit=9)] == [(1, "a"), (2, "b")]


def test_a_follower_misses_nothing_from_several_replicas(store, location):
    def replica(name):
        with Store(location) as own:
            for number in range(12):
                records = [message(f"{name}{number}")]
                own.add(records) if number % 6 else own.import_records(records, source=name)

    seen, position = [], 0
    with ThreadPoolExecutor(3) as pool:
        writers = [pool.submit(replica, name) for name in "abc"]
        while (is_running := bool(wait(writers, timeout=0.01).not_done)) or position < store.position():
            end = store.position()
            seen += [event.id for at, event in store.events(position, limit=99) if at <= end]
            position = end
        assert not is_running and [each.result() for each in writers] == [None] * 3
    assert sorted(seen) == sorted(f"{name}{number}" for name in "abc" for number in range(12))


def test_one_training_at_a_time(store, location):
    is_waiting, order = threading.Event(), []

    def second():
        with Store(location) as other, other.training_lock(is_waiting.set):
            order.append("second")

    with ThreadPoolExecutor(1) as pool:
        with store.training_lock():
            waiting = pool.submit(second)
            assert is_waiting.wait(60)
            store.purge()
            order.append("first")
        waiting.result()
    assert order == ["first", "second"]


def test_a_restart_is_survived_and_answers_outlast_it_for_a_while(
    postgres, postgres_url, tmp_path, monkeypatch
):
    with Sayback(tmp_path, database=postgres_url) as sayback, sayback.store.training_lock():
        sayback.add([message("a")])
        answer = sayback.suggest("thanks a lot!")
        postgres.stop("immediate")
        try:
            assert sayback.suggest("thanks a lot!") == answer
            with pytest.raises(Unavailable, match=r"cannot be reached.*refused"):
                sayback.add([message("lost")])
            monkeypatch.setattr(follower, "GRACE", 0)
            with pytest.raises(Unavailable):
                sayback.suggest("thanks a lot!")
        finally:
            postgres.start()
        sayback.add([message("b")])
        assert (ids(sayback.messages()), sayback.suggest("thanks a lot!").show) == ("ab", answer.show)
    assert not (tmp_path / "store.sqlite").exists()


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("postgresql://sayback:hunter2@{server}/postgres", "password authentication failed"),
        ("postgres://sayback@{server}/postgres?password=hunter2", "password authentication failed"),
        ("postgresql://sayback:{password}@{server}/missing", "does not exist"),
        ("postgresql://sayback:my@hunter2@{server}/postgres", "%40"),
        ("postgresql://sayback:hunter2/postgres", "must have the form"),
        ("password=hunter2", "must have the form"),
        ("mysql://sayback:hunter2@{server}/postgres", "must have the form"),
        ("postgresql://sayback:hunter2@{server}/postgres?colour=blue", "Check the URL"),
    ],
)
def test_errors_name_the_cause_and_never_the_password(postgres, url, cause):
    with pytest.raises(SaybackError, match=cause) as caught:
        Store(url.format(server=f"127.0.0.1:{postgres.port}", password=postgres.password))
    told = "".join(traceback.format_exception(caught.value))
    assert "hunter2" not in told and postgres.password not in told


@postgres_only
def test_a_held_lock_is_reported_and_blocks_no_reader(store, location):
    with store._database.write(), Store(location, timeout=0.05) as impatient:
        with pytest.raises(SaybackError, match="locked"):
            impatient.add([message()])
        assert impatient.counts().messages == 0


def is_on_disk(server, url, words):
    execute(url, "CHECKPOINT")
    ((number,),) = execute(url, "SELECT oid FROM pg_database WHERE datname = current_database()")
    return any(words in file.read_bytes() for file in (server.folder / "base" / str(number)).iterdir())


@postgres_only
def test_erased_text_leaves_the_databases_files(store, location, postgres):
    on_disk = partial(is_on_disk, postgres, location)
    export = [
        message(str(n), f"{who}-words", author=who, name=f"{who}-name")
        for n, who in enumerate(["eve", "bob"] * 9)
    ]
    store.import_records([Person(person="eve", name="eve-name"), *export], source="export")
    pinned = store.as_stored()
    next(pinned)
    store.forget(Erasure(user="eve"))
    with Store(location, timeout=0.2) as impatient, pytest.raises(SaybackError, match="still reading"):
        impatient.purge()
    pinned.close()
    assert on_disk(b"eve-words")
    store.purge()
    assert [on_disk(words) for words in (b"eve-words", b"eve-name", b"bob-words")] == [False, False, True]


def erase_eve(store):
    store.add([message("a", "eve-words", author="eve"), message("b", "bob-words", author="bob")])
    store.forget(Erasure(user="eve"))


def assert_purge_waits_for(holder, store, url):
    with Store(url, timeout=0.2) as impatient, pytest.raises(SaybackError, match=holder):
        impatient.purge()
    assert store.last_purge() < store.last_erasure()


def test_a_purge_is_not_done_until_a_standby_lets_the_rows_go(postgres):
    with (
        Server() as primary,
        Store(url := primary.create_database()) as store,
        primary.standby("spare") as spare,
    ):
        eventually(lambda: execute(url, "SELECT 1 FROM pg_replication_slots WHERE xmin IS NOT NULL"))
        spare.stop()
        erase_eve(store)
        assert_purge_waits_for("replication slot spare", store, url)
        spare.start()
        store.purge()
        assert [is_on_disk(primary, url, words) for words in (b"eve-words", b"bob-words")] == [False, True]


@pytest.mark.parametrize("is_foreseen", [True, False])
def test_a_purge_is_not_done_while_anything_else_holds_the_rows(postgres_url, monkeypatch, is_foreseen):
    if not is_foreseen:
        monkeypatch.setattr("sayback.store.postgres._HOLDERS", text("SELECT NULL"))
    with Store(postgres_url) as store:
        execute(postgres_url, "BEGIN; SELECT pg_current_xact_id(); PREPARE TRANSACTION 'slow'")
        try:
            erase_eve(store)
            assert_purge_waits_for(
                "a prepared transaction" if is_foreseen else "keeps the old text", store, postgres_url
            )
        finally:
            execute(postgres_url, "ROLLBACK PREPARED 'slow'")
        store.purge()
