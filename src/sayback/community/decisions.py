"""An operator's decisions about replies, folded into their present effect."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Protocol, Self

from sayback.events import Review
from sayback.text.canonical import canonical
from sayback.text.tokens import phrase_of


class Worded(Protocol):
    @property
    def phrase(self) -> str: ...
    @property
    def form(self) -> str: ...
    @property
    def intent(self) -> str: ...


@dataclass(frozen=True, slots=True)
class SavedReply:
    text: str
    intent: str
    examples: tuple[str, ...]


@dataclass
class Decisions:
    """Keyed by phrase. Naming a canonical form ("thanks") covers its other wordings, except to approve."""

    blocked: set[str] = field(default_factory=set)
    approved: set[str] = field(default_factory=set)
    moved: dict[str, str] = field(default_factory=dict)
    saved: dict[str, SavedReply] = field(default_factory=dict)
    approved_only: bool = False
    # Words that completion neither learns nor offers, each with whose it is. None means everyone's.
    removed_words: set[tuple[str | None, str]] = field(default_factory=set)

    @classmethod
    def of(cls, reviews: Iterable[Review]) -> Self:
        decisions = cls()
        for review in reviews:
            decisions._apply(review)
        return decisions

    def is_blocked(self, response: Worded) -> bool:
        named = response.phrase in self.blocked or response.form in self.blocked
        return named and response.phrase not in self.approved

    def allows(self, response: Worded) -> bool:
        return response.phrase in self.approved or not (self.approved_only or self.is_blocked(response))

    def intent_of(self, response: Worded) -> str:
        return self.moved.get(response.phrase) or self.moved.get(response.form) or response.intent

    def _apply(self, review: Review) -> None:
        phrase = phrase_of(review.reply)
        match review.action:
            case "block":
                self.blocked.add(phrase)
                self.approved.discard(phrase)
                self.saved.pop(phrase, None)
            case "approve":
                self.approved.add(phrase)
                self.blocked.discard(phrase)
            case "move" if review.intent:
                self.moved[phrase] = review.intent
            case "save":
                intent = review.intent or canonical(review.reply)
                self.saved[phrase] = SavedReply(review.reply, intent, review.examples)
                self.moved.pop(phrase, None)
            case "reset":
                self.blocked.discard(phrase)
                self.approved.discard(phrase)
                self.moved.pop(phrase, None)
                self.saved.pop(phrase, None)
            case "remove_word":
                self.removed_words.add((review.user, review.reply))
            case "approved_only" | "not_approved_only":
                self.approved_only = review.action == "approved_only"
