"""What every part of the face shares: the store, the models and the settings of one home."""

from pathlib import Path
from typing import Self

from sayback.bundle import Bundles
from sayback.library.completing import OptionalModel
from sayback.library.follower import Follower
from sayback.library.home import Home
from sayback.library.settings import Settings, change_settings, read_settings
from sayback.progress import SILENT, Progress
from sayback.store import Store
from sayback.training.options import TrainOptions


class OpenHome:
    def __init__(self, home: str | Path | None = None, *, progress: Progress = SILENT) -> None:
        self._home = Home(home)
        self._progress = progress
        self._store = Store(self._home.store)
        self._bundles = Bundles(self._home.models)
        self._follower = Follower(self._store, self._bundles, progress)
        self._language_model = OptionalModel(progress)

    def close(self) -> None:
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def home(self) -> Path:
        return self._home.folder

    @property
    def settings(self) -> Settings:
        return read_settings(self._home.settings)

    def configure(self, **changes: object) -> Settings:
        """Change settings, for every process that has this home open."""
        return change_settings(self._home.settings, changes)

    def refresh(self) -> None:
        """Load the newest models and read the log to its end, so that the next answer need not."""
        with self._follower.current():
            pass

    def train(self, options: TrainOptions | None = None) -> None:
        """Build every model, then switch to them. Under torchrun, the other processes help with the LSTM."""
        from sayback.library.building import build

        build(self._home, self._store, self._bundles, options or TrainOptions(), self._progress)
