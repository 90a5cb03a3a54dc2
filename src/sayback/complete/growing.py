"""An array that can be added to."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray


class Growing:
    """`values` is a plain array, and stays valid only until the next `extend`."""

    def __init__(self, kind: DTypeLike) -> None:
        self._room: NDArray[Any] = np.zeros(16, kind)
        self.values = self._room[:0]

    def __len__(self) -> int:
        return len(self.values)

    def extend(self, values: Sequence[Any] | NDArray[Any]) -> None:
        start, end = len(self.values), len(self.values) + len(values)
        if end > len(self._room):
            self._room = np.concatenate([self.values, np.zeros(len(values) + end // 4, self._room.dtype)])
        self._room[start:end] = values
        self.values = self._room[:end]
