"""Numbers for the strings, and other values, that a table of integers refers to."""

from collections.abc import Hashable, Iterable
from typing import Generic, TypeVar

import numpy as np

from sayback.arrays import Ints

T = TypeVar("T", bound=Hashable)

# The number of None, and that of a value which was never added and so matches no row.
NOBODY, UNKNOWN = -1, -2


class Numbering(Generic[T]):
    def __init__(self, values: Iterable[T] = ()) -> None:
        self.values = list(values)
        self._numbers = {value: number for number, value in enumerate(self.values)}

    def __len__(self) -> int:
        return len(self.values)

    def add(self, value: T | None) -> int:
        if value is None:
            return NOBODY
        if (number := self._numbers.setdefault(value, len(self.values))) == len(self.values):
            self.values.append(value)
        return number

    def find(self, value: T | None) -> int:
        return UNKNOWN if value is None else self._numbers.get(value, UNKNOWN)

    def compact(self, *columns: Ints) -> None:
        """Drop the values that these columns do not use, and rewrite the columns with the new numbers."""
        used = np.zeros(len(self) + 1, bool)
        for column in columns:
            used[column] = True
        renumbered = np.append(used[:-1].cumsum() - 1, NOBODY)
        for column in columns:
            column[:] = renumbered[column]
        self.values = [self.values[number] for number in np.flatnonzero(used[:-1]).tolist()]
        self._numbers = {value: number for number, value in enumerate(self.values)}
