"""A channel's newest messages, as columns. All that routing knows of a channel is counted from these."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sayback.arrays import Bools, Floats, Ints, runs

SIZE = 3_000


@dataclass(frozen=True, slots=True, eq=False)
class Window:
    """Oldest first. A message has `term_counts` of the `terms`, `word_counts` of the `words`, and so on."""

    ids: NDArray[np.object_]
    authors: NDArray[np.object_]
    # In seconds.
    times: Ints
    # 1 or 0 if the message said whether it was public, or else -1.
    public: Ints
    # Its author has said that it belongs here.
    confirmed: Bools
    term_counts: Ints
    terms: Ints
    word_counts: Ints
    words: Ints
    # 0 or 1: the older part of a long backlog goes without.
    vector_counts: Ints
    vectors: Floats

    def __len__(self) -> int:
        return len(self.ids)

    @classmethod
    def joined(cls, windows: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(each, f.name) for each in windows]) for f in fields(cls)))

    def columns(self) -> dict[str, NDArray[Any]]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def newest(self) -> Self:
        """In order of time, as an older export may be imported after a newer one."""
        if (np.diff(self.times) < 0).any():
            return self.picked(self.times.argsort(kind="stable")[-SIZE:])
        return self if len(self) <= SIZE else self.between(len(self) - SIZE, len(self))

    def without(self, unwanted: Bools) -> Self:
        return self.picked(np.flatnonzero(~unwanted)) if unwanted.any() else self

    def picked(self, messages: Ints) -> Self:
        picks = {name: _places(getattr(self, counts), messages) for name, counts in _RAGGED.items()}
        return type(self)(**{name: each[picks.get(name, messages)] for name, each in self.columns().items()})

    def between(self, start: int, end: int) -> Self:
        return self.split([start, end])[0]

    def split(self, edges: Sequence[int]) -> list[Self]:
        """The stretches between `edges`, which share this window's memory."""
        cuts = {name: np.cumsum(np.r_[0, getattr(self, counts)])[edges] for name, counts in _RAGGED.items()}
        columns = [(column, cuts.get(name, edges)) for name, column in self.columns().items()]
        return [type(self)(*(c[cut[at] : cut[at + 1]] for c, cut in columns)) for at in range(len(edges) - 1)]


_RAGGED = {"terms": "term_counts", "words": "word_counts", "vectors": "vector_counts"}


def _places(counts: Ints, messages: Ints) -> Ints:
    """Where the items of these messages lie in a ragged column."""
    picked = counts[messages].astype(np.intp)
    return runs(np.cumsum(counts, dtype=np.intp)[messages] - picked, picked)
