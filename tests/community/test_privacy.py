from itertools import combinations

import pytest
from chats import said
from hypothesis import given, settings
from hypothesis import strategies as st

from sayback import Channel, Person
from sayback.community.privacy import Privacy

PEOPLE = list("abcdefg")
ROOMS = ["r0", "r1", "r2", "r3"]
people = st.sampled_from(PEOPLE)
groups = st.lists(people, min_size=1, max_size=3, unique=True)


def allows(records, user, channel=None, to=(), *, team=(), is_common=False):
    privacy = Privacy()
    for record in records:
        privacy.see(record)
    privacy = Privacy.from_json(privacy.to_json())
    privacy.team = frozenset(team)
    witnesses = [privacy.witness(each) for each in records if getattr(each, "text", "") == "it"]
    return privacy.may_offer(witnesses, privacy.occasion(user, channel, to), is_common=is_common)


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


def test_a_stock_phrase_needs_three_audiences_or_two_if_its_words_are_common():
    history = [dm("ana", "ben"), dm("ana", "cy"), dm("ana", "dee")]
    assert allows(history, "ana")
    assert not allows(history, "ben", is_common=True)
    assert not allows(history[:2], "ana")
    assert allows(history[:2], "ana", is_common=True)


def test_private_text_is_never_shown_to_an_outsider_however_many_wrote_it():
    assert not allows([dm(f"a{n}", f"b{n}") for n in range(9)], "z", is_common=True)


def test_a_team_shares_its_stock_phrases_and_nobody_elses():
    history, team = [dm("ana", "x"), dm("ben", "y"), dm("ben", "z")], ["ana", "ben", "new"]
    assert allows(history, "new", to=["w"], team=team)
    assert not allows(history, "x", to=["ana", "w"], team=team)
    assert not allows([dm("x", "ana"), dm("y", "ben"), dm("z", "ben")], "ana", to=["w"], team=team)


def test_a_team_reads_every_conversation_but_its_customers_do_not():
    history, team = [dm("x", "ana")], ["ana", "ben"]
    assert allows(history, "ben", to=["x"], team=team)
    assert allows(history, "ben", to=["ana"], team=team)
    assert not allows(history, "ben", to=["y"], team=team)


def test_internal_notes_are_written_to_no_audience():
    tickets = [dm(customer, "ana", "help") for customer in "xyz"]
    notes = [said("ana", "it", channel=each.channel, audience=["ana", "ben"]) for each in tickets]
    assert not allows([*tickets, *notes], "ana", to=["w"], team=["ana", "ben"], is_common=True)


@pytest.mark.parametrize("order", [1, -1])
def test_someone_only_written_to_reads_from_that_message_on(order):
    def history(minute):
        invitation = said("ana", "hello", 5, channel="hr", to=["eve"])
        return [said("ana", "it", minute, channel="hr"), invitation][::order]

    assert not allows(history(1), "eve", to=["ana"])
    assert not allows(history(None), "eve", "hr")
    assert not allows(history(1), "ana", "hr")
    assert allows(history(9), "eve", to=["ana"])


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
    privacy.see_erased({"trio": ["eve"]})
    assert not privacy.may_offer([privacy.witness(secret)], privacy.occasion("ana", "trio"), is_common=True)


@settings(max_examples=400)
@given(
    members=st.fixed_dictionaries(dict.fromkeys(ROOMS, groups)),
    public=st.sets(st.sampled_from(ROOMS), max_size=1),
    guests=st.sets(people, max_size=2),
    written=st.lists(st.tuples(st.sampled_from(ROOMS), st.integers(0, 2)), max_size=4),
    user=people,
    channel=st.sampled_from([*ROOMS, None]),
    to=st.lists(people, max_size=1),
    team=st.sets(people, max_size=2),
    is_common=st.booleans(),
)
def test_nothing_is_offered_against_the_rule_as_written(
    members, public, guests, written, user, channel, to, team, is_common
):
    def readers(room):
        return {*members[room], *team} | ({*PEOPLE, "anyone"} - guests if room in public else set())

    holding = [(room, members[room][at % len(members[room])]) for room, at in written]
    audience = {user, *to} | (readers(channel) if channel else set() if to else {*PEOPLE, "anyone"})
    writers = team if user in team else {user}
    own = {room for room, author in holding if author in writers and readers(room) - writers - team}
    lawful = any(audience <= readers(room) for room, _ in holding) or any(
        all(readers(a) & readers(b) <= {user, *team} for a, b in combinations(some, 2))
        for some in combinations(own, 2 if is_common else 3)
    )
    records = [Person(person=guest, guest=True) for guest in guests]
    records += [Channel(channel=room, public=room in public, members=members[room]) for room in ROOMS]
    records += [said(author, "it", channel=room) for room, author in holding]
    assert lawful or not allows(records, user, channel, to, team=team, is_common=is_common)
