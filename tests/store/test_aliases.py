import random
from dataclasses import replace

import pytest
from chats import history_of
from store.samples import at, ids, logged, message

from sayback.errors import SaybackError
from sayback.events import (
    Alias,
    Channel,
    Edit,
    Erasure,
    Feedback,
    Interaction,
    Person,
    Placement,
    Recount,
    Review,
    Shown,
)
from sayback.store import AliasMap, Changes


def naming(person):
    """Every place where an id can stand."""
    return [
        Channel(channel="c", members=(person, "bob")),
        message("1", author=person),
        message(
            "2", author="bob", to=(person,), audience=(person,), likes=(person,), reactions={"👍": (person,)}
        ),
        Interaction(kind="like", user=person, target="bob", time=at(0)),
        Interaction(kind="like", user="bob", target=person, time=at(0)),
        Feedback(shown=(Shown(text="ok"),), user=person, to=(person,), time=at(0)),
        Review(action="remove_word", reply="zed", user=person),
    ]


def held(store):
    found = history_of(store)
    return [*found.channels, *found.messages, *found.interactions, *found.feedback, *found.reviews]


@pytest.mark.parametrize("order", [1, -1])
def test_an_alias_holds_everywhere_in_any_order_and_can_be_taken_back(store, write, order):
    for records in [naming("ann@work"), [Alias("ann@work", "ann")]][::order]:
        write(*records)
    assert held(store) == naming("ann")
    assert all(each in logged(store) for each in naming("ann"))
    assert store.find_people("ann@work") == store.find_people("ANN@WORK") == {"ann": "ann"}
    assert [each.author for each in store.as_stored(author="ann")] == ["ann@work"]
    store.split_alias("ann@work")
    assert held(store) == naming("ann@work")


def test_groups_are_the_connected_ids_whatever_the_order():
    rng = random.Random(0)
    for _ in range(200):
        aliases = [Alias(rng.choice("abcdefg"), rng.choice("abcdefg")) for _ in range(rng.randrange(7))]
        alias_map = AliasMap(aliases)
        assert alias_map.groups == AliasMap(rng.sample(aliases, len(aliases))).groups
        reached = {"a"}
        for each in aliases * len(aliases):
            if reached & {each.alias, each.person}:
                reached |= {each.alias, each.person}
        assert set(alias_map.ids_of("a")) == reached


def test_profiles_are_joined_and_a_guest_stays_one(store):
    store.add([Person(person="a", name="Annie", guest=True), Person(person="p", name="Ann"), Alias("a", "p")])
    joined = Person(person="p", name="Ann", other_names=("Annie",), guest=True)
    assert history_of(store).people == [joined] == logged(store)[:1]
    assert store.find_people("annie") == {"p": "Ann"}
    assert store.counts().people == 1


def test_splitting_leaves_the_others_joined_and_outlasts_an_import(store):
    aliases = [Alias("a", "p"), Alias("b", "p"), Alias("c", "a")]
    store.import_records(aliases, source="export")
    store.split_alias("a")
    store.import_records(aliases, source="again")
    assert store.alias_map().groups == {"p": ("p", "b", "c")}
    store.add([Alias("a", "p")])
    assert store.alias_map().person("a") == "p"
    with pytest.raises(SaybackError, match="not joined"):
        store.split_alias("z")


def test_forgetting_covers_every_alias_even_a_later_one(store, write):
    messages = [message(author, author=author) for author in "pabz"]
    write(*messages, Alias("a", "p"))
    assert store.forget(Erasure(user="a")) == 2
    store.add([Alias("b", "p")])
    assert write(*messages, message("new", author="b")) == Changes(unchanged=1, erased=4)
    assert ids(store.messages()) == "z"
    assert store.erased_participants() == {"c": {"p"}}
    with pytest.raises(SaybackError, match="forgotten"):
        store.split_alias("b")


@pytest.mark.parametrize("alias", [Alias("old", "me"), Alias("me", "old")])
def test_an_import_never_erases_by_joining_a_forgotten_id(store, alias):
    store.add([message("1", author="me"), message("2", author="old")])
    store.forget(Erasure(user="old"))
    store.import_records([message("2", author="old"), alias], source="export")
    assert (ids(store.messages()), store.alias_map().groups) == ("1", {})


def test_opting_out_withholds_reactions_and_taps(store):
    liked = message(author="bob", likes=("p", "cy"), reactions={"👍": ("p",), "🎉": ("a", "cy")})
    tap = Feedback(shown=(Shown(text="ok"),), tapped=0, user="p", time=at(0))
    store.add([Alias("a", "p"), liked, tap])
    since = store.position()
    store.set_learning("p", False)
    left = [replace(liked, likes=("cy",), reactions={"🎉": ("cy",)}), replace(tap, user=None)]
    assert held(store) == left and store.last_erasure() > since
    events = [each for _, each in store.events(since, limit=9, since=since)]
    assert events[-3:] == [Recount(people=("p",)), Edit(left[0]), left[1]]
    store.set_learning("p", True)
    assert held(store) == [replace(liked, reactions={"👍": ("p",), "🎉": ("p", "cy")}), tap]


def test_opting_out_with_nothing_to_withhold_needs_no_rebuild(store):
    store.add([Person(person="p"), message(author="bob", to=("p",))])
    store.set_learning("p", False)
    assert store.last_erasure() == store.last_regrouping() == 0


def test_opting_out_withholds_old_and_new_messages_and_loses_nothing(store, write):
    old, new, bot = message("1", author="a"), message("2", author="p"), message("3", author="p", learn=False)
    write(old, Alias("a", "p"))
    since = store.position()
    store.set_learning("p", False)
    assert store.last_erasure() > since
    assert Edit(replace(old, author="p", learn=False)) in [
        each for _, each in store.events(since, limit=9, since=since)
    ]
    write(new, bot)
    assert [each.learn for each in history_of(store).messages] == [False, False, False]
    assert list(store.as_stored()) == [old, new, bot]
    store.set_learning("a", True)
    assert [each.learn for each in history_of(store).messages] == [True, True, False]
    store.set_learning("p", False)
    assert not store.message("c", "1").learn


@pytest.mark.parametrize(
    "erasure", [Erasure(user="eve"), Erasure(channel="c"), Erasure(channel="c", message="1")]
)
def test_a_placement_counts_once_and_goes_with_its_message(store, erasure):
    placement = Placement("c", "1")
    store.add([message(author="eve"), placement, Placement("c", "unknown")])
    store.add([placement])
    assert history_of(store).placements == logged(store)[1:] == [placement]
    store.forget(erasure)
    store.add([placement])
    assert (history_of(store).placements, logged(store)) == ([], [erasure])
