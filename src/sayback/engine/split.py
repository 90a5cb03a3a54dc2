"""Where a history is cut into a past to learn from and a future to be tested on."""

from dataclasses import dataclass
from datetime import UTC
from typing import Self

from sayback.community.history import History
from sayback.community.pairs import Exchange
from sayback.engine.options import EvalOptions
from sayback.errors import SaybackError


@dataclass(frozen=True, slots=True)
class Split:
    history: History
    past: History
    future: list[Exchange]
    options: EvalOptions

    @classmethod
    def of(cls, history: History, options: EvalOptions) -> Self:
        messages = history.messages
        if options.split:
            start = options.split if options.split.tzinfo else options.split.replace(tzinfo=UTC)
            first = next(
                (at for at, each in enumerate(messages) if each.time and each.time >= start), len(messages)
            )
        else:
            first = int(len(messages) * (1 - options.test_share))
        if not 0 < first < len(messages):
            raise SaybackError(
                f"That split of {len(messages):,} messages leaves nothing to train on or nothing to test on. "
                "Import more history, or choose another split."
            )
        return cls(history, history.before(first), history.exchanges[first:], options)
