"""The five directed graphs of Soc2Seq, one for each kind of interaction."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self, get_args

import numpy as np
from numpy.typing import ArrayLike

from sayback.arrays import Floats, Ints
from sayback.community.interactions import BINARY, Blend, identity, is_recognisable
from sayback.events import Interaction, InteractionKind

KINDS: tuple[InteractionKind, ...] = get_args(InteractionKind)

# The two halves of the vector that the reply model reads.
COMMENT_HALF: Blend = {"comment": 1.0}
LIKE_HALF: Blend = {"like": 1.0}
# Finding people. The weaker kinds are there because exports hold nothing else.
DISCOVERY: Blend = {"chat_request": 8.0, "profile_view": 3.0, "comment": 1.0, "like": 0.5, "view": 0.05}


@dataclass(frozen=True, slots=True, eq=False)
class Graph:
    """A weighted directed graph: node n's edges are `offsets[n]:offsets[n + 1]`, sorted by target."""

    offsets: Ints
    targets: Ints
    weights: Floats

    @classmethod
    def of(cls, size: int, sources: ArrayLike, targets: ArrayLike, weights: ArrayLike) -> Self:
        """A graph of `size` nodes from a list of edges. The weights of repeated edges add up."""
        pairs = np.asarray(sources, dtype=np.int64) * size + np.asarray(targets, dtype=np.int64)
        pairs, edge = np.unique(pairs, return_inverse=True)
        totals = np.bincount(edge, np.asarray(weights, dtype=np.float64)).astype(np.float64)
        pairs, totals = pairs[totals > 0], totals[totals > 0]
        offsets = np.searchsorted(pairs, np.arange(size + 1) * size)
        return cls(offsets, (pairs % size).astype(np.int32), totals)

    @property
    def size(self) -> int:
        return len(self.offsets) - 1

    @property
    def degrees(self) -> Ints:
        return np.diff(self.offsets)

    @property
    def sources(self) -> Ints:
        return np.repeat(np.arange(self.size), self.degrees)

    def neighbours(self, node: int) -> Ints:
        return self.targets[self.offsets[node] : self.offsets[node + 1]]

    def with_reverse(self, share: float | Floats = 1.0) -> "Graph":
        """Add each edge's reverse at a share of its weight: one share for all, or one for each edge."""
        sources = self.sources
        return Graph.of(
            self.size,
            np.concatenate([sources, self.targets]),
            np.concatenate([self.targets, sources]),
            np.concatenate([self.weights, self.weights * share]),
        )


@dataclass(frozen=True, slots=True, eq=False)
class Graphs:
    """One graph for each kind of interaction. Node n is `people[n]` in all of them."""

    people: list[str]
    by_kind: dict[InteractionKind, Graph]

    @classmethod
    def of(cls, interactions: Iterable[Interaction]) -> Self:
        distinct = {
            identity(i) if is_recognisable(i) else position: i
            for position, i in enumerate(interactions)
            if i.user != i.target
        }
        people = sorted({person for i in distinct.values() for person in (i.user, i.target)})
        rows = {person: row for row, person in enumerate(people)}
        by_kind = {}
        for kind in KINDS:
            edges = [(rows[i.user], rows[i.target], i.count) for i in distinct.values() if i.kind == kind]
            graph = Graph.of(len(people), *np.array(edges, dtype=np.int64).reshape(-1, 3).T)
            if kind in BINARY:
                graph.weights[:] = 1.0
            by_kind[kind] = graph
        return cls(people, by_kind)

    def blend(self, weights: Blend) -> Graph:
        """The weighted sum of the graphs. A kind that is left out counts for nothing."""
        graphs = self.by_kind
        return Graph.of(
            len(self.people),
            np.concatenate([graphs[kind].sources for kind in KINDS]),
            np.concatenate([graphs[kind].targets for kind in KINDS]),
            np.concatenate([graphs[kind].weights * weights.get(kind, 0.0) for kind in KINDS]),
        )
