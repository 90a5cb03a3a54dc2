"""People as vectors: those that training learned, and newcomers placed among them as they arrive."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from sayback.arrays import Floats, load_part, save_part, unit
from sayback.events import Erasure, Interaction, InteractionKind
from sayback.social.graph import BINARY, DISCOVERY, FIRST_IMPRESSION, Blend, digest, identity, is_recognisable

PART = "people"
# Kept for each person and kind, so that a flood of views cannot push out the comments.
LATEST_TIES = 50
# People are not told who looked, so a look is a tie for the looker alone.
UNSEEN: frozenset[InteractionKind] = frozenset({"view", "profile_view"})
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

    def save(self, folder: Path) -> None:
        arrays = {"table": self.table, "discovery": self.discovery}
        save_part(folder, PART, arrays, {"people": self.people, "public_people": self.public_people})

    @classmethod
    def load(cls, folder: Path) -> Self:
        arrays, facts = load_part(folder, PART)
        return cls(facts["people"], arrays["table"], facts["public_people"], arrays["discovery"])


# The other person, the channel and the count. Plain, so that a saved record needs no converting.
Tie = tuple[str, str | None, int]


class Neighbours:
    """Each person's latest interactions, given or received, as far as they themselves could know."""

    def __init__(self) -> None:
        self._ties: dict[str, dict[InteractionKind, dict[str, Tie]]] = {}

    def __iter__(self) -> Iterator[str]:
        return iter(self._ties)

    def add(self, interaction: Interaction) -> None:
        """Record an interaction. One that is held already changes nothing."""
        user, target = interaction.user, interaction.target
        if user == target:
            return
        key = identity(interaction)
        sides = [(user, target)] if interaction.kind in UNSEEN else [(user, target), (target, user)]
        for person, other in sides:
            ties = self._ties.setdefault(person, {}).setdefault(interaction.kind, {})
            earlier = ties[key][2] if key in ties and not is_recognisable(interaction) else 0
            ties[key] = other, interaction.channel, earlier + interaction.count
            if len(ties) > LATEST_TIES:
                del ties[next(iter(ties))]

    def forget(self, erasure: Erasure) -> None:
        """Drop every tie to a person, in a channel, or made by a message or an answer to it."""
        # The empty mark is in every id, so without a message the whole channel goes.
        mark = digest(erasure.channel, erasure.message) if erasure.message else ""
        for person, kinds in list(self._ties.items()):
            for ties in kinds.values():
                for key, (other, channel, _) in list(ties.items()):
                    if other == erasure.user or (channel and channel == erasure.channel and mark in key):
                        del ties[key]
            if person == erasure.user or not any(kinds.values()):
                del self._ties[person]

    def withdraw(self, messages: Collection[tuple[str, str]]) -> None:
        """Forget many messages in one pass. Each is given by its channel and id."""
        marks = {digest(*key) for key in messages}
        for kinds in self._ties.values():
            for ties in kinds.values():
                for key in [key for key in ties if not marks.isdisjoint(key.split(":"))]:
                    del ties[key]

    def of(
        self, person: str, *, blend: Blend = FIRST_IMPRESSION, channels: Callable[[str], bool] | None = None
    ) -> dict[str, float]:
        """How strongly a person is tied to each other one, anywhere or only in the given channels."""
        weights: dict[str, float] = defaultdict(float)
        for kind, ties in self._ties.get(person, {}).items():
            counts: dict[str, int] = defaultdict(int)
            for other, channel, count in ties.values():
                if channels is None or (channel is not None and channels(channel)):
                    counts[other] += count
            for other, count in counts.items():
                weights[other] += blend.get(kind, 0.0) * (1 if kind in BINARY else count)
        return {other: weight for other, weight in weights.items() if weight > 0}

    def to_json(self) -> dict[str, Any]:
        return _copy(self._ties)

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> Self:
        neighbours = cls()
        neighbours._ties = _copy(saved)
        return neighbours


def _copy(people: Mapping[str, Any]) -> dict[str, Any]:
    return {person: {kind: dict(ties) for kind, ties in kinds.items()} for person, kinds in people.items()}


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
