"""One bundle's models, and all that they have learned from the log since it was built."""

from collections.abc import Callable, Iterator, Sequence

from sayback.bundle import Bundle
from sayback.events import (
    Channel,
    Deletion,
    Edit,
    Erasure,
    Event,
    Feedback,
    Interaction,
    Person,
    Review,
    Withdrawal,
)
from sayback.library.lazy_job import LazyJob, Opening
from sayback.message import Message
from sayback.progress import SILENT, Progress
from sayback.reply.memory import Memory
from sayback.reply.models import Models
from sayback.reply.replier import Replier
from sayback.social.pairs import LOOK_BACK, Exchange, exchanges, place
from sayback.store import Store

_PAGE = 2_000
# Forgetting a message takes a pass over all that is known, so more than this many go in one pass.
_FEW = 20
# Placing a message by a query costs about as much as reading this many in one go.
_QUERY_COST = 15

Placed = tuple[int, Event, Exchange | None]


class LiveState:
    """Not safe to share between threads."""

    def __init__(self, store: Store, bundle: Bundle | None, progress: Progress) -> None:
        self.bundle = bundle
        self.position = bundle.position if bundle else 0
        self.jobs: dict[type[LazyJob], LazyJob] = {}
        self._store, self._progress = store, progress
        models = Models.load(bundle.folder) if bundle else Models()
        self._memory = Memory.load(bundle.folder) if bundle else Memory()
        self.replier = Replier(models, self._memory, progress=progress)
        self._see_erased(None)
        self.replier.review(store.reviews())

    @property
    def opening(self) -> Opening:
        folder = self.bundle.folder if self.bundle else None
        return Opening(
            folder=folder, encoder=self.replier.models.encoder, store=self._store, progress=self._progress
        )

    def catch_up(self, end: int) -> None:
        if end <= self.position:
            return
        jobs = list(self.jobs.values())
        if self.position:
            self._recount(end, jobs)
        for position, event, exchange in self._events(self.position, end):
            self._apply(event, exchange)
            if exchange and isinstance(event, Message) and position == end:
                self.replier.read_ahead(exchange.on_screen)  # A request for replies usually follows.
            for job in jobs:
                _pass_on(job, event, exchange)
            self.position = position
        self.position = end
        self.settle()

    def settle(self) -> None:
        self.replier.settle()
        for job in self.jobs.values():
            job.settle()

    def adopt(self, job: LazyJob) -> None:
        is_saved = job.start(self._memory.privacy, self._memory.names)
        for _, event, exchange in self._events(
            self.bundle.position if self.bundle and is_saved else 0, self.position
        ):
            _pass_on(job, event, exchange)
        job.settle()
        self.jobs[type(job)] = job

    def _recount(self, end: int, jobs: Sequence[LazyJob]) -> None:
        """This comes before the events, because they all show things as they are after it."""
        if not (recounts := self._store.recounts(self.position, end)):
            return
        for person in {person for each in recounts for person in each.people}:
            self._memory.forget(Erasure(user=person))
        channels = sorted({channel for each in recounts for channel in each.channels})

        def tell_jobs() -> None:
            for job in jobs:
                for channel in channels:
                    job.follow(Channel(channel=channel), None)

        for channel in channels:
            self._memory.privacy.forget(Erasure(channel=channel))
        tell_jobs()  # Twice, or a room with other people but the same number of them would seem unchanged.
        self._see_erased(channels)
        for record in self._store.contents(channels):
            self._memory.privacy.see(record)
        tell_jobs()

    def _apply(self, event: Event, exchange: Exchange | None) -> None:
        memory = self._memory
        match event:
            case Message() | Edit() if exchange:
                self.replier.learn(exchange, again=isinstance(event, Edit))
            case Deletion():
                memory.forget(Erasure(channel=event.channel, message=event.id))
                self._see_erased([event.channel])
            case Withdrawal():
                memory.habits.withdraw(event.messages)
                memory.neighbours.withdraw(event.messages)
                self._see_erased(sorted({channel for channel, _ in event.messages}))
            case Erasure():
                memory.forget(event)
                self._see_erased([event.channel] if event.channel else None)
                self.replier.review(self._store.reviews())
            case Feedback():
                memory.learn_tap(event)
            case Review():
                self.replier.review(self._store.reviews())
            case Channel() | Person() | Interaction():
                memory.see(event)

    def _see_erased(self, channels: Sequence[str] | None) -> None:
        """Their messages may have come and gone before this process read any of them."""
        for channel, people in self._store.erased_participants(channels).items():
            self._memory.privacy.see_erased(channel, people)

    def _events(self, start: int, end: int) -> Iterator[Placed]:
        """The events after `start` and up to `end`, each with its message placed, if it has one."""
        is_long = end - start > _PAGE
        progress = self._progress if is_long else SILENT
        placed = self._placer(is_long and (end - start) * _QUERY_COST > end, progress)
        position = start
        with progress.step("Reading what came after the last training", end - start) as advance:
            while position < end:
                page = [
                    each for each in self._store.events(position, limit=_PAGE, since=start) if each[0] <= end
                ]
                changed = [key for _, event in page for key in _changed_messages(event)]
                if is_bulk := len(changed) > _FEW:
                    yield position, Withdrawal(tuple(changed)), None
                for at, event in page:
                    if not (is_bulk and isinstance(event, Deletion | Withdrawal)):
                        yield at, event, placed(event)
                    advance(at - position)
                    position = at
                if len(page) < _PAGE:
                    return

    def _placer(self, reads_all: bool, progress: Progress) -> Callable[[Event], Exchange | None]:
        store = self._store
        known = {e.message.key: e for e in exchanges(store.history(progress).messages)} if reads_all else {}

        def placed(event: Event) -> Exchange | None:
            message = event.message if isinstance(event, Edit) else event
            if not isinstance(message, Message):
                return None
            if (exchange := known.get(message.key)) and exchange.message == message:
                return exchange
            return place(message, store.before(message, limit=LOOK_BACK), store.message)

        return placed


def _changed_messages(event: Event) -> Sequence[tuple[str, str]]:
    match event:
        case Edit():
            return [event.message.key]
        case Deletion():
            return [(event.channel, event.id)]
        case Withdrawal():
            return event.messages
    return []


def _pass_on(job: LazyJob, event: Event, exchange: Exchange | None) -> None:
    if isinstance(event, Withdrawal):
        job.withdraw(event.messages)
    else:
        job.follow(event, exchange)
