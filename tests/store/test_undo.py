import random
from dataclasses import replace

import pytest
from chats import history_of
from store.samples import at, ids, logged, message, on_disk, sqlite_only

from sayback.errors import SaybackError
from sayback.events import Alias, Channel, Erasure, Interaction, Person, Withdrawal
from sayback.store import Changes, Store


def test_only_what_nobody_else_supplied_goes_and_it_can_come_back(store):
    first = [message(id_) for id_ in "abcd"]
    store.import_records(first, source="first")
    store.import_records([message("b")], source="nothing new")
    store.add([message("c")])
    assert [(s.number, s.name, s.messages, s.only) for s in store.sources()] == [
        (1, "first", 4, 2),
        (2, "nothing new", 1, 0),
    ]
    assert store.undo_import(1).only == 2
    assert ids(store.messages()) == "bc"
    assert Withdrawal((("c", "a"), ("c", "d"))) in logged(store)
    store.undo_import(2)
    assert ids(store.messages()) == "c"
    assert store.import_records(first, source="first") == Changes(added=3, unchanged=1)
    assert [each.number for each in store.sources()] == [3]


def test_the_same_export_again_is_the_same_import(store):
    for _ in range(2):
        store.import_records([Channel(channel="c", name="chat"), message()], source="export")
    assert len(store.sources()) == 1
    store.undo_import(1)
    assert store.counts() == (0, 0, 0)


def test_an_import_wrongly_marked_public_leaves_the_messages_private_again(store):
    store.import_records([Channel(channel="c", name="mail"), message(author="ann")], source="mail")
    store.import_records([Channel(channel="c", public=True), message(public=True)], source="mail")
    store.add([message(text="reworded", edited=at(1))])
    store.undo_import(2)
    assert history_of(store).channels == [Channel(channel="c", name="mail")]
    assert list(store.messages()) == [message(text="reworded", edited=at(1), author="ann")]


def test_undoing_revives_nothing_deleted_or_forgotten(store):
    export = [
        Person(person="eve", guest=True),
        message("1", likes=("eve",)),
        message("2"),
        message("3", author="eve"),
    ]
    store.import_records(export, source="first")
    store.import_records([message("1", likes=("bob",)), message("2", deleted=True)], source="second")
    store.forget(Erasure(user="eve"))
    store.undo_import(2)
    assert list(store.messages()) == [message("1")]
    store.undo_import(1)
    assert history_of(store).people == [Person(person="eve", guest=True)]
    store.import_records(export, source="first")
    assert ids(store.messages()) == "1"


@pytest.mark.parametrize("number", [0, 7, 10**30])
def test_an_unknown_import_is_refused(store, number):
    with pytest.raises(SaybackError, match="no import number"):
        store.undo_import(number)


@sqlite_only
def test_undone_text_leaves_the_files(store, path):
    store.import_records(
        [Person(person="p", name="Evelyn"), message(text="undone-words")], source="wrong.zip"
    )
    store.undo_import(1)
    store.purge()
    assert not any(on_disk(path, text) for text in ("undone-words", "Evelyn", "wrong.zip"))


def test_a_message_kept_by_a_bare_reaction_keeps_its_author_and_readers(store):
    note = message(author="eve", time=at(0), audience=("eve", "bob"), public=False)
    store.import_records([note], source="export")
    store.add([message(likes=("bob",))])
    store.undo_import(1)
    assert list(store.messages()) == [replace(note, likes=("bob",))]
    assert store.forget(Erasure(user="eve")) == 1


def random_export(rng, number):
    def some(**fields):
        return {name: value for name, value in fields.items() if rng.random() < 0.4}

    for id_ in rng.sample(range(12), 6):
        people = tuple(rng.sample("abc", 2))
        fields = some(likes=people[:1], reactions={"x": people}, public=rng.random() < 0.7)
        yield message(str(id_), author="a", time=at(id_), **fields)
    yield Channel(channel="c", as_of=at(number), **some(name=str(number), public=True, members=("a",)))
    yield Person(person=rng.choice("yz"), as_of=at(number), **some(name=str(number), guest=True))
    yield Interaction(kind="view", user="y", target="z", time=at(rng.randrange(3)))
    yield Alias(rng.choice("bc"), "a")


def facts(store):
    history = history_of(store)
    messages = [
        replace(
            each,
            public=bool(each.public),
            likes=sorted(each.likes),
            reactions={emoji: sorted(who) for emoji, who in each.reactions.items()},
        )
        for each in history.messages
    ]
    others = sorted(map(repr, [*history.channels, *history.people, *history.interactions]))
    return messages, others, store.alias_map().groups


@pytest.mark.parametrize("seed", range(4))
def test_undoing_equals_never_having_imported(store, tmp_path, seed):
    rng = random.Random(seed)
    writes = [(rng.random() < 0.25, list(random_export(rng, number))) for number in range(6)]

    def play(target, numbers):
        for number in numbers:
            is_live, records = writes[number]
            target.add(records) if is_live else target.import_records(records, source=str(number))

    kept = list(range(6))
    play(store, kept)
    for source in rng.sample(store.sources(), 3):
        store.undo_import(source.number)
        kept.remove(int(source.name))
        with Store(tmp_path / f"{source.number}.db") as expected:
            play(expected, kept)
            assert facts(store) == facts(expected)
