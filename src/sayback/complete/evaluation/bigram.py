"""The bigram model of Billah et al. They name no smoothing, so it is interpolated Kneser-Ney."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from sayback.arrays import Floats, Ints

EDGE = 0
_DISCOUNT = 0.75


def pairs_in(messages: Iterable[Sequence[int]], size: int) -> Ints:
    """Each pair of neighbours as one number. Words are numbered from 1, and below `size`."""
    found = [first * size + second for words in messages for first, second in pairwise([EDGE, *words, EDGE])]
    return np.array(found, np.int64)


class Bigram:
    def __init__(self, pairs: Ints, size: int) -> None:
        self._size = size
        self._pairs, self._counts = np.unique(pairs, return_counts=True)
        firsts, seconds = np.divmod(self._pairs, size)
        self._totals, self._kinds = (
            np.bincount(firsts, self._counts, size),
            np.bincount(firsts, minlength=size),
        )
        follows = np.bincount(seconds, minlength=size)
        freed = _DISCOUNT * np.count_nonzero(follows)
        self._single = (np.maximum(follows - _DISCOUNT, 0) + freed / size) / len(self._pairs)

    def chances(self, pairs: Ints) -> Floats:
        firsts, seconds = np.divmod(pairs, self._size)
        at = np.minimum(self._pairs.searchsorted(pairs), len(self._pairs) - 1)
        kept = (self._counts[at] - _DISCOUNT) * (self._pairs[at] == pairs)
        totals, single = self._totals[firsts], self._single[seconds]
        seen = (kept + _DISCOUNT * self._kinds[firsts] * single) / np.maximum(totals, 1)
        chances: Floats = np.where(totals > 0, seen, single)
        return chances

    def perplexity(self, pairs: Ints) -> float:
        return float(np.exp(-np.log(self.chances(pairs)).mean()))
