"""The index against brute force, and the privacy rule against a history without the hidden text."""

import random
from collections import Counter
from itertools import product

import numpy as np
import pytest
from chats import said
from hypothesis import given, settings
from hypothesis import strategies as st
from typists import ask, often, taught, teach_more, texts, to

from sayback import Channel, Person
from sayback.community.access import AccessFilter
from sayback.community.privacy import Privacy, Witness
from sayback.complete.answer import CompletionRequest
from sayback.complete.corpus import Corpus
from sayback.complete.draft import Draft
from sayback.complete.state import CompletionState
from sayback.complete.view import DISCOUNT
from sayback.events import Removal
from sayback.index import postings
from sayback.index.numbering import Numbering


def babble(count):
    draw = random.Random(0)
    return [
        said(draw.choice("xyz"), " ".join(draw.choices("abc", k=draw.randint(1, 6)))) for _ in range(count)
    ]


@pytest.mark.parametrize("most_live", [50, 10_000])
def test_counts_are_those_of_brute_force(monkeypatch, tmp_path, most_live):
    monkeypatch.setattr(postings, "_MOST_IN_TAIL", most_live)
    messages = babble(100)
    state = taught(messages[:70]).state
    state.flush()
    state.corpus.save(tmp_path)
    loaded = Corpus.load(tmp_path)
    for corpus in state.corpus, loaded:
        for message in messages[70:]:
            corpus.add(message, message.text.split(), "#general", Witness("general", None, None, True))
        corpus.flush()
    state = CompletionState(state.community, state.corpus)
    vocabulary = state.corpus.vocabulary
    for context in ["{edge}"], ["a"], ["{edge}", "b"], ["c", "a"], ["a", "b", "c"], ["{edge}", "a", "a"]:
        expected = {"x": Counter(), None: Counter()}
        for message in messages:
            words = ["{edge}", *message.text.split(), "{edge}"]
            for at in range(len(context), len(words)):
                if words[at - len(context) : at] == context:
                    for who in {message.author, None} & expected.keys():
                        expected[who][words[at]] += 1
        ids = [vocabulary.ids[word] for word in context]
        counts = state.view(CompletionRequest(user="x", channel="general")).following(ids)[-1]
        for who, scope in ("x", 2), (None, -1):
            found = zip(counts.words, counts.weights[scope], strict=True)
            assert {vocabulary.words[w]: round(n + DISCOUNT) for w, n in found if n} == expected[who]
        assert np.array_equal(loaded.after(ids[-2:], 999), state.corpus.after(ids[-2:], 999))


def test_removing_and_compacting_answer_as_if_the_messages_had_never_been_written():
    messages = [*babble(60), *often("x", "a zorblatt c", channel="dm", to=["y"])]
    completer, never = taught(messages), taught(messages[::2])
    ask(completer, "")
    completer.remove(Removal(tuple(each.key for each in messages[1::2])))
    for compact in False, True:
        if compact:
            completer.state.compact()
        for text, channel in product(["", "a ", "b c ", "a z"], ["general", "dm"]):
            assert ask(completer, text, "x", channel) == ask(never, text, "x", channel)


def test_a_full_vocabulary_loses_its_rarest_old_words(monkeypatch):
    monkeypatch.setattr("sayback.complete.corpus._MOST_WORDS", len(taught([]).state.corpus.vocabulary) + 2)
    monkeypatch.setattr("sayback.complete.corpus._NEWEST_PLACES", 3)
    completer = taught([said("ana", "fendrick"), *often("ana", "zorblatt"), said("ana", "mulvane")])
    completer.state.compact()
    assert [word in texts(ask(completer, word[:5])) for word in ("fendrick", "zorblatt", "mulvane")] == [
        False,
        True,
        True,
    ]


def test_chances_sum_to_one():
    completer = taught(babble(50))
    draft = Draft(CompletionRequest(user="x", channel="general"), completer.state, completer.tuning)
    for text in "", "a b ", "unheard of ":
        assert draft.counted(draft.head(text).words).sum() == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("user", ["crew", "chief"])
def test_hidden_text_does_not_shape_the_answer_at_all(user):
    public = often("crew", "the lighthouse check failed") + often("chief", "our buyer is late")
    hidden = often("chief", "our buyer is named Lighthouse zorblatt", 30, channel="board", to=["chair"])
    with_it, without = taught(public + hidden), taught(public)
    for text in "", "our buyer is ", "our buyer is named ", "our buyer is named l", "zorb", "zrobl":
        assert ask(with_it, text, user) == ask(without, text, user)
    assert texts(ask(with_it, "our buyer is named ", "chair", "board"))[0] == "Lighthouse"


def knows(completer, **where):
    return "zorblatt" in texts(ask(completer, "zorb", **where))


def told(text, *people):
    return [message for person in people for message in to("ana", person, text, 3)]


