"""The history's words in order, so that those with one beginning are a slice."""

from bisect import bisect_left

import numpy as np
from numpy.typing import NDArray

from benchmarks.contenders.typist import folded


def starting_with(words: list[str], typed: str) -> slice:
    return slice(bisect_left(words, folded(typed)), bisect_left(words, folded(typed) + "\U0010ffff"))


def best_three(scores: NDArray[np.float64]) -> NDArray[np.intp]:
    best = np.argpartition(-scores, 3)[:3] if len(scores) > 3 else np.arange(len(scores))
    return best[np.argsort(-scores[best])]
