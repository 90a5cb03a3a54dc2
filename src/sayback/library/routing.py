"""Joins routing to a home: its part of a bundle, and the log's events."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from sayback.arrays import Floats, has_part
from sayback.events import Channel, Deletion, Edit, Erasure, Event, Placement
from sayback.library.lazy_job import LazyJob, Opening
from sayback.privacy import Privacy
from sayback.route import PART
from sayback.route.movers import solver
from sayback.route.router import Router
from sayback.route.saved import blank_memory, load_router
from sayback.route.tuning import Tuning
from sayback.social.names import Names
from sayback.social.pairs import Exchange
from sayback.text.pretrained import load_encoder

_FEW = 8


class Routing(LazyJob):
    def __init__(self, opening: Opening) -> None:
        super().__init__(opening)
        self._encoder = load_encoder(opening.encoder, opening.progress)
        folder = opening.folder if opening.folder and has_part(opening.folder, PART) else None
        self._is_saved = folder is not None
        if folder:
            self.router = load_router(folder, Privacy(), self._embed)
        else:
            self.router = Router(blank_memory(Privacy(), self._embed), Tuning())
        solver()

    def start(self, privacy: Privacy, names: Names) -> bool:
        self.router.memory.directory.privacy = privacy
        return self._is_saved

    def follow(self, event: Event, exchange: Exchange | None) -> None:
        memory = self.router.memory
        match event:
            case _ if exchange:
                memory.learn(exchange, again=isinstance(event, Edit))
            case Deletion():
                memory.forget_messages(event.channel, [event.id])
            case Erasure():
                memory.forget(event)
            case Channel():
                memory.see(event)
            case Placement():
                memory.confirm(event)

    def withdraw(self, messages: Sequence[tuple[str, str]]) -> None:
        ids = defaultdict(list)
        for channel, id_ in messages:
            ids[channel].append(id_)
        for channel, its_ids in ids.items():
            self.router.memory.forget_messages(channel, its_ids)

    def settle(self) -> None:
        self.router.memory.settle()

    def _embed(self, texts: Sequence[str]) -> Floats:
        if len(texts) > _FEW:
            return self._encoder.encode_all(texts)
        # Through the encoder's own memory: a message is often routed, then stored, then answered.
        return np.array([self._encoder.encode(text) for text in texts])
