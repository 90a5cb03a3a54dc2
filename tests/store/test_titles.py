import pytest
from chats import history_of
from store.samples import at, message

from sayback.events import Channel, Erasure, Person

NOOR = Erasure(user="u1")


def chat(channel, title, *people):
    names = {"u1": "Noor Khan", "u2": "Omar Khan", "u3": "Noor Ali"}
    return [
        *(
            message(each, channel=channel, channel_name=title, author=each, name=names[each])
            for each in people
        ),
        Channel(channel=channel, name=title, members=people, as_of=at(0)),
    ]


def titles(store):
    return {each.channel: each.name for each in store.conversations(None, among=None, search="", limit=50)}


@pytest.mark.parametrize(
    ("title", "people", "left"),
    [
        ("Noor Khan", ["u1", "u2"], "[…]"),
        ("Noor's birthday", ["u1", "u2"], "[…]'s birthday"),
        ("noor_khan-onboarding", ["u2"], "[…]-onboarding"),
        ("The Khan family", ["u1", "u2"], "The Khan family"),
        ("Noor Ali", ["u1", "u3"], "Noor Ali"),
        ("Noor Street flat", ["u2"], "Noor Street flat"),
        ("Noordwijk trip", ["u1", "u2"], "Noordwijk trip"),
    ],
)
def test_a_name_goes_from_titles_unless_it_may_be_anothers(store, title, people, left):
    store.add([*chat("c", title, *people), *chat("other", "Plans", "u1", "u2")])
    store.forget(NOOR)
    assert titles(store) == {"c": left, "other": "Plans"}
    assert {each.channel_name for each in store.messages()} == {left, "Plans"}


def test_no_import_brings_the_name_back(store):
    def import_(name, *more):
        store.import_records([*chat("c", "Noor", "u1", "u2"), *more], source=name)

    import_("WhatsApp Chat with Noor.txt")
    import_("Noor Khan (1).zip")
    store.import_records(chat("flat", "Rent", "u2"), source="Noor Street.txt")
    store.forget(NOOR)
    import_("WhatsApp Chat with Noor.txt")
    import_(
        "Noor again.txt", message("new", author="u2", channel_name="Noor"), Channel(channel="c", name="Noor")
    )
    names = ["WhatsApp Chat with […].txt", "[…] (1).zip", "Noor Street.txt", "[…] again.txt"]
    assert [each.name for each in store.sources()] == names
    assert "Noor" not in repr(history_of(store))


def test_a_conversation_that_goes_by_its_id_gets_a_name(store):
    store.add([Person(person="u1", name="李娜"), message(channel="和李娜的聊天", author="u2", to=("u1",))])
    store.forget(NOOR)
    assert titles(store) == {"和李娜的聊天": "和[…]的聊天"}
