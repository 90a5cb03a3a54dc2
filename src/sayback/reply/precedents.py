"""The messages that were lately answered in few words, so that a like message recalls the answer."""

from collections.abc import Callable
from pathlib import Path
from typing import Self

import numpy as np

from sayback.arrays import Floats, Ints, load_part, save_part
from sayback.text.encoder import DIMENSIONS

KEPT = 2_000
_UNRELATED = 0.6

Embed = Callable[[str], Floats]


class Precedents:
    """A ring of sentence vectors. Each gets a serial number, which its answer's use refers to."""

    def __init__(self) -> None:
        self._vectors: Floats = np.zeros((KEPT, DIMENSIONS), np.float32)
        self._added = 0
        self.waiting: dict[int, str] = {}

    def add(self, text: str) -> int:
        """Encoding waits for `settle`, as a long backlog would overwrite most of its own work."""
        self.waiting[self._added % KEPT] = text
        self._added += 1
        return self._added - 1

    def settle(self, embed: Embed) -> None:
        while self.waiting:
            slot, text = self.waiting.popitem()
            self._vectors[slot] = embed(text)

    def likeness(self, vector: Floats, serials: Ints) -> Floats:
        """From 0 for an unrelated or long-gone message to 1 for the same one."""
        cosines = (self._vectors[: max(self._added, 1)] @ vector).take(serials % KEPT, mode="clip")
        likeness: Floats = np.square(np.maximum(cosines - _UNRELATED, 0) / (1 - _UNRELATED))
        return likeness * (serials >= max(self._added - KEPT, 0))

    def save(self, folder: Path) -> None:
        save_part(folder, "precedents", {"vectors": self._vectors[: self._added]}, {"added": self._added})

    @classmethod
    def load(cls, folder: Path) -> Self:
        arrays, facts = load_part(folder, "precedents")
        precedents = cls()
        precedents._vectors[: len(arrays["vectors"])] = arrays["vectors"]
        precedents._added = facts["added"]
        return precedents
