"""Smart Reply's label propagation (Kannan et al. 2016).

Each node i gets the distribution Ĉᵢ over labels that minimises

    sᵢ·|Ĉᵢ − Cᵢ|² + μ_pp·|Ĉᵢ − U|² + μ_np·Σⱼ wᵢⱼ·|Ĉᵢ − Ĉⱼ|²

where j runs over its neighbours, sᵢ is 1 only for a seed, Cᵢ is a seed's label and U is uniform.
"""

from collections.abc import Mapping

import numpy as np
from scipy import sparse

from sayback.arrays import Floats


def propagate(
    edges: sparse.csr_array,
    seeds: Mapping[int, int],
    labels: int,
    *,
    prior_penalty: float = 0.01,
    neighbour_penalty: float = 0.1,
    steps: int = 30,
) -> Floats:
    """A row of label chances for each node. `edges` holds w; `seeds` maps nodes to their labels."""
    nodes = np.fromiter(seeds, int)
    total = prior_penalty + neighbour_penalty * edges.sum(axis=1)
    total[nodes] += 1
    pull = (sparse.diags_array(neighbour_penalty / total) @ edges).astype(np.float32)
    anchor = np.zeros((edges.shape[0], labels), np.float32)
    anchor[nodes, np.fromiter(seeds.values(), int)] = 1
    anchor += prior_penalty / labels
    anchor /= total[:, None]

    chances = np.full_like(anchor, 1 / labels)
    for _ in range(steps):  # Jacobi's method: each node moves to its own minimum, given its neighbours.
        chances = pull @ chances
        chances += anchor
    return chances
