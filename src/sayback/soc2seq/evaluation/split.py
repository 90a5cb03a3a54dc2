"""Splits a history by time into the pairs and graphs that Soc2Seq is trained and tested on."""

from collections import deque
from dataclasses import dataclass, replace
from functools import cache

from sayback.community.history import History
from sayback.community.interactions import interactions_of
from sayback.community.neighbours import Neighbours
from sayback.community.pairs import Exchange, exchanges
from sayback.errors import SaybackError
from sayback.events import Interaction
from sayback.progress import SILENT, Progress
from sayback.soc2seq.graph import Graphs
from sayback.soc2seq.training.examples import Example, example_of
from sayback.text.prepare import prepare


@dataclass(frozen=True, slots=True)
class PairSplit:
    """`graphs` holds only what came before the test period."""

    past: list[Example]
    test: list[Example]
    graphs: Graphs


def split_history(history: History, test_share: float, progress: Progress = SILENT) -> PairSplit:
    """The newest messages are the test. In it, people carry the ties that they had just before the reply."""
    if not 0 < test_share < 1:
        raise SaybackError(f"A test share of {test_share} leaves nothing on one side. Use one such as 0.1.")
    messages = [message for message in history.messages if not message.deleted]
    first_test = int(len(messages) * (1 - test_share))
    places = {person.person: person.location for person in history.people}
    # An interaction with no time may come from the test period, so it is left out.
    dated = deque(sorted(((i.time, i) for i in history.interactions if i.time), key=lambda pair: pair[0]))
    prepared = cache(prepare)
    neighbours = Neighbours()
    past: list[Example] = []
    test: list[Example] = []
    past_ties: list[Interaction] = []

    def tie(interaction: Interaction, at: int) -> None:
        neighbours.add(interaction)
        if at < first_test:
            past_ties.append(interaction)

    with progress.step("Pairing posts and replies", len(messages)) as advance:
        for at, exchange in enumerate(exchanges(messages)):
            now = exchange.message.time
            while now and dated and dated[0][0] < now:
                tie(dated.popleft()[1], at)
            if _is_pair(exchange):
                *_, earlier, post = ["", *(prepared(turn.text) for turn in exchange.context[-2:])]
                example = example_of(exchange, post, prepared(exchange.message.text), places, earlier)
                if at < first_test:
                    past.append(example)
                else:
                    test.append(_with_ties(example, neighbours))
            for interaction in interactions_of(exchange):
                tie(interaction, at)
            advance(1)
    return PairSplit(past, test, Graphs.of(past_ties))


def _is_pair(exchange: Exchange) -> bool:
    return exchange.is_reply and exchange.message.learn


def _with_ties(example: Example, neighbours: Neighbours) -> Example:
    poster, replier = (
        replace(side, neighbours=neighbours.of(side.person or ""))
        for side in (example.poster, example.replier)
    )
    return replace(example, poster=poster, replier=replier)
