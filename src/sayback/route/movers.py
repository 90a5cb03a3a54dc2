"""Word Mover's Distance (Kusner et al. 2015), exactly, and the nearest of many fingerprints."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from sayback.arrays import Floats, Ints

# Single precision cannot tell a squared distance below this from none.
_SAME = 1e-5
_ROUNDING = 1e-5


@dataclass(frozen=True, slots=True)
class Bag:
    """Unit word vectors, each with its share of the text."""

    vectors: Floats
    shares: Floats


@dataclass(frozen=True, slots=True)
class Move:
    """The cheapest way to move a text onto a fingerprint."""

    distance: float
    # The dual solution: what it costs to take a unit of mass from each of the text's words.
    prices: Floats


def move(text: Bag, fingerprint: Bag) -> Move:
    return _solve(text.shares, fingerprint.shares, _costs(text.vectors, fingerprint.vectors))


class FingerprintSet:
    """Many fingerprints over one table of word vectors, laid out for searching."""

    def __init__(self, vectors: Floats, rows: Sequence[Ints], shares: Sequence[Floats]) -> None:
        """Each fingerprint is some `rows` of `vectors`, at least one, and their `shares`."""
        used, rows_in_used = np.unique(np.concatenate(rows), return_inverse=True)
        self._vectors = vectors[used]
        self._rows, self._shares = rows_in_used, np.concatenate(shares)
        self._starts = np.cumsum([0, *map(len, rows)])

    def distance(self, text: Bag, at: int) -> float:
        span = slice(*self._starts[at : at + 2])
        return move(text, Bag(self._vectors[self._rows[span]], self._shares[span])).distance

    def nearest(self, text: Bag, count: int = 1) -> list[tuple[int, float]]:
        """The same as solving for every fingerprint, but only a few are solved.

        Any prices for the text's words give a lower bound on every distance at once, by weak duality. Zero
        prices give Kusner's relaxed distance. The optimal prices for one fingerprint suit the others far
        better, so each solution tightens all of the bounds.
        """
        costs = _costs(text.vectors, self._vectors)
        bounds = self._bounds(text, costs, np.zeros(len(costs)))
        found: list[tuple[float, int]] = []
        while len(found) < len(bounds):
            at = int(bounds.argmin())
            if len(found) >= count and bounds[at] - _ROUNDING > sorted(found)[count - 1][0]:
                break
            span = slice(*self._starts[at : at + 2])
            solved = _solve(text.shares, self._shares[span], costs[:, self._rows[span]])
            found.append((solved.distance, at))
            bounds = np.maximum(bounds, self._bounds(text, costs, solved.prices))
            bounds[at] = np.inf
        return [(at, distance) for distance, at in sorted(found)[:count]]

    def _bounds(self, text: Bag, costs: Floats, prices: Floats) -> Floats:
        prices = (prices - prices.mean()).astype(np.float32)
        cheapest = (costs - prices[:, None]).min(axis=0)
        delivered: Floats = np.add.reduceat(self._shares * cheapest[self._rows], self._starts[:-1])
        return delivered + float(text.shares @ prices)


def _costs(senders: Floats, receivers: Floats) -> Floats:
    squared = 2 - 2 * (senders @ receivers.T)
    squared[squared < _SAME] = 0
    costs: Floats = np.sqrt(squared, out=squared)
    return costs


def _solve(senders: Floats, receivers: Floats, costs: Floats) -> Move:
    costs = np.ascontiguousarray(costs, np.float64)
    _, log = solver()(senders, receivers, costs, log=True, center_dual=False, check_marginals=False)
    return Move(float(log["cost"]), log["u"])


@cache
def solver() -> Callable[..., Any]:
    """POT's network simplex. POT is slow to import, and would import every array library that it finds."""
    for backend in ("PYTORCH", "JAX", "CUPY", "TENSORFLOW"):
        os.environ.setdefault(f"POT_BACKEND_DISABLE_{backend}", "1")
    import ot

    return ot.emd  # type: ignore[no-any-return]
