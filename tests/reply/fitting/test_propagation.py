import numpy as np
import pytest
from scipy import sparse

from sayback.reply.fitting.propagation import propagate


@pytest.mark.parametrize("seed", range(3))
def test_the_steps_reach_the_direct_solution(seed):
    rng = np.random.default_rng(seed)
    upper = np.triu(rng.random((30, 30)) * (rng.random((30, 30)) < 0.1), 1)
    weights, seeds = upper + upper.T, {0: 0, 5: 1, 6: 1, 20: 2}
    truth = np.zeros((30, 3))
    truth[list(seeds), list(seeds.values())] = 1
    laplacian = np.diag(weights.sum(axis=1)) - weights
    # Where the objective's gradient is zero.
    exact = np.linalg.solve(np.diag(truth.sum(axis=1) + 0.02) + 0.3 * laplacian, truth + 0.02 / 3)

    found = propagate(
        sparse.csr_array(weights), seeds, 3, prior_penalty=0.02, neighbour_penalty=0.3, steps=500
    )

    np.testing.assert_allclose(found, exact, atol=1e-4)
    np.testing.assert_allclose(found.sum(axis=1), 1, atol=1e-4)


def test_labels_spread_along_edges_and_no_further():
    chain = np.eye(5, k=1)
    chain[3, 4] = 0
    chances = propagate(sparse.csr_array(chain + chain.T), {0: 0, 3: 1}, 2)
    assert chances[:4].argmax(axis=1).tolist() == [0, 0, 1, 1]
    np.testing.assert_allclose(chances[4], 0.5, atol=1e-6)
