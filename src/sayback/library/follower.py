"""Keeps a `Replier` in step with the newest bundle and with the end of the store's log."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from sayback.bundle import Bundles
from sayback.errors import SaybackError
from sayback.events import Deletion, Edit, Erasure, Event, Feedback, Review
from sayback.message import Message
from sayback.progress import SILENT, Progress
from sayback.reply.memory import Memory
from sayback.reply.models import Models
from sayback.reply.replier import Replier
from sayback.social.pairs import LOOK_BACK, Exchange, exchanges, place
from sayback.store import Store

_PAGE = 2_000

logger = logging.getLogger("sayback")


class _State:
    """One bundle's replier, and how far into the log it has read."""

    def __init__(self, store: Store, bundles: Bundles, name: str | None, progress: Progress) -> None:
        models, memory, self._position = Models(), Memory(), 0
        if name:
            bundle = bundles.open(name)
            models, memory, self._position = (
                Models.load(bundle.folder),
                Memory.load(bundle.folder),
                bundle.position,
            )
        self._store, self._progress = store, progress
        self.replier = Replier(models, memory, progress=progress)
        for channel, people in store.erased_participants().items():
            memory.privacy.see_erased(channel, people)
        self.replier.review(store.reviews())
        self.catch_up()

    def catch_up(self) -> None:
        end = self._store.position()
        if end == self._position:
            return
        is_long = end - self._position > _PAGE
        progress = self._progress if is_long else SILENT
        # For a long backlog, one read of the history is far quicker than a query for each message.
        placed = (
            {e.message.key: e for e in exchanges(self._store.history(progress).messages)} if is_long else {}
        )
        with progress.step("Reading what came after the last training", end - self._position) as advance:
            while self._position < end:
                page = self._store.events(self._position, limit=_PAGE)
                for position, event in page:
                    self._apply(event, placed)
                    advance(position - self._position)
                    self._position = position
                if len(page) < _PAGE:
                    self._position = max(self._position, end)
        self.replier.settle()

    def _apply(self, event: Event, placed: dict[tuple[str, str], Exchange]) -> None:
        memory = self.replier.memory
        match event:
            case Message() | Edit():
                message = event.message if isinstance(event, Edit) else event
                exchange = placed.get(message.key)
                if exchange is None or exchange.message != message:
                    exchange = place(
                        message, self._store.before(message, limit=LOOK_BACK), self._store.message
                    )
                self.replier.learn(exchange, again=isinstance(event, Edit))
            case Deletion():
                memory.forget(Erasure(channel=event.channel, message=event.id))
            case Erasure():
                memory.forget(event)
            case Feedback():
                memory.learn_tap(event)
            case Review():
                self.replier.review(self._store.reviews())
            case _:
                memory.see(event)


class Follower:
    """Safe to share between threads. While one loads a new bundle, the others answer from the old."""

    def __init__(self, store: Store, bundles: Bundles, progress: Progress) -> None:
        self._store, self._bundles, self._progress = store, bundles, progress
        self._state: _State | None = None
        self._name: str | None = None
        self._answering = threading.Lock()
        self._loading = threading.Lock()

    @property
    def is_loaded(self) -> bool:
        return self._state is not None

    @contextmanager
    def current(self) -> Iterator[Replier]:
        """The replier, knowing everything that was stored before this call."""
        state = self._newest()
        with self._answering:
            state.catch_up()
            yield state.replier

    def _newest(self) -> _State:
        state = self._state
        if state and self._bundles.current_name() in (None, self._name):
            return state
        if not self._loading.acquire(blocking=state is None):
            assert state is not None
            return state
        try:
            name = self._bundles.current_name()
            if self._state is None or name not in (None, self._name):
                self._name = name
                try:
                    self._state = _State(self._store, self._bundles, name, self._progress)
                except SaybackError as error:
                    if self._state is None:
                        raise
                    logger.error("Keeping the previous models. %s", error)
            return self._state
        finally:
            self._loading.release()
