"""People as vectors: those that training learned, and newcomers placed among them as they arrive."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from sayback.arrays import Floats, load_part, save_part, unit
from sayback.community.neighbours import Neighbours
from sayback.soc2seq.graph import DISCOVERY

PART = "people"
# The part of nearness that comes from a direct tie; the rest is closeness in the public graph.
DIRECT_SHARE = 0.5


@dataclass(frozen=True, eq=False)
class PeopleVectors:
    """`table` has a row of [comment, like] for each of `people`; each half has unit length or is zero.

    `discovery` has a unit row for each of `public_people`, learned from public interactions alone.
    """

    people: list[str]
    table: Floats
    public_people: list[str] = field(default_factory=list)
    discovery: Floats = field(default_factory=lambda: np.zeros((0, 0), dtype=np.float32))

    @cached_property
    def rows(self) -> dict[str, int]:
        return {person: row for row, person in enumerate(self.people)}

    @cached_property
    def public_rows(self) -> dict[str, int]:
        return {person: row for row, person in enumerate(self.public_people)}

    def only(self, people: Collection[str]) -> "PeopleVectors":
        own, public = ([p for p in each if p in people] for each in (self.people, self.public_people))
        discovery = self.discovery[[self.public_rows[person] for person in public]]
        return PeopleVectors(own, self.table[[self.rows[person] for person in own]], public, discovery)

    def save(self, folder: Path) -> None:
        arrays = {"table": self.table, "discovery": self.discovery}
        save_part(folder, PART, arrays, {"people": self.people, "public_people": self.public_people})

    @classmethod
    def load(cls, folder: Path) -> Self:
        arrays, facts = load_part(folder, PART)
        return cls(facts["people"], arrays["table"], facts["public_people"], arrays["discovery"])


def fold_in(weights: Mapping[str, float], rows: Mapping[str, int], table: Floats) -> Floats | None:
    """A newcomer's vector: the weighted mean of their neighbours' rows. None if no neighbour has one."""
    known = {rows[other]: weight for other, weight in weights.items() if other in rows and weight > 0}
    vectors = table[list(known)]
    if not vectors.any():
        return None
    # A zero stands for "not known", as in the like half of someone with no likes, and gets no vote.
    votes = np.fromiter(known.values(), dtype=table.dtype)[:, None] * (vectors != 0)
    mean: Floats = (votes * vectors).sum(axis=0) / np.maximum(votes.sum(axis=0), 1e-9)
    return mean


def nearest(
    person: str,
    vectors: PeopleVectors,
    neighbours: Neighbours,
    *,
    among: Callable[[str], bool],
    count: int = 10,
    is_public: Callable[[str], bool] = lambda channel: False,
) -> list[tuple[str, float]]:
    """The people nearest to someone, best first, scored from 0 to 1.

    Nothing counts but public interactions and the person's own ties. So someone else who came after
    training is found through a direct tie, or through what they did in a channel that `is_public`.
    """
    rows, table = vectors.public_rows, vectors.discovery
    ties = neighbours.of(person, blend=DISCOVERY)
    closeness: dict[str, float] = {}
    here = table[rows[person]] if person in rows else fold_in(ties, rows, table)
    if here is not None:
        here = unit(here)
        closeness = dict(zip(vectors.public_people, (table @ here).tolist(), strict=True))
        for newcomer in set(neighbours) - rows.keys():
            there = fold_in(neighbours.of(newcomer, blend=DISCOVERY, channels=is_public), rows, table)
            if there is not None:
                closeness[newcomer] = float(unit(there) @ here)
    strongest = max(ties.values(), default=1.0)
    scores = {
        other: (1 - DIRECT_SHARE) * min(max(closeness.get(other, 0.0), 0.0), 1.0)
        + DIRECT_SHARE * (ties.get(other, 0.0) / strongest) ** 0.5
        for other in (closeness.keys() | ties.keys()) - {person}
    }
    found = [(other, score) for other, score in scores.items() if score > 0 and among(other)]
    return sorted(found, key=lambda pair: (-pair[1], pair[0]))[:count]
