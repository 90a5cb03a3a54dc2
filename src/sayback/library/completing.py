"""Joins completion to a home: its part of a bundle, the log's events, and the language model."""

import logging
from pathlib import Path

from sayback.arrays import has_part
from sayback.complete.completer import Completer
from sayback.complete.corpus import PART, Corpus
from sayback.complete.memory import Memory
from sayback.complete.tuning import Tuning
from sayback.errors import SaybackError
from sayback.events import Channel, Deletion, Edit, Erasure, Event, Person, Review
from sayback.privacy import Privacy
from sayback.progress import SILENT, Progress
from sayback.social.names import Names
from sayback.social.pairs import Exchange
from sayback.store import Store
from sayback.text.language_model import LanguageModel
from sayback.text.pretrained import load_encoder, load_language_model
from sayback.text.sensitive import sensitivity_test

logger = logging.getLogger("sayback")


def open_completer(
    folder: Path | None, privacy: Privacy, names: Names, *, encoder: str, progress: Progress
) -> tuple[Completer, bool]:
    """The completer, and whether it came from the bundle. If not, it must read the whole log."""
    saved = folder if folder and has_part(folder, PART) else None
    memory = Memory(privacy, names, Corpus.load(saved) if saved else None)
    is_sensitive = sensitivity_test(load_encoder(encoder, progress), progress)
    return Completer(memory, Tuning.load(saved) if saved else Tuning(), is_sensitive=is_sensitive), bool(
        saved
    )


def follow(memory: Memory, event: Event, exchange: Exchange | None, store: Store) -> None:
    """`exchange` places the message, if the event has one."""
    match event:
        case _ if exchange:
            memory.learn(exchange, again=isinstance(event, Edit))
        case Deletion():
            memory.forget(Erasure(channel=event.channel, message=event.id))
        case Erasure():
            memory.forget(event)
        case Review():
            memory.review(store.reviews())
        case Channel():
            memory.see(event.channel)
        case Person():
            memory.see(None)


class OptionalModel:
    """The language model, if it can be had. A failure is reported once, and not tried again."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._model: LanguageModel | None = None
        self._has_failed = False

    def get(self, *, lite: bool) -> LanguageModel | None:
        if not (lite or self._model or self._has_failed):
            try:
                self._model = load_language_model(self._progress)
            except SaybackError as error:
                self._has_failed = True
                say = logger.warning if self._progress is SILENT else self._progress.note
                say(f"Completion runs as lite, without its language model. {error}")
        return None if lite else self._model
