import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from chats import history_of
from store.samples import at, ids, message, on_disk, sqlite_only

from sayback.events import Channel, Erasure
from sayback.store import Changes, Store, importing

PRELUDE = """
import sys
from pathlib import Path
from sayback.message import Message
from sayback.store import Store, importing

def pause(*_):
    print("paused", flush=True)
    sys.stdin.readline()

def export(halfway=lambda: None):
    for number in range(3000):
        yield Message(id=str(number), channel="c", author="ann", text="imported-words " * 20)
        if number == 2000:
            halfway()

path = sys.argv[1] if "://" in sys.argv[1] else Path(sys.argv[1])
"""


@contextmanager
def child(path, code):
    """Another process, which has run as far as its first `pause()`. It finishes when the block ends."""
    command = [sys.executable, "-c", PRELUDE + code, str(path)]
    environment = os.environ | ({} if isinstance(path, str) else {"SQLITE_TMPDIR": str(path.parent)})
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=environment, encoding="utf-8", **pipes) as process:
        assert process.stdout.readline() == "paused\n"
        yield process


def test_live_writes_succeed_during_another_process_s_import(store, location):
    with child(location, "Store(path).import_records(export(pause), source='x')") as importer:
        store.add([message("live"), message("1", "edited", edited=at(1)), message("2", deleted=True)])
        store.forget(Erasure(channel="c", message="3"))
        assert store.counts().messages == 2
    assert importer.returncode == 0
    assert store.counts().messages == 2999
    assert store.message("c", "1") == message("1", "edited", edited=at(1), author="ann")


@pytest.mark.parametrize(
    "code",
    [
        "Store(path).import_records(export(pause), source='x')",
        "importing._publish_activity = pause; Store(path).import_records(export(), source='x')",
    ],
    ids=["staging", "publishing"],
)
def test_a_killed_import_leaves_nothing(store, location, code):
    store.add([message("a")])
    with child(location, code) as importer:
        importer.kill()
    store.add([message("b")])
    assert (ids(store.messages()), store.position()) == ("ab", 2)
    assert isinstance(location, str) or not on_disk(location, "imported-words")


def test_a_failed_import_leaves_nothing(store, location):
    def broken():
        yield Channel(channel="c")
        yield from (message(str(number), "imported-words") for number in range(1200))
        raise OSError("truncated")

    with pytest.raises(OSError, match="truncated"):
        store.import_records(broken(), source="x")
    assert store.position() == 0
    assert isinstance(location, str) or not on_disk(location, "imported-words")
    assert store.import_records([message()], source="x") == Changes(added=1)


@pytest.mark.parametrize("erase", [False, True])
def test_writes_between_merging_and_publishing_are_respected(store, monkeypatch, erase):
    store.add([message("edited"), message("deleted")])
    take_lock = importing.writing

    def interfere(connection):
        monkeypatch.undo()
        store.add([message("edited", "live", edited=at(2)), message("deleted", deleted=True)])
        store.add([message("new", likes=("live",))])
        if erase:
            store.forget(Erasure(user="eve"))
        return take_lock(connection)

    monkeypatch.setattr(importing, "writing", interfere)
    export = [message(id_, "old", edited=at(1), likes=("bob",)) for id_ in ("edited", "deleted", "new")]
    changes = store.import_records([*export, message("hers", author="eve")], source="x")
    assert changes == Changes(updated=2, unchanged=1, added=not erase, erased=erase)
    assert history_of(store).messages == [
        message("edited", "live", edited=at(2), likes=("bob",)),
        message("new", "old", edited=at(1), likes=("live", "bob")),
        *[message("hers", author="eve")] * (not erase),
    ]


@sqlite_only
def test_forget_clears_the_files_while_another_process_has_them_open(store, path):
    with child(
        path, "store = Store(path); store.add(export()); pause(); assert store.position() == 3001"
    ) as server:
        assert store.forget(Erasure(user="ann")) == 3000
        store.purge()
        assert not on_disk(path, "imported-words")
    assert server.returncode == 0


def test_two_processes_can_create_a_store_at_once(location):
    code = "import alembic.command; pause(); Store(path).add([Message(id='{}', channel='c', text='')])"
    with child(location, code.format("a")) as one, child(location, code.format("b")) as other:
        one.stdin.close()
        other.stdin.close()
    assert one.returncode == other.returncode == 0
    with Store(location) as store:
        assert sorted(ids(store.messages())) == ["a", "b"]


@sqlite_only
def test_opening_a_current_store_does_not_load_alembic(store, path):
    with child(path, "Store(path); pause(); sys.exit('alembic' in sys.modules)") as process:
        pass
    assert process.returncode == 0


def test_a_follower_misses_nothing_from_many_threads(store):
    seen, position = [], 0
    with ThreadPoolExecutor(4) as pool:
        writes = [pool.submit(store.add, [message(str(number))]) for number in range(60)]
        for write in writes:
            write.result()
            while page := store.events(position, limit=3):
                position = page[-1][0]
                seen += [int(event.id) for _, event in page]
    assert sorted(seen) == list(range(60))
