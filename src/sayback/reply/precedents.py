"""The messages that were lately answered in few words, so that a like message recalls the answer."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Self

import numpy as np

from sayback.arrays import Bools, Floats, Ints, load_part, save_part
from sayback.events import Removal
from sayback.index.table import fingerprint
from sayback.message import Message
from sayback.models.encoder import DIMENSIONS
from sayback.reply.dialogue import Dialogue

KEPT = 2_000
_UNRELATED = 0.6

Embed = Callable[[str], Floats]


class Precedents:
    """A ring of sentence vectors. Each gets a serial number, which its answer's use refers to."""

    def __init__(self) -> None:
        self._vectors: Floats = np.zeros((KEPT, DIMENSIONS), np.float32)
        # Fingerprints of what each was read from: the author and channel, and two turns' keys and texts.
        self._sources: Ints = np.zeros((KEPT, 6), np.int64)
        self._added = 0
        self.waiting: dict[int, Sequence[Message]] = {}

    @property
    def waiting_texts(self) -> list[str]:
        return [_focus(context) for context in self.waiting.values()]

    def add(self, context: Sequence[Message]) -> int:
        """Reading waits for `flush`, as a long backlog would overwrite most of its own work."""
        slot = self._added % KEPT
        self.waiting[slot], self._sources[slot] = context, _sources_of(context)
        self._added += 1
        return self._added - 1

    def remove(self, removal: Removal) -> None:
        gone = [fingerprint(*key) for key in removal.messages]
        gone += map(fingerprint, removal.people)
        gone += [fingerprint("#", removal.channel, "")] if removal.channel else []
        self._drop(np.isin(self._sources[:, :4], gone))

    def revise(self, edited: Message) -> None:
        """Drop what was read from a message's earlier text."""
        key, text = fingerprint(*edited.key), fingerprint(edited.text, edited.subject)
        self._drop((self._sources[:, 2:4] == key) & (self._sources[:, 4:] != text))

    def _drop(self, is_gone: Bools) -> None:
        for slot in is_gone.nonzero()[0].tolist():
            self._vectors[slot] = self._sources[slot] = 0
            self.waiting.pop(slot, None)

    def flush(self, embed: Embed) -> None:
        while self.waiting:
            slot, context = self.waiting.popitem()
            self._vectors[slot] = embed(_focus(context))

    def likeness(self, vector: Floats, serials: Ints) -> Floats:
        """From 0 for an unrelated or long-gone message to 1 for the same one."""
        cosines = (self._vectors[: max(self._added, 1)] @ vector).take(serials % KEPT, mode="clip")
        likeness: Floats = np.square(np.maximum(cosines - _UNRELATED, 0) / (1 - _UNRELATED))
        return likeness * (serials >= max(self._added - KEPT, 0))

    def save(self, folder: Path) -> None:
        arrays = {"vectors": self._vectors[: self._added], "sources": self._sources[: self._added]}
        save_part(folder, "precedents", arrays, {"added": self._added})

    @classmethod
    def load(cls, folder: Path) -> Self:
        arrays, facts = load_part(folder, "precedents")
        precedents = cls()
        precedents._vectors[: len(arrays["vectors"])] = arrays["vectors"]
        precedents._sources[: len(arrays["sources"])] = arrays["sources"]
        precedents._added = facts["added"]
        return precedents


def _focus(context: Sequence[Message]) -> str:
    return Dialogue.of(context, context[-1].channel).focus


def _sources_of(context: Sequence[Message]) -> list[int]:
    turns = context[-2:][0], context[-1]
    sources = [fingerprint(turns[1].author), fingerprint("#", turns[1].channel, "")]
    return [*sources, *(fingerprint(*t.key) for t in turns), *(fingerprint(t.text, t.subject) for t in turns)]
