import random

from chats import history_of
from store.samples import at, ids, logged, message

from sayback.events import Channel, Interaction, Person
from sayback.message import thread_of
from sayback.store import Counts


def test_history_follows_time_and_untimed_messages_follow_their_neighbour(store, write):
    write(message("a"), message("z", time=at(9)), message("y"), message("x"), message("b", time=at(1)))
    write(message("w"), message("m", time=at(5)), message("d", time=at(5)))
    assert ids(history_of(store).messages) == ids(store.messages()) == "abmdzyxw"


def test_a_message_moves_when_its_time_becomes_known(store, write):
    write(message("a", time=at(5)), message("b"))
    write(message("b", time=at(1)))
    assert ids(store.messages()) == "ba"


def test_an_import_logs_people_and_channels_first_then_messages_by_time(store):
    late, early = message("a", time=at(2)), message("b", time=at(1))
    person, channel = Person(person="p"), Channel(channel="c")
    store.import_records([late, person, early, channel], source="export")
    assert logged(store) == [person, channel, early, late]
    assert history_of(store).position == store.position() == 4


def test_a_follower_is_not_stalled_by_events_that_are_left_out(store):
    store.add([message(id_) for id_ in "abc"])
    store.add([message(id_, deleted=True) for id_ in "ab"])
    assert store.events(0, limit=1) == [(3, message("c"))]
    assert [position for position, _ in store.events(3, limit=9)] == [4, 5]
    assert store.events(5, limit=9) == []


def test_export_reflects_what_channels_declare(store):
    store.add([Channel(channel="open", public=True), Channel(channel="shut", public=False)])
    stated = [True, None, False]
    store.add(message(str(p), channel=c, public=p) for c in ("open", "shut", "unknown") for p in stated)
    assert [each.public for each in store.messages()] == [True, True, False, False, False, False, *stated]


def test_before_agrees_with_a_scan_of_the_history(store, write):
    rng = random.Random(0)
    write(
        *(
            message(
                str(number),
                channel=rng.choice("cd"),
                time=rng.choice([None, at(rng.randrange(9))]),
                thread=rng.choice([None, str(number), "0"]),
                deleted=rng.random() < 0.1,
            )
            for number in range(80)
        )
    )
    history = history_of(store).messages
    for index, each in enumerate(history):
        same = [m for m in history[:index] if (m.channel, thread_of(m)) == (each.channel, thread_of(each))]
        assert store.before(each, limit=3) == same[-3:]
    assert store.before(message("unknown"), limit=3) == []


def test_people_are_found_by_id_or_current_name(store):
    store.add(
        [
            Person(person="U1", name="Strauß", other_names=("jo",)),
            Person(person="U2", name="U1"),
            message("1", author="U3", name="Jo", time=at(2), to=("to_100%",), text='"quoted"'),
            message("2", author="U3", name="Old", time=at(1)),
            message("3", author="Plain"),
            Channel(channel="c", members=("mémber",)),
            Interaction(kind="view", user="U1", target="viewed"),
        ]
    )
    assert store.find_people("U1") == store.find_people("@STRAUSS") == {"U1": "Strauß"}
    assert store.find_people("JO") == {"U1": "Strauß", "U3": "Jo"}
    assert store.find_people("@plain") == {"Plain": "Plain"}
    for id_ in "to_100%", "mémber", "viewed":
        assert store.find_people(id_) == {id_: id_}
    for unknown in "Old", "c", "hello", "quoted", "", "\udc80":
        assert store.find_people(unknown) == {}
    assert store.counts() == Counts(messages=3, people=4, channels=1)


def test_channels_are_found_by_id_or_name(store):
    store.add([Channel(channel="C1", name="General"), message(channel="C2", channel_name="general")])
    assert store.find_channels("#GENERAL") == {"C1": "General", "C2": "general"}
    assert store.find_channels("C2") == {"C2": "general"}
    assert store.find_channels("random") == {}
