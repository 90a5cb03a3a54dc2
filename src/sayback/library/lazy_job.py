"""What a job must do to be loaded on first use and then kept in step with the log."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sayback.events import Deletion, Event
from sayback.privacy import Privacy
from sayback.progress import Progress
from sayback.social.names import Names
from sayback.social.pairs import Exchange
from sayback.store import Store


@dataclass(frozen=True, slots=True, kw_only=True)
class Opening:
    """`folder` is the bundle's, if there is one."""

    folder: Path | None
    encoder: str
    store: Store
    progress: Progress


class LazyJob(ABC):
    """Use a subclass as `with follower.using(Subclass) as job`. Its methods never run at the same time."""

    def __init__(self, opening: Opening) -> None:
        """Do slow loading here: other answers carry on meanwhile."""
        self.opening = opening

    @abstractmethod
    def start(self, privacy: Privacy, names: Names) -> bool:
        """Returns whether the bundle had this job's part. If not, it is given the whole log.

        The follower keeps `privacy` and `names` up to date, and never behind the event that it passes on.
        """

    @abstractmethod
    def follow(self, event: Event, exchange: Exchange | None) -> None:
        """`exchange` places the message, if the event has one. Ignore events that are of no concern.

        An `Edit` can change anything, even the author or `learn`. A `Channel` says that its readers may
        have changed: read its description from the event only where a field is not None.
        """

    def withdraw(self, messages: Sequence[tuple[str, str]]) -> None:
        """Forget many messages, each given by its channel and id. Override this if one by one is slow."""
        for channel, id_ in messages:
            self.follow(Deletion(channel, id_), None)

    @abstractmethod
    def settle(self) -> None:
        """Do now whatever the next answer would otherwise wait for."""
