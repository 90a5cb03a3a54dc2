"""What an operator is told about a home."""

from dataclasses import dataclass
from datetime import datetime

from sayback.admin.jobs import Job


@dataclass(frozen=True, slots=True, kw_only=True)
class Status:
    """`backlog` counts the events since the current `models` were trained. `faults` need the operator."""

    home: str
    store: str
    messages: int
    people: int
    channels: int
    models: str | None
    trained: datetime | None
    previous_models: str | None
    backlog: int
    rebuild_due: bool
    training: bool
    job: Job | None
    faults: tuple[str, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Vitals:
    """The state of this process. `lag` counts the events that it has yet to read."""

    trained: datetime | None
    is_on_older_models: bool
    lag: int
    backlog: int
    rebuild_due: bool
