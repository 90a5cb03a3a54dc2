"""Caches in memory that are keyed by users' text, and so must not outlast an erasure."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, ParamSpec, TypeVar, cast
from weakref import WeakSet

P = ParamSpec("P")
R = TypeVar("R")

_caches: WeakSet[Any] = WeakSet()


def memoised(size: int) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """As `lru_cache`, but emptied by `clear_memos`."""

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        cached = lru_cache(size)(function)
        _caches.add(cached)
        return cast(Callable[P, R], cached)

    return decorate


def clear_memos() -> None:
    for cached in list(_caches):
        cached.cache_clear()
