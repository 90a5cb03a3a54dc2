"""Retention, backups, listing, and ids that a database might choke on."""

import random
from datetime import UTC, datetime, timedelta

import pytest
from chats import history_of
from store.samples import at, ids, logged, message, on_disk

from sayback.errors import SaybackError
from sayback.events import Alias, Channel, Erasure, Feedback, Person, Placement, Shown, Withdrawal
from sayback.store import Author, Changes, Conversation, Store


def test_what_has_expired_is_erased_and_refused(location):
    horizon = None
    shown = [Feedback(shown=(Shown(text="ok"),), time=at(minute)) for minute in (1, 9)]
    export = [message("a", author="ann", time=at(1)), message("b"), message("c", time=at(9)), *shown]
    with Store(location, horizon=lambda: horizon) as store:
        store.import_records(export, source="export")
        horizon = at(5)
        assert [store.expire(horizon), store.expire(horizon)] == [1, 0]
        assert logged(store)[-1] == Withdrawal((("c", "a"),))
        assert store.last_erasure() == store.position()
        assert store.import_records([*export, message("d", time=at(2))], source="x") == Changes(
            unchanged=2, erased=2
        )
        assert store.add([message("a", edited=at(7)), message("e", time=at(3))]) == Changes(erased=2)
        assert (ids(store.messages()), store.feedback()) == ("bc", shown[1:])
        assert store.erased_participants() == {"c": {"ann"}}
        # One with no time is as old as its stay in the store.
        assert store.expire(datetime.now(UTC) + timedelta(seconds=1)) == 2


def test_a_backup_restores_whole_into_either_database(store, tmp_path, postgres):
    odd = message("\0\1", "kept-words", author="a", name="\1\2")
    store.import_records([odd, message("2", "erased-words", author="eve"), Alias("a", "p")], source="export")
    store.add([odd])
    store.forget(Erasure(user="eve"))
    backup = tmp_path / "backups" / "copy.sqlite"
    backup.parent.mkdir()
    store.backup(backup)
    assert list(backup.parent.iterdir()) == [backup]
    assert on_disk(backup, "kept-words") and not on_disk(backup, "erased-words")
    for target in tmp_path / "new.sqlite", postgres.create_database():
        with Store(target) as restored:
            restored.restore(backup)
            assert (history_of(restored), restored.sources()) == (history_of(store), store.sources())
            assert restored.last_erasure() == store.last_erasure()
            assert restored.add([odd, message("3", author="eve")]) == Changes(unchanged=1, erased=1)
            with pytest.raises(SaybackError, match="not empty"):
                restored.restore(backup)
    with pytest.raises(SaybackError, match="already exists"):
        store.backup(backup)


def test_a_file_that_is_no_backup_is_refused(store, tmp_path):
    (tmp_path / "empty").touch()
    with pytest.raises(SaybackError, match="not a backup"):
        store.restore(tmp_path / "empty")


def test_any_id_can_be_stored_found_and_erased(store, write):
    rng = random.Random(0)
    long = "".join(chr(rng.randrange(0x20000, 0x2A000)) for _ in range(999))
    odd = ["\0", "\1", "\1\2", "%_\\", long + "a", long + "b", "\0" * 999 + "a"]
    messages = [message(id_, id_, channel=id_, author=id_, name=id_, thread=long) for id_ in odd]
    profiles = [Person(person=id_, name=id_) for id_ in odd]
    assert write(*profiles, *messages) == Changes(added=len(odd))
    assert write(*profiles, *messages) == Changes(unchanged=len(odd))
    assert (
        [store.message(id_, id_) for id_ in odd] == messages == [store.latest(id_, limit=9)[0] for id_ in odd]
    )
    assert history_of(store).people == profiles
    assert sorted(store.message_keys(prefix="\0")) == [(id_, id_) for id_ in (odd[0], odd[-1])]
    for id_ in odd:
        store.add([Placement(id_, id_)])
        assert store.find_people(id_) == {id_: id_}
        assert store.forget(Erasure(user=id_)) == 1
    assert store.erased_participants(odd) == {id_: {id_} for id_ in odd}


def test_conversations_and_authors_are_listed(store):
    store.add(
        [
            Person(person="ann", name="Ann"),
            Channel(channel="team", name="Team", members=("ann@work", "cy"), archived=True),
            message("1", channel="team", author="cy", time=at(1)),
            message("2", "bob", channel="open", author="cy", to=("bob",), public=True, time=at(2)),
            message("3", channel="dm", author="ann@work", to=("bob",), channel_name="Chat", time=at(3)),
            message("4", channel="dm", author="ann", time=at(4)),
            message("5", channel="dm", author="eve", name="Eve", time=at(5)),
            message("6", channel="dm", author="ann", time=at(6)),
            Alias("ann@work", "ann"),
        ]
    )
    store.forget(Erasure(user="eve"))

    def listed(user=None, limit=9, **filters):
        return [each.channel for each in store.conversations(user, limit=limit, **filters)]

    people = {"ann": "Ann", "bob": "bob"}
    assert store.conversations(limit=1) == [
        Conversation(
            channel="dm",
            name="Chat",
            public=False,
            direct=False,
            archived=False,
            messages=3,
            latest=at(6),
            participants=people,
        )
    ]
    assert [(each.public, each.archived) for each in store.conversations(limit=9)[1:]] == [
        (True, False),
        (False, True),
    ]
    assert (listed("ann@work"), listed("bob"), listed("nobody")) == (["dm", "team"], ["dm"], [])
    assert (listed(search="CHA"), listed(among=["team", "open"])) == (["dm"], ["open", "team"])
    assert [store.only_channel(each) for each in ("ann", "bob", "cy")] == [None, "dm", None]
    assert ids(store.latest("dm", limit=2)) == "46"
    assert store.authors(limit=1) == [Author(person="ann", name="Ann", messages=3)]
    assert [(each.id, each.person, each.name, each.messages, each.channels) for each in store.accounts()] == [
        ("ann", "ann", "Ann", 2, {"dm"}),
        ("cy", "cy", "cy", 2, {"team", "open"}),
        ("ann@work", "ann", "ann@work", 1, {"dm"}),
    ]


def test_an_import_counts_the_messages_that_were_new(store):
    store.import_records([message("1"), message("2")], source="first")
    store.import_records([message("2"), message("3"), message("4")], source="second")
    store.import_records([message("1")], source="copy")
    assert [(each.messages, each.new) for each in store.sources()] == [(2, 2), (3, 2), (1, 0)]
