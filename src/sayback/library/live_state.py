"""One bundle's models, and all that they have learned from the log since it was built."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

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
from sayback.library.upkeep import MOST_UNTRAINED
from sayback.message import Message
from sayback.progress import SILENT, Progress
from sayback.reply.memory import Memory
from sayback.reply.models import Models
from sayback.reply.replier import Replier
from sayback.social.pairs import Exchange, exchanges, place_among
from sayback.store import Store
from sayback.text.bare_secrets import cue_of, masked_messages
from sayback.text.memo import clear_memos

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

    def use_team(self, team: frozenset[str]) -> None:
        if team != self._memory.privacy.team:
            self._memory.privacy.team = team
            self.settle()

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
                clear_memos()
                memory.forget(Erasure(channel=event.channel, message=event.id))
                self._see_erased([event.channel])
            case Withdrawal():
                clear_memos()
                memory.habits.withdraw(event.messages)
                memory.neighbours.withdraw(event.messages)
                self._see_erased(sorted({channel for channel, _ in event.messages}))
            case Erasure():
                clear_memos()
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
        most = None if start else MOST_UNTRAINED
        placed = self._placer(is_long and (end - start) * _QUERY_COST > end, most, progress)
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
                        yield from self._exposed_by(event, at, learned_to=start)
                    advance(at - position)
                    position = at
                if len(page) < _PAGE:
                    return

    def _placer(
        self, reads_all: bool, most: int | None, progress: Progress
    ) -> Callable[[Event], Exchange | None]:
        store = self._store
        messages = store.history(progress).messages if reads_all else []
        first = max(len(messages) - most, 0) if most else 0
        if first:
            progress.note(f"Only the newest {most:,} messages are learned from until `sayback train` is run.")
        # The older ones still show who is in each conversation. A few of them give the first their context.
        read = messages[max(first - _PAGE, 0) :]
        older = [
            Exchange((), replace(m, text="", learn=False, reactions={}), False) for m in messages[:first]
        ]
        placed_all = [*older, *list(exchanges(read))[len(read) - len(messages) + first :]]
        known = {each.key: (each, placed) for each, placed in zip(messages, placed_all, strict=True)}

        def placed(event: Event) -> Exchange | None:
            message = event.message if isinstance(event, Edit) else event
            if not isinstance(message, Message):
                return None
            stored, exchange = known.get(message.key, (None, None))
            return exchange if stored == message else self._place(message)

        return placed

    def _place(self, message: Message) -> Exchange:
        return place_among(message, list(self._store.around(message).values()), self._store.message)

    def _exposed_by(self, event: Event, position: int, *, learned_to: int) -> Iterator[Placed]:
        """Messages that were learned before this one showed them to be secrets, to be learned again."""
        cue = event.message if isinstance(event, Edit) else event
        if not (learned_to and isinstance(cue, Message) and cue_of(cue)):
            return
        found = self._store.around(cue)
        for (entered, message), masked in zip(found.items(), masked_messages([*found.values()]), strict=True):
            if masked is not message and message is not cue and entered <= learned_to:
                exchange = self._place(message)
                if exchange.message is message:  # The cue is a distant reply.
                    exchange = replace(exchange, message=masked)
                yield position, Edit(message), exchange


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
