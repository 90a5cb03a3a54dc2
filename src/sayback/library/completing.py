"""Joins completion to a home: its part of a bundle, and the log's events."""

from collections.abc import Sequence

from sayback.arrays import has_part
from sayback.complete.completer import Completer
from sayback.complete.corpus import PART, Corpus
from sayback.complete.memory import Memory
from sayback.complete.tuning import Tuning
from sayback.events import Channel, Deletion, Edit, Erasure, Event, Person, Review
from sayback.library.lazy_job import LazyJob, Opening
from sayback.privacy import Privacy
from sayback.reply.review import Decisions
from sayback.social.names import Names
from sayback.social.pairs import Exchange
from sayback.text.pretrained import load_encoder
from sayback.text.sensitive import sensitivity_test


class Completing(LazyJob):
    completer: Completer

    def __init__(self, opening: Opening) -> None:
        super().__init__(opening)
        saved = opening.folder if opening.folder and has_part(opening.folder, PART) else None
        self._corpus = Corpus.load(saved) if saved else None
        self._tuning = Tuning.load(saved) if saved else Tuning()
        self._is_sensitive = sensitivity_test(
            load_encoder(opening.encoder, opening.progress), opening.progress
        )

    def start(self, privacy: Privacy, names: Names) -> bool:
        memory = Memory(privacy, names, self._corpus)
        self.completer = Completer(memory, self._tuning, is_sensitive=self._is_sensitive)
        self._review()
        return self._corpus is not None

    def follow(self, event: Event, exchange: Exchange | None) -> None:
        memory = self.completer.memory
        match event:
            case _ if exchange:
                memory.learn(exchange, again=isinstance(event, Edit))
            case Deletion():
                memory.forget(Erasure(channel=event.channel, message=event.id))
            case Erasure():
                memory.forget(event)
            case Review():
                self._review()
            case Channel():
                memory.see(event.channel)
            case Person():
                memory.see(None)

    def withdraw(self, messages: Sequence[tuple[str, str]]) -> None:
        self.completer.memory.withdraw(messages)

    def settle(self) -> None:
        self.completer.memory.settle()

    def _review(self) -> None:
        reviews = self.opening.store.reviews()
        self.completer.memory.review(reviews)
        self.completer.memory.blocked = Decisions.of(reviews).blocked
