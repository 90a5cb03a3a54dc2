"""What a job must do to be served, trained, compacted and evaluated."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, Self

from sayback.community.community import Community
from sayback.community.history import History
from sayback.community.pairs import Exchange
from sayback.engine.options import TrainOptions
from sayback.engine.split import Split
from sayback.engine.vectors import Vectors
from sayback.events import Channel, Feedback, Placement, Removal
from sayback.models.language_model import LanguageModel
from sayback.models.pretrained import ENGLISH
from sayback.progress import SILENT, Progress
from sayback.settings import Settings


@dataclass(frozen=True, kw_only=True)
class Resources:
    """What the engine lends to a component."""

    community: Community = field(default_factory=Community)
    encoder: str = ENGLISH
    progress: Progress = SILENT
    # Lets other requests go on while a pretrained model or the LSTM runs. The state may change meanwhile.
    outside_lock: Callable[[], AbstractContextManager[None]] = nullcontext


@dataclass(frozen=True, kw_only=True)
class Training:
    """What fitting needs besides. The language model is loaded only if it is asked for."""

    vectors: Vectors
    options: TrainOptions = field(default_factory=TrainOptions)
    settings: Settings = field(default_factory=Settings)
    language_model: Callable[[], LanguageModel | None] = lambda: None
    checkpoints: Path | None = None
    progress: Progress = SILENT


class Component(Protocol):
    """No two of its methods run at once, but for `read_ahead` and what it runs `outside_lock`."""

    resources: Resources

    @classmethod
    def load(cls, resources: Resources, folder: Path | None) -> Self:
        """From a bundle or, with no `folder`, knowing nothing."""

    def observe(self, exchange: Exchange, *, again: bool = False) -> None:
        """Learn from a message, or `again` from its edited self, which may differ in anything but its key."""

    def note(self, record: Channel | Feedback | Placement) -> None: ...

    def remove(self, removal: Removal) -> None:
        """From now on, nothing that is removed may shape an answer."""

    def flush(self) -> None:
        """Do now whatever the next answer would otherwise wait for."""

    def read_ahead(self, exchange: Exchange) -> None:
        """Run the encoder on the newest message, before it is observed. It must change no state."""

    def fit(self, history: History, training: Training) -> Self:
        """A fitted component that has learned `history` too. This one has observed all that is older."""

    def compact(self, history: History) -> bool:
        """Drop all that was removed. False if a fitted model may hold it, and so must be fitted again."""

    def save(self, folder: Path) -> None: ...

    def evaluate(self, split: Split, training: Training) -> object:
        """Score a component fitted on the past, asking about each later message before observing it."""
