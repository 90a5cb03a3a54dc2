"""Smart Reply's graph: replies joined to the phrases they contain and to the replies nearest them."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations

import numpy as np
from scipy import sparse

from sayback.arrays import Ints
from sayback.reply.fitting.likeness import Likeness
from sayback.text.tokens import words

_LONGEST_FEATURE = 3
_SKIP_WINDOW = 4
_NEIGHBOURS = 5
_NEIGHBOUR_FLOOR = 0.5
_NEIGHBOUR_WEIGHT = 2.0


def features(form: str) -> set[tuple[str, ...]]:
    """N-grams, and skip-grams that leave out a word or two."""
    said = words(form)
    return {
        (word, *rest)
        for at, word in enumerate(said)
        for length in range(_LONGEST_FEATURE)
        for rest in combinations(said[at + 1 : at + _SKIP_WINDOW], length)
    }


class ReplyGraph:
    """No path joins a negated reply to a plain one, or "no thanks" would be a way to say thanks."""

    def __init__(self, forms: Sequence[str], likeness: Likeness, *, neighbours: bool) -> None:
        self._features = _feature_weights(forms, likeness.negated.tolist())
        size = len(forms)
        self._near = _neighbour_weights(size, likeness) if neighbours else sparse.csr_array((size, size))

    def edges(self, replies: Ints) -> sparse.csr_array:
        """The weights among these replies, which are the first nodes, and the features they share."""
        contained = self._features[replies]
        shared = contained[:, np.flatnonzero((contained > 0).sum(axis=0) > 1)]
        return sparse.block_array([[self._near[replies][:, replies], shared], [shared.T, None]], format="csr")


def _feature_weights(forms: Sequence[str], negated: Sequence[bool]) -> sparse.csr_array:
    """Each reply spreads a weight of 1 over its features, favouring the rare ones."""
    found = [
        (row, (negated[row], feature)) for row, form in enumerate(forms) for feature in sorted(features(form))
    ]
    frequency = Counter(key for _, key in found)
    column = {key: at for at, key in enumerate(frequency)}
    rows = np.array([row for row, _ in found], int)
    columns = np.array([column[key] for _, key in found], int)
    rarity = np.log1p(len(forms) / np.array(list(frequency.values())))[columns]
    weights = rarity / np.bincount(rows, rarity)[rows]
    return sparse.csr_array((weights, (rows, columns)), shape=(len(forms), len(column)))


def _neighbour_weights(size: int, likeness: Likeness) -> sparse.csr_array:
    replies = np.arange(size)
    keep = min(_NEIGHBOURS + 1, size)
    weights = sparse.lil_array((size, size))
    for rows in np.array_split(replies, size // 500 + 1):
        cosines = likeness.between(rows, replies)
        nearest = np.argpartition(-cosines, keep - 1, axis=1)[:, :keep]
        excess = np.maximum(np.take_along_axis(cosines, nearest, axis=1) - _NEIGHBOUR_FLOOR, 0)
        weights[rows[:, None], nearest] = _NEIGHBOUR_WEIGHT * (excess / (1 - _NEIGHBOUR_FLOOR)) ** 2
    weights.setdiag(0)
    directed = weights.tocsr()
    return directed.maximum(directed.T)
