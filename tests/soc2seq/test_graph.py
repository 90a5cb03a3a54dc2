from collections import Counter
from datetime import UTC, datetime

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sayback.community.interactions import interactions_of
from sayback.community.pairs import exchanges
from sayback.events import Interaction
from sayback.message import MAX_NAME, Message
from sayback.soc2seq import graph as blends
from sayback.soc2seq.graph import KINDS, Graphs

NOON = datetime(2024, 5, 1, 12, tzinfo=UTC)


def message(id_, author, **fields):
    return Message(**{"id": id_, "author": author, "channel": "room", "text": "hi", "time": NOON} | fields)


def found_in(*messages):
    return [i for exchange in exchanges(messages) for i in interactions_of(exchange)]


def edges(graph, people):
    return {
        (people[a], people[b]): weight
        for a, b, weight in zip(graph.sources, graph.targets, graph.weights, strict=True)
    }


def test_a_reply_is_a_comment_and_each_admirer_gives_one_like():
    reply = message("2", "bo", reply_to="1", reactions={"👍": ("cy", "bo"), "🎉": ("cy",)}, likes=("al",))
    found = found_in(message("1", "al"), reply)
    assert [(i.kind, i.user, i.target) for i in found] == [
        ("comment", "bo", "al"),
        ("like", "al", "bo"),
        ("like", "cy", "bo"),
    ]
    assert {(i.channel, i.time) for i in found} == {("room", NOON)}
    assert len({i.id for i in found}) == 3


def test_an_edit_keeps_the_ids_that_were_seen_before():
    first = found_in(message("1", "al"), message("2", "bo", likes=("cy",)))
    edited = found_in(message("1", "al"), message("2", "bo", text="hello", likes=("al", "cy")))
    assert set(first) < set(edited)


def test_bots_nobodies_and_deleted_messages_make_no_ties():
    for fields in ({"learn": False}, {"deleted": True}, {"author": None}):
        odd = message("2", **{"author": "bo", "reply_to": "1", "likes": ("cy",)} | fields)
        assert found_in(message("1", "al"), odd, message("3", "cy", reply_to="2")) == []


def test_the_longest_ids_still_fit():
    [like] = found_in(message("1" * MAX_NAME, "al", channel="c" * MAX_NAME, likes=("b" * MAX_NAME,)))
    assert like.target == "al"


people = st.sampled_from("abcd")
interactions = st.builds(
    Interaction, kind=st.sampled_from(KINDS), user=people, target=people, count=st.integers(1, 3)
)


@given(st.lists(interactions, max_size=30), st.dictionaries(st.sampled_from(KINDS), st.integers(0, 4)))
def test_a_blend_equals_counting_by_hand(given_interactions, weights):
    counts = Counter()
    for i in given_interactions:
        counts[i.kind, i.user, i.target] += i.count * (i.user != i.target)
    expected = Counter()
    for (kind, user, target), count in counts.items():
        is_binary = kind in ("profile_view", "chat_request")
        expected[user, target] += weights.get(kind, 0) * (min(count, 1) if is_binary else count)

    graphs = Graphs.of(given_interactions)
    blend = graphs.blend(weights)
    assert graphs.people == sorted(graphs.people)
    assert edges(blend, graphs.people) == +expected
    assert all((np.diff(blend.neighbours(node)) > 0).all() for node in range(blend.size))


def test_an_interaction_with_an_id_or_a_time_counts_once():
    seen = [Interaction(kind="like", user="a", target="b", **mark) for mark in ({"id": "1"}, {"time": NOON})]
    assert Graphs.of(seen * 2).by_kind["like"].weights.tolist() == [2]


def test_discovery_uses_every_kind_and_is_led_by_chat_requests_and_profile_views():
    assert all(blends.DISCOVERY[kind] > 0 for kind in KINDS)
    assert sorted(KINDS, key=blends.DISCOVERY.get)[-2:] == ["profile_view", "chat_request"]
