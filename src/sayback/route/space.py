"""Where sentence vectors are compared."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sayback.arrays import Floats, Ints, unit
from sayback.models.encoder import DIMENSIONS

# As accurate as all of them, in a third of the time and memory.
_KEPT_DIMENSIONS = 128
_FEWEST_TO_FIT = 1_000
_RIDGE = 0.3


@dataclass(frozen=True, slots=True, eq=False)
class Space:
    """A community's principal components. After `whitening`, a channel's messages vary alike every way."""

    centre: Floats
    basis: Floats
    whitening: Floats

    @classmethod
    def plain(cls) -> Self:
        identity = np.eye(DIMENSIONS, dtype=np.float32)
        return cls(np.zeros(DIMENSIONS, np.float32), identity, identity * np.float32(DIMENSIONS**0.5))

    @classmethod
    def fitted(cls, vectors: Floats, channels: Ints) -> Self:
        if len(vectors) < _FEWEST_TO_FIT:
            return cls.plain()
        centre = vectors.mean(axis=0)
        centred = vectors - centre
        basis = np.linalg.eigh(centred.T @ centred)[1][:, -_KEPT_DIMENSIONS:]
        points = unit(centred @ basis)
        for channel in np.unique(channels):
            points[channels == channel] -= points[channels == channel].mean(axis=0)
        spreads, axes = np.linalg.eigh(points.T @ points / len(points))
        whitening = axes / np.sqrt(np.maximum(spreads + _RIDGE * spreads.mean(), 1e-4))
        return cls(centre, np.ascontiguousarray(basis), whitening.astype(np.float32))

    def place(self, vectors: Floats) -> Floats:
        return unit((vectors - self.centre) @ self.basis).astype(np.float32)
