"""Fits a few weights by L-BFGS."""

from collections.abc import Callable, Mapping

import numpy as np
from scipy.optimize import minimize

from sayback.arrays import Floats

# From weights to a value and its slope.
Loss = Callable[[Floats], tuple[float, Floats]]


def minimise_near(loss: Loss, start: Floats, pull: float) -> Floats:
    """`pull` holds the weights near `start` where evidence is thin."""

    def pulled(flat: Floats) -> tuple[float, Floats]:
        weights = flat.reshape(start.shape)
        value, slope = loss(weights)
        moved = weights - start
        return value + pull / 2 * float(np.square(moved).sum()), (slope + pull * moved).ravel()

    best: Floats = minimize(pulled, start.ravel(), jac=True, method="L-BFGS-B").x
    return best.reshape(start.shape)


def minimise(loss: Loss, start: Mapping[str, float], pull: float) -> dict[str, float]:
    """The same for weights that have names."""
    best = minimise_near(loss, np.array(list(start.values())), pull)
    return dict(zip(start, best.round(4).tolist(), strict=True))
