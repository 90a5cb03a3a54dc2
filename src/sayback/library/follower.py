"""Keeps a `Replier` and a `Completer` in step with the newest bundle and with the end of the store's log."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from sayback.bundle import Bundles
from sayback.complete.completer import Completer
from sayback.errors import SaybackError
from sayback.events import Deletion, Edit, Erasure, Event, Feedback, Review
from sayback.library.completing import follow, open_completer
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
        self._bundle = bundle = bundles.open(name) if name else None
        self.completer: Completer | None = None
        if bundle:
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
        for position, event, exchange in self._events(self._position, end):
            self._apply(event, exchange)
            if exchange and isinstance(event, Message) and position == end:
                self.replier.read_ahead(exchange)
            if self.completer:
                follow(self.completer.memory, event, exchange, self._store)
            self._position = position
        self._position = max(self._position, end)
        self.replier.settle()
        if self.completer:
            self.completer.memory.settle()

    def load_completer(self) -> Completer:
        """Loaded on first use, so that those who only want replies never wait for it."""
        if self.completer is None:
            bundle, shared = self._bundle, self.replier.memory
            completer, is_saved = open_completer(
                bundle.folder if bundle else None,
                shared.privacy,
                shared.names,
                encoder=self.replier.models.encoder,
                progress=self._progress,
            )
            completer.memory.review(self._store.reviews())
            for _, event, exchange in self._events(
                bundle.position if bundle and is_saved else 0, self._position
            ):
                follow(completer.memory, event, exchange, self._store)
            completer.memory.settle()
            self.completer = completer
        return self.completer

    def _events(self, position: int, end: int) -> Iterator[tuple[int, Event, Exchange | None]]:
        """The events after `position` and up to `end`, each with its message placed, if it has one."""
        is_long = end - position > _PAGE
        progress = self._progress if is_long else SILENT
        # For a long backlog, one read of the history is far quicker than a query for each message.
        placed = (
            {e.message.key: e for e in exchanges(self._store.history(progress).messages)} if is_long else {}
        )
        with progress.step("Reading what came after the last training", end - position) as advance:
            while position < end:
                page = [each for each in self._store.events(position, limit=_PAGE) if each[0] <= end]
                for at, event in page:
                    yield at, event, self._placed(event, placed)
                    advance(at - position)
                    position = at
                if len(page) < _PAGE:
                    return

    def _placed(self, event: Event, placed: dict[tuple[str, str], Exchange]) -> Exchange | None:
        message = event.message if isinstance(event, Edit) else event
        if not isinstance(message, Message):
            return None
        if (exchange := placed.get(message.key)) and exchange.message == message:
            return exchange
        return place(message, self._store.before(message, limit=LOOK_BACK), self._store.message)

    def _apply(self, event: Event, exchange: Exchange | None) -> None:
        memory = self.replier.memory
        match event:
            case Message() | Edit():
                assert exchange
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

    @contextmanager
    def completing(self) -> Iterator[Completer]:
        """The same for the completer."""
        state = self._newest()
        with self._answering:
            state.catch_up()
            yield state.load_completer()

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
                    state = _State(self._store, self._bundles, name, self._progress)
                    if self._state and self._state.completer:
                        state.load_completer()
                    self._state = state
                except SaybackError as error:
                    if self._state is None:
                        raise
                    logger.error("Keeping the previous models. %s", error)
            return self._state
        finally:
            self._loading.release()
