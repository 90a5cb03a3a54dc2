"""Fits a few named weights."""

from collections.abc import Callable, Mapping

import numpy as np
from scipy.optimize import minimize

from sayback.arrays import Floats


def minimise(
    loss: Callable[[Floats], tuple[float, Floats]], start: Mapping[str, float], pull: float
) -> dict[str, float]:
    """`loss` gives a value and its slope. `pull` holds the weights near `start` where evidence is thin."""
    origin = np.array(list(start.values()))

    def pulled(weights: Floats) -> tuple[float, Floats]:
        value, slope = loss(weights)
        return value + pull / 2 * float(np.square(weights - origin).sum()), slope + pull * (weights - origin)

    best = minimize(pulled, origin, jac=True, method="L-BFGS-B").x
    return dict(zip(start, best.round(4).tolist(), strict=True))
