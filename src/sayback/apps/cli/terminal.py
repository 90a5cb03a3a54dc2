"""Progress, tables and JSON. People's text is never read as markup, nor as terminal codes."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from time import monotonic
from typing import TYPE_CHECKING

from pydantic_core import to_json
from rich import box
from rich.console import Console
from rich.table import Table

from sayback import Progress

if TYPE_CHECKING:
    from rich import progress

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
# In a log, a step is reported once it has taken this long, and then at this interval.
_FIRST_LINE_SECONDS = 2
_NEXT_LINE_SECONDS = 20
# Before this share is done, a step's time is mostly loading, and says little about what is left.
_SHARE_TO_ESTIMATE = 0.02


class TerminalProgress(Progress):
    def __init__(self) -> None:
        self._console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)

    @cached_property
    def _bars(self) -> "progress.Progress":
        from rich import progress  # Most commands never need it, and it is slow to import.

        return progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeRemainingColumn(),
            console=self._console,
            transient=True,
            redirect_stdout=False,
        )

    @contextmanager
    def step(self, name: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
        if not self._console.is_terminal:
            yield self._lines(name, total)
            return
        task = self._bars.add_task(name, total=total)
        self._bars.start()
        try:
            yield lambda done: self._bars.advance(task, done)
        finally:
            self._bars.remove_task(task)
            if not self._bars.tasks:
                self._bars.stop()

    def note(self, text: str) -> None:
        self._console.print(plain(text))

    def _lines(self, name: str, total: int | None) -> Callable[[int], None]:
        start, finished = monotonic(), 0
        due = start + _FIRST_LINE_SECONDS

        def advance(done: int) -> None:
            nonlocal finished, due
            finished += done
            if finished not in (0, total) and (now := monotonic()) >= due:
                due = now + _NEXT_LINE_SECONDS
                self.note(f"{name}: {_so_far(finished, total, now - start)}")

        return advance


def _so_far(finished: int, total: int | None, seconds: float) -> str:
    if not total:
        return f"{finished:,}"
    share = finished / total
    return f"{share:.0%}" + f", {seconds * (1 / share - 1):.0f} s left" * (_SHARE_TO_ESTIMATE <= share < 1)


def plain(text: str) -> str:
    return _CONTROL.sub("\ufffd", text)


def say(text: str) -> None:
    print(plain(text))


def print_json(value: object) -> None:
    print(to_json(value, indent=2).decode())


def print_table(
    headers: Sequence[str], rows: Iterable[Sequence[object]], *, title: str | None = None
) -> None:
    table = Table(*headers, title=title, title_justify="left", box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*(plain(str(cell)) for cell in row))
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 200
    console.print(table)
