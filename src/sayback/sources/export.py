"""The interface that every format's reader keeps to."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from typing import Literal, Protocol

from sayback.events import Channel, Interaction, Person
from sayback.message import Message
from sayback.progress import SILENT, Progress
from sayback.sources.files import File


@dataclass(frozen=True, slots=True)
class Skipped:
    """Something left out. `reason` is fixed wording that can be tallied, and never anyone's text."""

    reason: str
    where: str


@dataclass(frozen=True, slots=True)
class Owner:
    """An id of the person whose export this is. `evidence` ends the sentence "Taken as you because ..."."""

    person: str
    evidence: str


@dataclass(frozen=True, slots=True, kw_only=True)
class ReadOptions:
    """What an export cannot always say of itself."""

    # Everyone in the community may read it, as with a mailing list's archive.
    public: bool = False
    # Settles dates such as 03/04/25, where nothing in the file does.
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    # Of times that name no zone. None means this computer's.
    zone: tzinfo | None = None
    # From a key of the message format to a table's own name for that column.
    columns: Mapping[str, str] = field(default_factory=dict)


Found = Message | Channel | Person | Interaction | Owner | Skipped


class Export(Protocol):
    @property
    def format(self) -> str:
        """The format's name, for people to read."""

    def records(self, progress: Progress = SILENT) -> Iterator[Found]:
        """Stream all that the export holds. A bad record is a `Skipped`, never an error."""


# Gives an export if the files are in the reader's format. A wrong kind of its export is an error.
Reader = Callable[[Sequence[File], ReadOptions], Export | None]
