"""Lays the most active people out on a plane, near those whom they answer and react to."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sayback.arrays import Floats
from sayback.reply.habits import Column
from sayback.reply.state import ReplyState

# Drawing every tie would hide the groups.
_TIES_EACH = 3
_ROUNDS = 200


@dataclass(frozen=True, slots=True)
class Spot:
    """`x` and `y` run from 0 to 1. `channel` is where the person replies most."""

    person: str
    x: float
    y: float
    channel: str | None


@dataclass(frozen=True, slots=True)
class SocialMap:
    """A tie is two places in `spots`, and a strength from 0 to 1."""

    spots: list[Spot]
    ties: list[tuple[int, int, float]]


def strongest_ties(people: Sequence[str], state: ReplyState) -> Floats:
    """A symmetric matrix that keeps each person's few strongest ties to the others."""
    weights = np.zeros((len(people), len(people)))
    for row, person in enumerate(people):
        known = state.community.neighbours.of(person)
        weights[row] = [known.get(other, 0.0) for other in people]
    weights += weights.T
    kept = np.zeros_like(weights, bool)
    np.put_along_axis(kept, np.argsort(-weights, kind="stable")[:, :_TIES_EACH], True, axis=1)
    strengths: Floats = weights * (kept | kept.T) / max(weights.max(initial=0), 1e-9)
    return strengths


def main_channel(person: str, state: ReplyState) -> str | None:
    habits = state.habits
    channels = habits.tally(habits.uses.where(Column.AUTHOR, habits.number(person)), Column.CHANNEL)
    return max(channels, key=channels.__getitem__, default=None)


def social_map(people: Sequence[str], channels: Sequence[str | None], strengths: Floats) -> SocialMap:
    """Those with no tie to the others are left out."""
    rows: list[int] = np.flatnonzero(strengths.any(axis=1)).tolist()
    if not rows:
        return SocialMap([], [])
    strengths = strengths[np.ix_(rows, rows)]
    places = lay_out(_distances(strengths))
    places = (places - places.min(axis=0) + 1e-3) / (np.ptp(places, axis=0) + 2e-3)
    return SocialMap(
        [Spot(people[row], x, y, channels[row]) for row, (x, y) in zip(rows, places.tolist(), strict=True)],
        [(a, b, float(strengths[a, b])) for a, b in np.argwhere(np.triu(strengths)).tolist()],
    )


def _distances(strengths: Floats) -> Floats:
    from scipy.sparse.csgraph import shortest_path

    distances: Floats = shortest_path(np.where(strengths > 0, 1.5 - np.sqrt(strengths) / 2, 0))
    # Groups with no tie between them stand a step beyond the longest path.
    return np.where(np.isinf(distances), distances[np.isfinite(distances)].max() + 1, distances)


def lay_out(distances: Floats) -> Floats:
    """Points whose distances come close to these, short ones above all (stress majorisation)."""
    weights = np.divide(1, distances**2, out=np.zeros_like(distances), where=distances > 0)
    solver = np.linalg.pinv(np.diag(weights.sum(axis=1)) - weights, hermitian=True)
    centring = np.eye(len(distances)) - 1 / len(distances)
    sizes, axes = np.linalg.eigh(-centring @ distances**2 @ centring / 2)
    # Classical scaling gives the start. The jitter parts people who have the very same ties.
    places: Floats = axes[:, :-3:-1] * np.sqrt(np.maximum(sizes[:-3:-1], 0))
    places += np.random.default_rng(0).normal(0, 0.01, places.shape)
    for _ in range(_ROUNDS):
        pull = weights * distances / np.maximum(np.linalg.norm(places[:, None] - places, axis=2), 1e-9)
        places = solver @ (np.diag(pull.sum(axis=1)) - pull) @ places
    return places
