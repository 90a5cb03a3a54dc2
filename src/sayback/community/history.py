"""The part of a history that is held in memory, for fitting and for evaluation."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from sayback.community.pairs import Exchange, exchanges
from sayback.events import Records
from sayback.message import Message


@dataclass(frozen=True, kw_only=True)
class History(Records):
    """The newest messages, oldest first. `earlier` has those from before them that they follow or answer."""

    messages: list[Message] = field(default_factory=list)
    earlier: list[Message] = field(default_factory=list)
    # Those whom the settings name as readers of every conversation.
    team: frozenset[str] = frozenset()

    @cached_property
    def exchanges(self) -> list[Exchange]:
        return list(exchanges([*self.earlier, *self.messages]))[len(self.earlier) :]

    def before(self, index: int) -> "History":
        """As it stood just before one of its messages. A record with no time is taken to be later."""
        end = self.messages[index].time
        return replace(
            self,
            messages=self.messages[:index],
            interactions=[each for each in self.interactions if end and each.time and each.time < end],
            feedback=[each for each in self.feedback if end and each.time and each.time < end],
        )
