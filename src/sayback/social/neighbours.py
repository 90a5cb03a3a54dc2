"""Whom each person has dealt with lately, kept up to date as messages arrive."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, Self

from sayback.events import Erasure, Interaction, InteractionKind
from sayback.social.interactions import BINARY, FIRST_IMPRESSION, Blend, digest, identity, is_recognisable

# Kept for each person and kind, so that a flood of views cannot push out the comments.
LATEST_TIES = 50
# People are not told who looked, so a look is a tie for the looker alone.
UNSEEN: frozenset[InteractionKind] = frozenset({"view", "profile_view"})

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
