"""Turns the log's many kinds of event into the few changes that components know, with secrets masked."""

from collections.abc import Iterator
from typing import NamedTuple

from sayback.community.pairs import Exchange, place_among
from sayback.events import (
    Channel,
    Deletion,
    Edit,
    Erasure,
    Event,
    Feedback,
    Interaction,
    Person,
    Placement,
    Removal,
    Review,
    Withdrawal,
)
from sayback.message import Message
from sayback.progress import SILENT, Progress
from sayback.store import Store
from sayback.text.bare_secrets import cue_of, masked_messages

_PAGE = 2_000


class Observation(NamedTuple):
    exchange: Exchange
    is_edit: bool


Change = Observation | Removal | Channel | Person | Interaction | Feedback | Placement | Review


def changes_in(store: Store, start: int, end: int, progress: Progress) -> Iterator[tuple[int, list[Change]]]:
    """The changes after `start`, a page at a time, each page with the position that it reaches."""
    if end <= start:
        return
    # These come first, because every event shows things as they are after them.
    people = frozenset(person for each in store.recounts(start, end) for person in each.people)
    changes: list[Change] = [Removal(people=people)] if people else []
    progress, position = progress if end - start > _PAGE else SILENT, start
    with progress.step("Reading what came after the last training", end - start) as advance:
        while position < end:
            page = [each for each in store.events(position, limit=_PAGE, since=start) if each[0] <= end]
            changes += [change for _, event in page for change in _changes_of(event, store, start)]
            reached = page[-1][0] if len(page) == _PAGE else end
            yield reached, changes
            advance(reached - position)
            position, changes = reached, []


def _changes_of(event: Event, store: Store, learned_to: int) -> Iterator[Change]:
    match event:
        case Message() | Edit():
            message = event.message if isinstance(event, Edit) else event
            around = store.around(message)
            if cue_of(message) and (exposed := _exposed(message, around, learned_to)):
                yield Removal(exposed)
            yield Observation(place_among(message, [*around.values()], store.message), message is not event)
        case Deletion():
            yield Removal(((event.channel, event.id),))
        case Withdrawal():
            yield Removal(event.messages)
        case Erasure(channel=str(channel), message=str(id_)):
            yield Removal(((channel, id_),))
        case Erasure():
            yield Removal(people=frozenset(filter(None, [event.user])), channel=event.channel)
        case Channel() | Person() | Interaction() | Feedback() | Placement() | Review():
            yield event


def _exposed(cue: Message, around: dict[int, Message], learned_to: int) -> tuple[tuple[str, str], ...]:
    """The messages that were learned before this one showed that they may be secrets."""
    pairs = zip(around.items(), masked_messages([*around.values()]), strict=True)
    return tuple(
        message.key
        for (entered, message), masked in pairs
        if masked is not message and message is not cue and entered <= learned_to
    )
