"""An array that can be added to."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray


class GrowableArray:
    """It grows along its last axis. `values` is a plain array, and stays valid only until it next grows."""

    def __init__(self, kind: DTypeLike, *shape: int) -> None:
        self._buffer: NDArray[Any] = np.zeros((*shape, 16), kind)
        self.values = self._buffer[..., :0]

    @classmethod
    def over(cls, buffer: NDArray[Any], size: int | None = None) -> Self:
        """The first `size` items are the values, and the rest is room to grow. Nothing is copied."""
        array = cls(buffer.dtype)
        array._buffer, array.values = buffer, buffer[..., :size]
        return array

    def __len__(self) -> int:
        return int(self.values.shape[-1])

    def __deepcopy__(self, memo: object) -> Self:
        return self.over(self.values.copy())

    def append(self, item: Any) -> None:
        self._grow(1)
        self.values[..., -1] = item

    def extend(self, items: Sequence[Any] | NDArray[Any]) -> None:
        start = len(self)
        self._grow(len(items))
        self.values[start:] = items

    def with_headroom(self) -> NDArray[Any]:
        """The buffer to save. Its spare part lets a mapped array grow without being copied into memory."""
        if self._buffer.shape[-1] != (wanted := _capacity(len(self))):
            self._reallocate(wanted)
        return self._buffer

    def _grow(self, more: int) -> None:
        size = len(self) + more
        if size > self._buffer.shape[-1]:
            self._reallocate(_capacity(size))
        self.values = self._buffer[..., :size]

    def _reallocate(self, capacity: int) -> None:
        size, buffer = len(self), np.zeros((*self._buffer.shape[:-1], capacity), self._buffer.dtype)
        buffer[..., :size] = self.values
        self._buffer, self.values = buffer, buffer[..., :size]


def _capacity(size: int) -> int:
    return size + size // 8 + 64
