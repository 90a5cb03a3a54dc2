from itertools import permutations

import numpy as np

from sayback.community.neighbours import Neighbours
from sayback.events import Interaction
from sayback.soc2seq.graph import Graphs
from sayback.soc2seq.node2vec.embedding import embed_people
from sayback.soc2seq.people import PeopleVectors, fold_in, nearest


def circles(kind, *groups):
    return [Interaction(kind=kind, user=a, target=b) for group in groups for a, b in permutations(group, 2)]


def closest(vectors, vector, half, count):
    return {vectors.people[row] for row in np.argsort(-vectors.table[:, half] @ vector[half])[:count]}


def test_each_half_follows_its_own_graph_and_newcomers_join_their_friends():
    interactions = circles("comment", "abc", "def") + circles("like", "ad", "be")
    vectors = embed_people(Graphs.of(interactions), dimensions=8)
    comment, like = slice(0, 8), slice(8, 16)
    assert closest(vectors, vectors.table[0], comment, 3) == set("abc")
    assert closest(vectors, vectors.table[0], like, 2) == set("ad")
    lengths = np.linalg.norm(vectors.table.reshape(6, 2, 8), axis=2)
    assert np.allclose(lengths.T, [[1] * 6, [1, 1, 0, 1, 1, 0]])
    newcomer = fold_in({"f": 1.0}, vectors.rows, vectors.table)
    assert closest(vectors, newcomer, comment, 3) == set("def")


def test_a_history_without_likes_has_an_empty_like_half():
    table = embed_people(Graphs.of(circles("comment", "ab"))).table
    assert np.allclose(np.linalg.norm(table.reshape(2, 2, 32), axis=2), [[1, 0], [1, 0]])


def test_a_history_without_interactions(tmp_path):
    embed_people(Graphs.of([])).save(tmp_path)
    vectors = PeopleVectors.load(tmp_path)
    assert vectors.table.shape == (0, 64)
    assert nearest("a", vectors, Neighbours(), among=bool) == []


def test_private_interactions_leave_no_trace_in_discovery():
    public = circles("profile_view", "abc", "def")
    private = circles("chat_request", "adz") + circles("comment", "be")
    without, with_ = (
        embed_people(Graphs.of(i), public=Graphs.of(public)) for i in (public, public + private)
    )
    assert with_.public_people == without.public_people
    assert np.array_equal(with_.discovery, without.discovery)
    assert {other for other, _ in nearest("a", with_, Neighbours(), among=bool)} == set("bc")
    assert embed_people(Graphs.of(private)).public_people == []