def test_a_word_written_to_three_audiences_follows_its_author_alone():
    assert not knows(taught(told("so zorblatt", "ben", "cy")))
    three = taught(told("so zorblatt", "ben", "cy", "dee"))
    assert knows(three, channel=None, to=["eve"])
    assert not knows(three, user="eve")


@pytest.mark.parametrize(
    ("text", "is_stock"),
    [("meet me under the clock", True), ("meet me under the Clock", False), ("meet me at 14 clock", False)],
)
def test_two_audiences_are_enough_for_common_words_with_no_name_or_number(text, is_stock):
    offered = texts(ask(taught(told(text, "ben", "cy")), text.rpartition(" ")[0] + " "))
    assert (offered[0].lower() == "clock") == is_stock


def test_a_teams_stock_word_is_shared_until_its_audiences_become_related():
    completer = taught(to("a", "b", "zorblatt", 1) + to("c", "d", "zorblatt", 1))
    privacy = completer.resources.community.privacy
    privacy.team = frozenset(["ana", "a", "c", "e"])
    assert not knows(completer)
    teach_more(completer, to("e", "f", "zorblatt", 1))
    assert knows(completer) and not knows(completer, user="eve")
    privacy.see(Channel(channel="e+f", members=("e", "f", "b")))
    assert not knows(completer)


def test_a_newcomer_on_screen_counts_as_listening():
    completer = taught(to("ana", "cy", "so zorblatt"))
    assert knows(completer, channel="ana+cy")
    assert not knows(completer, channel="ana+cy", screen=["hello, I am ben"])


def test_a_guest_is_offered_only_the_channels_that_they_joined():
    completer = taught([said("ana", "zorblatt"), said("gil", "flombled", channel="lobby", public=True)])
    completer.resources.community.see(Person(person="gil", guest=True))
    assert not knows(completer, user="gil", channel="lobby")
    assert not knows(completer, user="ana", channel="lobby")
    assert texts(ask(completer, "flomb", "gil", "lobby"))[0] == "flombled"
    assert knows(completer)


@pytest.mark.parametrize(
    "text",
    [
        "the password is zorblatt",
        "> zorblatt was quoted\nagreed",
        "run `zorblatt` now",
        "```\nzorblatt\n```",
        "see https://zorblatt.example/a",
        "write to zorblatt@example.org",
    ],
)
def test_secrets_code_and_quotations_are_neither_learned_nor_read_off_the_screen(text):
    completer = taught(often("ana", text))
    assert "zorblatt" not in completer.state.corpus.vocabulary.ids
    assert not knows(completer, screen=[text])


def test_nor_is_the_answer_to_a_request_for_a_password_or_a_bots_message():
    asked = "what's the wifi password?"
    completer = taught([said("bot", "zorblatt", learn=False), said("ben", asked), said("ana", "zorblatt")])
    assert not knows(completer, screen=[asked, "zorblatt"])


people = st.sampled_from("abcdefg")
groups = st.lists(people, min_size=1, max_size=2, unique=True).map(tuple)
rooms = st.sampled_from(["r0", "r1", "r2", "r3", "general"])
messages = st.builds(said, people, st.just("it"), channel=rooms, to=groups, audience=st.none() | groups)
channels = st.builds(Channel, channel=rooms, public=st.none() | st.booleans(), members=st.none() | groups)
guests = st.builds(Person, person=people, guest=st.just(True))


@settings(max_examples=200)
@given(
    st.lists(messages, min_size=1, max_size=5),
    st.lists(channels | guests, max_size=2),
    st.none() | people,
    st.none() | rooms,
    st.just(()) | groups,
    st.just(()) | groups,
    st.booleans(),
    st.booleans(),
)
def test_the_access_filter_never_releases_what_the_rule_withholds(
    found, later, user, channel, others, team, crowded, common
):
    privacy, reader_sets, witnesses = Privacy(team), Numbering(), []
    access = AccessFilter(privacy, reader_sets.values)
    if crowded:  # Make people share bits.
        access._bits = {person: 1 << at % 3 for at, person in enumerate("abcdefg") if person not in team}
    privacy.see_erased({"r0": others})
    for record in [*found, *later]:
        privacy.see(record)
        if record in found:
            witnesses.append(privacy.witness(record))
            reader_sets.add(witnesses[-1]._replace(author=None))
        access.update()
    occasion = privacy.occasion(user, channel, others)
    numbers = np.array([reader_sets.find(each._replace(author=None)) for each in witnesses])
    sight, ours = (
        access.visibility(occasion),
        numbers[[each.author in privacy.writers(user) for each in found]],
    )
    is_stock = sight.is_stock(np.zeros_like(ours), ours, np.full(len(ours), common), 1)
    assert is_stock.any() <= privacy.may_offer(witnesses, occasion, is_common=common)
    alone = [privacy.may_offer([each], occasion, is_common=common) for each in witnesses]
    assert sight.readable[numbers].tolist() == alone
