import numpy as np
import pytest

from sayback.arrays import unit
from sayback.errors import SaybackError
from sayback.soc2seq.graph import Graph
from sayback.soc2seq.node2vec.walks import node2vec, walks

WEIGHTS = np.array(
    [[0, 1, 3, 0, 0], [2, 0, 1, 1, 0], [1, 1, 0, 4, 2], [0, 0, 1, 0, 5], [1, 2, 0, 1, 0]], dtype=float
)


def graph_of(matrix):
    return Graph.of(len(matrix), *np.nonzero(matrix), matrix[np.nonzero(matrix)])


def assert_drawn_from(nodes, weights):
    chances = weights / weights.sum()
    spread = np.sqrt(len(nodes) * chances * (1 - chances))
    assert (abs(np.bincount(nodes, minlength=len(weights)) - len(nodes) * chances) <= 4 * spread + 1).all()


# The last two reject nearly every proposal, and so test the exact fallback.
@pytest.mark.parametrize(("p", "q"), [(1, 1), (0.25, 4), (4, 0.25), (0.02, 2), (50, 100)])
def test_steps_follow_the_papers_transition_probabilities(p, q):
    found = walks(graph_of(WEIGHTS), per_node=1500, length=20, p=p, q=q)
    for start in range(len(WEIGHTS)):
        assert_drawn_from(found[found[:, 0] == start, 1], WEIGHTS[start])
    for last, here in zip(*np.nonzero(WEIGHTS), strict=True):
        bias = np.where(WEIGHTS[last] > 0, 1, 1 / q)
        bias[last] = 1 / p
        following = found[:, 2:][(found[:, :-2] == last) & (found[:, 1:-1] == here)]
        assert_drawn_from(following, WEIGHTS[here] * bias)


def test_only_a_dead_end_is_left_backwards_and_a_lone_node_starts_no_walk():
    found = walks(Graph.of(5, [0, 1, 3], [1, 2, 2], [1, 1, 1]), per_node=20, length=6)
    steps = set(zip(found[:, :-1].flat, found[:, 1:].flat, strict=True))
    assert steps == {(0, 1), (1, 2), (3, 2), (2, 1), (2, 3)}
    assert np.bincount(found[:, 0]).tolist() == [20] * 4


def test_a_hub_needs_no_table_for_its_pairs_of_edges():
    leaves = np.arange(1, 100_001)
    star = Graph.of(len(leaves) + 1, np.zeros_like(leaves), leaves, np.ones_like(leaves))
    found = walks(star, per_node=1, length=4, p=0.5, q=2)
    assert ((found == 0).sum(axis=1) == 2).all()


def test_planted_communities_are_found_and_a_seed_fixes_the_result():
    community = np.arange(120) // 30
    together = community[:, None] == community
    graph = graph_of((np.random.default_rng(0).random((120, 120)) < np.where(together, 0.25, 0.01)) * 1.0)
    first, again, other = (node2vec(graph, dimensions=16, length=30, seed=seed) for seed in (1, 1, 2))
    closest = (unit(first) @ unit(first).T - 2 * np.eye(120)).argmax(axis=1)
    assert (community[closest] == community).mean() > 0.95
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("size", [0, 3])
def test_a_graph_without_edges(size):
    graph = Graph.of(size, [], [], [])
    assert walks(graph, length=5).shape == (0, 5)
    assert np.array_equal(node2vec(graph, dimensions=4), np.zeros((size, 4)))


@pytest.mark.parametrize("options", [{"p": 0}, {"q": -1}, {"p": float("nan")}, {"length": 0}])
def test_impossible_settings_are_refused(options):
    with pytest.raises(SaybackError):
        walks(graph_of(WEIGHTS), **options)
