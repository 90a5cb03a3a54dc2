"""The feed-forward network behind the trigger and the matchers, as plain arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from sayback.arrays import Floats, load_part, save_part


@dataclass(frozen=True, slots=True)
class Network:
    """Sums hashed embeddings per field, joins them to the other inputs, then applies ReLU layers."""

    embeddings: Floats
    layers: tuple[tuple[Floats, Floats], ...]

    def __call__(self, bags: Sequence[Sequence[int]], vector: Floats, numbers: Sequence[float]) -> Floats:
        # Scaled so that a long field does not drown a short one.
        sums = [
            self.embeddings.take(np.array(bag, np.intp), axis=0).sum(axis=0) / max(len(bag), 1) ** 0.5
            for bag in bags
        ]
        state: Floats = np.concatenate([*sums, vector, numbers], dtype=np.float32)
        for weight, bias in self.layers[:-1]:
            state = np.maximum(weight @ state + bias, 0)
        weight, bias = self.layers[-1]
        return weight @ state + bias

    def save(self, folder: Path, name: str) -> None:
        arrays = {"embeddings": self.embeddings}
        for at, (weight, bias) in enumerate(self.layers):
            arrays |= {f"weight{at}": weight, f"bias{at}": bias}
        save_part(folder, name, arrays, {"layers": len(self.layers)})

    @classmethod
    def load(cls, folder: Path, name: str) -> Self:
        arrays, facts = load_part(folder, name)
        layers = tuple((arrays[f"weight{at}"], arrays[f"bias{at}"]) for at in range(facts["layers"]))
        return cls(arrays["embeddings"], layers)
