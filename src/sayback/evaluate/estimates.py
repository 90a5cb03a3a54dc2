"""Means and trigger figures, each with a bootstrap interval."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from sayback.arrays import Bools, Floats, Ints
from sayback.evaluate.report import Estimate, Latency
from sayback.metrics import auc

_RESAMPLES = 500


def bootstrap(statistic: Callable[[Ints], float], cases: int, seed: int) -> Estimate:
    """`statistic` takes the numbers of the cases drawn."""
    draw = np.random.default_rng(seed).integers
    low, high = np.percentile([statistic(draw(cases, size=cases)) for _ in range(_RESAMPLES)], [2.5, 97.5])
    return Estimate(statistic(np.arange(cases)), float(low), float(high))


def mean(values: Sequence[float], seed: int) -> Estimate:
    array = np.array(values, np.float64)
    if np.asarray(values).dtype == bool and array.min() == array.max():
        # Resampling would call none out of five a certainty. This is the exact binomial interval.
        bound = 0.025 ** (1 / len(array))
        return Estimate(1.0, bound, 1.0) if array[0] else Estimate(0.0, 0.0, 1 - bound)
    return bootstrap(lambda drawn: float(array[drawn].mean()), len(array), seed)


def difference(values: Sequence[float], seed: int, *, weights: Sequence[float] | None = None) -> Estimate:
    """The mean of paired differences. Its interval allows for one more case going each way.

    Without those two, a handful of cases that all favour one side would look conclusive.
    """
    largest = max(map(abs, values)) or 1.0
    given = np.ones(len(values)) if weights is None else np.array(weights, np.float64)
    padded, shares = np.r_[values, largest, -largest], np.r_[given, given.mean(), given.mean()]
    found = bootstrap(
        lambda drawn: float(np.average(padded[drawn], weights=shares[drawn])), len(padded), seed
    )
    value = float(np.average(values, weights=given))
    return Estimate(value, min(found.low, value), max(found.high, value))


def means(figures: Mapping[str, Sequence[float]], seed: int) -> dict[str, Estimate]:
    """A figure named "... change" holds paired differences."""
    return {
        name: (difference if name.endswith(" change") else mean)(values, seed)
        for name, values in figures.items()
        if values
    }


def latency(seconds: Sequence[float]) -> Latency | None:
    """The first request is left out: it compiles and loads what a server has ready before it listens."""
    if len(seconds) < 2:
        return None
    median, p95 = 1_000 * np.percentile(seconds[1:], [50, 95])
    return Latency(float(median), float(p95), len(seconds) - 1)


def trigger_figures(chances: Floats, truth: Bools, threshold: float, seed: int) -> dict[str, Estimate]:
    fired = chances >= threshold
    figures = means({"precision": truth[fired].tolist(), "recall": fired[truth].tolist()}, seed)
    if truth.any() and not truth.all():
        figures["auc"] = bootstrap(lambda drawn: auc(chances[drawn], truth[drawn]), len(truth), seed)
    return figures
