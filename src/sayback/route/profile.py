"""What a channel talks about, counted from its window at several lengths of memory."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from sayback.arrays import Floats, Ints
from sayback.route.lexicon import WordVectors
from sayback.route.movers import Bag
from sayback.route.space import Space
from sayback.route.window import Window

# In a channel's own messages, so that a quiet channel forgets slowly. The first never forgets.
HALF_LIVES = np.array([np.inf, 500, 100])
# How many messages a confirmed one, or the channel's name and topic, count for.
_EMPHASIS = 3
_LAST_TERM = 2**32 - 1


@dataclass(eq=False)
class ChannelProfile:
    """Arrays with a column or row for each half-life."""

    window: Window
    # Sorted, and closed by the highest possible term so that a search always lands on a row.
    terms: Ints
    term_counts: Floats
    # The sums of those counts, for words and for stems.
    totals: Floats
    # Whitened sentence vectors: their sum, and how many there are.
    vector_sums: Floats
    vector_counts: Floats
    # The channel's description is a message too, which is never forgotten.
    description: Window
    _fingerprints: dict[int, tuple[Ints, Ints, Floats]] = field(default_factory=dict)

    @classmethod
    def of(cls, window: Window, description: Window, space: Space) -> Self:
        ages = np.r_[np.arange(len(window))[::-1], np.zeros(len(description))]
        emphasis = np.where(np.r_[window.confirmed, description.confirmed], _EMPHASIS, 1)
        weights = (emphasis * 0.5 ** (ages / HALF_LIVES[:, None])).astype(np.float32)
        terms, counts = _count(
            np.r_[window.terms, description.terms],
            np.r_[window.term_counts, description.term_counts],
            weights,
        )
        is_stem = (terms & 1).astype(np.float32)
        has_vector = weights[:, np.r_[window.vector_counts, description.vector_counts] > 0]
        own = len(window.vectors)
        sums = has_vector[:, :own] @ window.vectors + has_vector[:, own:] @ description.vectors
        totals = np.array([(1 - is_stem) @ counts, is_stem @ counts])
        return cls(window, terms, counts, totals, sums @ space.whitening, has_vector.sum(axis=1), description)

    @property
    def has_words(self) -> bool:
        return bool(len(self.window.words) or len(self.description.words))

    def top_words(self, size: int) -> tuple[Ints, Floats]:
        """The commonest words' numbers, commonest first, and their counts."""
        said = np.r_[self.window.words, np.repeat(self.description.words, _EMPHASIS)]
        numbers, counts = np.unique(said, return_counts=True)
        top = np.argsort(-counts, kind="stable")[:size]
        return numbers[top], counts[top].astype(np.float64)

    def fingerprint(self, lexicon: WordVectors, size: int) -> tuple[Ints, Ints, Floats]:
        """Those of the top words that have vectors: their numbers, their rows and their shares."""
        if size not in self._fingerprints:
            numbers, counts = self.top_words(size)
            rows = lexicon.rows(numbers)
            kept = rows >= 0
            self._fingerprints[size] = numbers[kept], rows[kept], counts[kept] / counts[kept].sum()
        return self._fingerprints[size]

    def bag(self, lexicon: WordVectors, size: int) -> Bag | None:
        _, rows, shares = self.fingerprint(lexicon, size)
        return Bag(lexicon.vectors[rows], shares) if len(rows) else None


def _count(terms: Ints, lengths: Ints, weights: Floats) -> tuple[Ints, Floats]:
    # Sorting each term packed with its message's number is several times quicker than an argsort.
    owners = np.repeat(np.arange(len(lengths), dtype=np.uint64), lengths)
    packed = np.sort(terms.astype(np.uint64) << np.uint64(32) | owners)
    in_order, owners_in_order = (packed >> np.uint64(32)).astype(np.uint32), packed.astype(np.uint32)
    starts = np.flatnonzero(np.r_[True, in_order[1:] != in_order[:-1]][: len(packed)])
    counts = np.zeros((len(starts) + 1, len(weights)), np.float32)
    if len(starts):
        counts[:-1] = np.add.reduceat(weights.take(owners_in_order, axis=1), starts, axis=1).T
    return np.r_[in_order[starts], np.uint32(_LAST_TERM)], counts
