"""A 5-gram model of replies, as a reference for perplexities. It never sees the post."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

_START = -1
_DEFAULT_DISCOUNT = 0.75

Gram = tuple[int, ...]


class KneserNey:
    """Interpolated Kneser-Ney over word ids below `words`, with one discount for each order."""

    def __init__(self, sequences: Iterable[Sequence[int]], words: int, *, order: int = 5) -> None:
        self._words, self._order = words, order
        counts = Counter(gram for sequence in sequences for gram in self._grams(sequence))
        # Below the top order, a gram counts once for each word that precedes it. Nothing precedes a start.
        for length in range(order, 1, -1):
            counts.update([gram[1:] for gram in counts if len(gram) == length])
        self._counts = counts
        self._totals: dict[Gram, int] = defaultdict(int)
        self._kinds = Counter(gram[:-1] for gram in counts)
        for gram, count in counts.items():
            self._totals[gram[:-1]] += count
        rare = Counter((len(gram), count) for gram, count in counts.items() if count <= 2)
        self._discounts = {
            n: rare[n, 1] / (rare[n, 1] + 2 * rare[n, 2]) if rare[n, 1] and rare[n, 2] else _DEFAULT_DISCOUNT
            for n in range(1, order + 1)
        }

    def log_probs(self, sequence: Sequence[int]) -> list[float]:
        """Of each word, given those before it."""
        return [math.log(self._probability(gram)) for gram in self._grams(sequence)]

    def _probability(self, gram: Gram) -> float:
        if not gram:
            return 1 / self._words
        shorter = self._probability(gram[1:])
        if not (total := self._totals.get(gram[:-1])):
            return shorter
        discount = self._discounts[len(gram)]
        return (max(self._counts[gram] - discount, 0) + discount * self._kinds[gram[:-1]] * shorter) / total

    def _grams(self, sequence: Sequence[int]) -> Iterator[Gram]:
        started = (_START, *sequence)
        return (started[max(end - self._order, 0) : end] for end in range(2, len(started) + 1))
