from itertools import combinations

from chats import said
from hypothesis import given, settings
from hypothesis import strategies as st

from sayback import Channel, Person
from sayback.events import Erasure
from sayback.privacy import Privacy, Witness

PEOPLE = list("abcdefg")
ROOMS = ["r0", "r1", "r2", "r3"]
people = st.sampled_from(PEOPLE)
groups = st.lists(people, min_size=1, max_size=3, unique=True)


def allows(records, user, channel=None, to=()):
    privacy = Privacy()
    for record in records:
        privacy.see(record)
    privacy = Privacy.from_json(privacy.to_json())
    witnesses = [Witness.of(each) for each in records if getattr(each, "text", "") == "it"]
    return privacy.may_offer(witnesses, privacy.occasion(user, channel, to))


def dm(author, other, text="it"):
    return said(author, text, channel=f"{author}+{other}", to=[other])


def test_private_text_stays_among_its_readers():
    history = [dm("ana", "ben"), dm("ana", "boss", "other")]
    assert allows(history, "ana", "ana+ben")
    assert allows(history, "ben", to=["ana"])
    assert not allows(history, "ana", "ana+boss")
    assert not allows(history, "ana", "ana+ben", to=["boss"])
    assert not allows(history, "ana")
    assert not allows(history, "eve", "ana+ben")
    assert not allows(history, None, "ana+ben")


def test_what_a_person_says_to_two_strangers_is_their_own():
    history = [dm("ana", "ben"), dm("ana", "cy")]
    assert allows(history, "ana")
    assert not allows(history, "ben")


def test_three_unrelated_conversations_make_it_common_property():
    assert allows([dm("a", "b"), dm("c", "d"), dm("e", "f")], "z")
    assert not allows([dm("a", "b"), dm("c", "d"), dm("e", "a")], "z")


def test_a_guest_reads_only_what_they_joined():
    history = [
        Person(person="guest", guest=True),
        said("ana", "it"),
        said("guest", "hi", channel="x", public=True),
    ]
    assert allows(history, "ben", "general")
    assert not allows(history, "guest", "x")
    assert not allows(history, "ben", "x")


def test_an_audience_narrows_a_public_channel():
    history = [said("ana", "it", audience=["ana", "ben"])]
    assert not allows(history, "ana", "general")
    assert allows(history, "ana", to=["ben"])


def test_membership_is_the_current_one():
    history = [dm("ana", "ben"), Channel(channel="ana+ben", members=["ana", "cy"])]
    assert allows(history, "cy", "ana+ben")
    assert not allows(history, "ben", to=["ana"])


def test_a_channel_made_private_takes_its_past_with_it():
    assert not allows([said("ana", "it"), Channel(channel="general", public=False)], "eve", to=["ana"])


def test_writing_to_oneself_names_no_recipient():
    assert not allows([dm("ana", "ben")], "ana", to=["ana"])


def test_mentioning_a_guest_does_not_let_them_in():
    assert not allows([Person(person="gus", guest=True), said("ana", "it", to=["gus"])], "gus", to=["ana"])


def test_an_erased_person_is_still_listening():
    privacy = Privacy()
    secret = dm("ana", "ben")
    for message in (secret, said("ana", "x", channel="trio", to=["ben"])):
        privacy.see(message)
    privacy.see_erased("trio", ["eve"])
    privacy.forget(Erasure(user="eve"))
    assert not privacy.may_offer([Witness.of(secret)], privacy.occasion("ana", "trio"))


@settings(max_examples=400)
@given(
    members=st.fixed_dictionaries(dict.fromkeys(ROOMS, groups)),
    public=st.sets(st.sampled_from(ROOMS), max_size=1),
    guests=st.sets(people, max_size=2),
    written=st.lists(st.tuples(st.sampled_from(ROOMS), st.integers(0, 2)), max_size=4),
    user=people,
    channel=st.sampled_from([*ROOMS, None]),
    to=st.lists(people, max_size=1),
)
def test_nothing_is_offered_against_the_rule_as_written(members, public, guests, written, user, channel, to):
    def readers(room):
        return set(members[room]) | ({*PEOPLE, "anyone"} - guests if room in public else set())

    holding = [(room, members[room][at % len(members[room])]) for room, at in written]
    audience = {user, *to} | (readers(channel) if channel else set() if to else {*PEOPLE, "anyone"})
    own = {room for room, author in holding if author == user}
    lawful = (
        any(audience <= readers(room) for room, _ in holding)
        or any(readers(a) & readers(b) <= {user} for a, b in combinations(own, 2))
        or any(
            not any(readers(a) & readers(b) for a, b in combinations(three, 2))
            for three in combinations({room for room, _ in holding}, 3)
        )
    )
    records = [Person(person=guest, guest=True) for guest in guests]
    records += [Channel(channel=room, public=room in public, members=members[room]) for room in ROOMS]
    records += [said(author, "it", channel=room) for room, author in holding]
    assert lawful or not allows(records, user, channel, to)
