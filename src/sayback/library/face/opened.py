"""What every part of the face shares: the store, the models and the settings of one home."""

import os
import threading
from contextlib import AbstractContextManager
from dataclasses import replace
from datetime import UTC, datetime, time, timedelta
from pathlib import Path
from typing import NamedTuple, Self

from sayback.bundle import Bundles
from sayback.errors import SaybackError
from sayback.events import History
from sayback.library import rebuilding
from sayback.library.follower import Follower
from sayback.library.home import Home
from sayback.library.optional_model import OptionalModel
from sayback.library.settings import Settings, change_settings, listed, read_settings
from sayback.progress import SILENT, Progress
from sayback.reply.starter.bank import load_bank
from sayback.reply.wording import phrase_of, stock_phrases
from sayback.store import Lens, Store
from sayback.training.options import TrainOptions


class _Opened(NamedTuple):
    store: Store
    follower: Follower


class OpenHome:
    def __init__(
        self, home: str | Path | None = None, *, database: str | None = None, progress: Progress = SILENT
    ) -> None:
        """`database` is a PostgreSQL URL. None means SAYBACK_DATABASE_URL, and "" the home's own file."""
        self._home = Home(home)
        self._progress = progress
        self._database = os.environ.get("SAYBACK_DATABASE_URL", "") if database is None else database
        self._expired_to: datetime | None = None
        self._bundles = Bundles(self._home.models)
        self._language_model = OptionalModel(progress)
        self._opened: _Opened | None = None
        self._opening = threading.Lock()
        if not self._home.is_missing:
            self.create()

    def create(self) -> Self:
        """Make the home if there is none. Storing anything does that too, but asking never does."""
        with self._opening:
            if self._opened is None:
                self._home.make()
                location = self._database or self._home.store
                store = Store(location, horizon=self._horizon, is_built_in=is_built_in)
                follower = Follower(
                    store,
                    self._bundles,
                    self._progress,
                    team=lambda: self.settings.team,
                    rebuild=self.rebuild,
                )
                self._opened = _Opened(store, follower)
        return self

    def close(self) -> None:
        if self._opened:
            self._opened.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def home(self) -> Path:
        return self._home.folder

    @property
    def settings(self) -> Settings:
        self._home.require()
        return read_settings(self._home.settings)

    def configure(self, **changes: object) -> Settings:
        """Change settings, for every process that has this home open."""
        self.create()
        if isinstance(me := changes.get("me"), str) and len(found := self._store.find_people(me)) == 1:
            changes["me"] = next(iter(found))
        if "team" in changes:
            changes["team"] = [self._teammate(name) for name in listed(changes["team"])]
        return change_settings(self._home.settings, changes)

    def refresh(self) -> None:
        """Load the newest models and read the log to its end, so that the next answer need not."""
        with self._follower.current():
            pass

    def train(self, options: TrainOptions | None = None) -> None:
        """Build every model, then switch to them. Under torchrun, the other processes help with the LSTM."""
        if int(os.environ.get("WORLD_SIZE", "1")) > 1 and os.environ.get("RANK", "0") != "0":
            self._build(options or TrainOptions())
            return
        with self._training():
            self._train(options or TrainOptions())

    def retrain(self) -> None:
        """Train with the options of the last training."""
        with self._training():
            self._train(rebuilding.last_options(self._bundles))

    @property
    def is_rebuild_due(self) -> bool:
        """Whether the models or files still hold what was erased, deleted, withheld or regrouped. Cheap."""
        return rebuilding.is_due(self._store, self._bundles, self._store.last_removal())

    def rebuild(self) -> None:
        """Do what is due, if anything. Of several processes that call this at once, one does the work."""
        with self._training():
            self._rebuild()

    @property
    def backlog(self) -> int:
        """How many events have been logged since the current models were trained."""
        return max(self._store.position() - (self._bundles.current_position() or 0), 0)

    def expire(self) -> int:
        """Erase what has outlived `retention_days`, and count the messages. It works once a day at most."""
        horizon = self._horizon()
        count = self._store.expire(horizon) if horizon and horizon != self._expired_to else 0
        self._expired_to = horizon
        return count

    @property
    def _store(self) -> Store:
        return self._open().store

    @property
    def _follower(self) -> Follower:
        return self._open().follower

    def _open(self) -> _Opened:
        if self._opened is None:
            self._home.require()  # Another process may have made it since.
            self.create()
        assert self._opened is not None
        return self._opened

    def _teammate(self, name: object) -> object:
        """Someone who has yet to write is taken to be given by id."""
        found = self._store.find_people(name) if isinstance(name, str) else {}
        if len(found) > 1:
            raise SaybackError(f"Several people are called {name}: {', '.join(found)}. Give one of the ids.")
        return next(iter(found), name)

    def _history(self) -> History:
        history = self._store.history(self._progress)
        return replace(history, team=frozenset(self._lens().people(self.settings.team)))

    def _lens(self) -> Lens:
        """Gives the one id of each person in a request: see its `user`, `people` and `turns`."""
        return self._follower.lens()

    def _horizon(self) -> datetime | None:
        """It moves in whole days, so that rebuilds are a day apart."""
        days = self.settings.retention_days
        return datetime.combine(datetime.now(UTC), time(), UTC) - timedelta(days) if days else None

    def _training(self) -> AbstractContextManager[None]:
        return self._store.training_lock(
            lambda: self._progress.note("Waiting for another training run to finish.")
        )

    def _rebuild(self) -> None:
        if rebuilding.are_models_outdated(self._store, self._bundles, self._store.last_removal()):
            self._train(rebuilding.last_options(self._bundles))
        else:
            rebuilding.clear_files(self._home, self._store, self._bundles, self._progress)

    def _train(self, options: TrainOptions) -> None:
        self._bundles.require_own_pointer()
        self._expired_to = None
        if count := self.expire():
            self._progress.note(f"Erased {count:,} messages that had outlived retention_days.")
        self._build(options)
        rebuilding.clear_files(self._home, self._store, self._bundles, self._progress)

    def _build(self, options: TrainOptions) -> None:
        from sayback.library.building import build

        build(self._home, self._history, self._bundles, options, self._progress)


def is_built_in(text: str) -> bool:
    return phrase_of(text) in stock_phrases() or text in load_bank().intents
