"""How long work tells its caller where it has got to."""

from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")


class Progress:
    """Reports nothing. Override `step` and `note` to show progress."""

    @contextmanager
    def step(self, name: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
        """Run one named step; the yielded function takes the number of units just finished."""
        yield lambda done: None

    def note(self, text: str) -> None:
        """Tell the user something worth knowing, such as why a step was skipped."""

    def track(self, items: Iterable[T], name: str) -> Iterator[T]:
        with self.step(name, len(items) if isinstance(items, Sized) else None) as advance:
            for item in items:
                yield item
                advance(1)


SILENT = Progress()
