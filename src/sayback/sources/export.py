"""The interface that every format's reader keeps to."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from sayback.events import Channel, Interaction, Person
from sayback.message import Message
from sayback.progress import SILENT, Progress
from sayback.sources.files import File


@dataclass(frozen=True, slots=True)
class Skipped:
    """Something left out. `reason` is fixed wording that can be tallied, and never anyone's text."""

    reason: str
    where: str


Found = Message | Channel | Person | Interaction | Skipped


class Export(Protocol):
    @property
    def format(self) -> str:
        """The format's name, for people to read."""

    def records(self, progress: Progress = SILENT) -> Iterator[Found]:
        """Stream all that the export holds. A bad record is a `Skipped`, never an error."""


# Gives an export if the files are in the reader's format.
Reader = Callable[[Sequence[File]], Export | None]
