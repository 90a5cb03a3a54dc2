"""Reads the store once, in bounded memory: the newest messages are kept, and the older ones stream past."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice

from sayback.community.community import Community
from sayback.community.history import History
from sayback.community.pairs import Exchange, exchanges
from sayback.engine.component import Component
from sayback.events import Channel, Feedback, Placement, Removal
from sayback.message import Message
from sayback.progress import Progress
from sayback.store import Store
from sayback.text.bare_secrets import masked_turns

# The models are fitted on this many of the newest messages. What is counted covers them all.
MOST_FITTED = 200_000
# Before the first training, only this many of the newest messages are learned from, to start quickly.
MOST_UNTRAINED = 10_000
_BLOCK = 50_000


@contextmanager
def scan(
    store: Store, team: Iterable[str], most: int, progress: Progress
) -> Iterator[tuple[History, Iterator[list[Message]]]]:
    """The `most` newest messages, and the older ones in blocks, all as of one position of the log."""
    with store.snapshot() as snapshot:
        older = max(snapshot.count - most, 0)
        with progress.step("Reading messages", snapshot.count - older) as advance:
            newest = []
            for message in snapshot.messages(start=older):
                newest.append(message)
                advance(1)
        earlier = store.surroundings(newest)[0] if older else []
        members = frozenset(store.alias_map().people(team))
        history = History(**vars(snapshot.records), messages=newest, earlier=earlier, team=members)

        def blocks() -> Iterator[list[Message]]:
            messages = snapshot.messages(end=older)
            with progress.step("Reading older messages", older) as advance:
                while block := list(islice(messages, _BLOCK)):
                    yield block
                    advance(len(block))

        yield history, blocks() if older else iter(())


def stream(
    store: Store,
    history: History,
    older: Iterable[list[Message]],
    community: Community,
    components: Sequence[Component] = (),
) -> None:
    """Teach a new community everything, and the components the older messages."""
    community.begin(history)
    for component in components:
        for channel in history.channels:
            component.note(channel)
    for block in older:
        community.see_all(block)
        if components:
            _observe_block(store, block, components)
    for component in components:
        component.remove(_labelled_later(history.earlier, history.messages))
    community.finish(history)


def teach(component: Component, history: History) -> None:
    """Have it learn a history without fitting anything."""
    for channel in history.channels:
        component.note(channel)
    for exchange in history.exchanges:
        component.observe(exchange)
    records: list[Channel | Feedback | Placement] = [
        *history.channels,
        *history.feedback,
        *history.placements,
    ]
    for record in records:
        component.note(record)


def replay(component: Component, future: Iterable[Exchange]) -> Iterator[Exchange]:
    """Each exchange, which the component and its community learn once the caller has asked about it."""
    for exchange in future:
        yield exchange
        component.resources.community.observe(exchange)
        component.observe(exchange)


def _observe_block(store: Store, block: list[Message], components: Sequence[Component]) -> None:
    before, after = store.surroundings(block)
    for component in components:
        component.remove(_labelled_later(before, block))
    for exchange in islice(exchanges([*before, *block, *after]), len(before), len(before) + len(block)):
        for component in components:
            component.observe(exchange)


def _labelled_later(before: list[Message], block: list[Message]) -> Removal:
    """Messages that were observed before a distant reply showed that they may be secrets."""
    parents = {each.key: each for each in before}
    replies = ((parents.get((each.channel, each.reply_to or "")), each) for each in block)
    return Removal(
        tuple(
            parent.key
            for parent, reply in replies
            if parent and masked_turns([parent, reply])[0] is not parent
        )
    )
