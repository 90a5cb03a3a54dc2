"""Who has said what to whom: one table of uses, in order of time, that every habit is counted from."""

import hashlib
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np

from sayback.arrays import Bools, Floats, Ints, load_part, save_part
from sayback.events import Erasure
from sayback.privacy import Witness
from sayback.reply.wording import Kind, Wording

NOBODY = -1
_UNKNOWN = -2


class Column(IntEnum):
    TIME = 0
    MESSAGE = 1
    KIND = 2
    PHRASE = 3
    TEXT = 4
    AUTHOR = 5
    RECIPIENT = 6
    CHANNEL = 7
    LANGUAGE = 8
    WITNESS = 9
    PROMPT = 10
    IS_MAIL = 11


@dataclass(frozen=True, slots=True, kw_only=True)
class Use:
    wording: Wording
    time: int
    author: str | None
    recipient: str | None = None
    channel: str | None = None
    message: str | None = None
    language: str | None = None
    # None for a tap or a reaction, which prove nothing about who has read the words.
    witness: Witness | None = None
    prompt: int = NOBODY
    is_mail: bool = False


class Uses:
    """Some of the uses, oldest first. It copies nothing, so it holds only until the table next changes."""

    def __init__(self, table: Ints, places: Ints | None = None) -> None:
        self._table, self._places = table, places

    def __len__(self) -> int:
        return int(self._table.shape[1]) if self._places is None else len(self._places)

    def __getitem__(self, column: Column) -> Ints:
        values: Ints = self._table[column]
        return values if self._places is None else values.take(self._places)

    def where(self, column: Column, *wanted: int) -> "Uses":
        values = self[column]
        mask = values == int(wanted[0])
        for value in wanted[1:]:
            mask |= values == int(value)
        return Uses(self._table, mask.nonzero()[0] if self._places is None else self._places[mask])

    def newest(self, count: int) -> "Uses":
        if self._places is None:
            return Uses(self._table[:, -count:])
        return Uses(self._table, self._places[-count:])


class _Numbering:
    def __init__(self, values: Iterable[str] = ()) -> None:
        self.values = list(values)
        self.numbers = {value: number for number, value in enumerate(self.values)}

    def add(self, value: str | None) -> int:
        if value is None:
            return NOBODY
        if value not in self.numbers:
            self.numbers[value] = len(self.values)
            self.values.append(value)
        return self.numbers[value]


class Habits:
    """Recency is a use's place in time order, so a late arrival counts as the old news that it is."""

    def __init__(self) -> None:
        self._table: Ints = np.empty((len(Column), 256), np.int64)
        self._size = 0
        self._phrases = _Numbering()
        self._strings = _Numbering()
        self._witness_numbers: dict[Witness, int] = {}
        self._witnesses: list[Witness] = []
        self._witnesses_of: dict[int, list[Witness]] = {}

    @property
    def uses(self) -> Uses:
        return Uses(self._table[:, : self._size])

    @property
    def phrases(self) -> list[str]:
        return self._phrases.values

    def phrase_number(self, phrase: str) -> int:
        return self._phrases.add(phrase)

    def number(self, string: str | None) -> int:
        """The number of a person, channel or language. One never seen matches no use."""
        return _UNKNOWN if string is None else self._strings.numbers.get(string, _UNKNOWN)

    def add(self, use: Use) -> None:
        phrase = self._phrases.add(use.wording.phrase)
        strings = (use.wording.text, use.author, use.recipient, use.channel, use.language)
        row = [use.time, _fingerprint(use.channel, use.message), use.wording.kind, phrase]
        row += [*map(self._strings.add, strings), self._witness_number(use.witness), use.prompt, use.is_mail]
        if self._size == self._table.shape[1]:
            self._table = np.pad(self._table, ((0, 0), (0, self._size + 256)))
        at = int(np.searchsorted(self._table[Column.TIME, : self._size], use.time, side="right"))
        self._table[:, at + 1 : self._size + 1] = self._table[:, at : self._size]
        self._table[:, at] = row
        self._size += 1
        self._witnesses_of.pop(phrase, None)

    def forget(self, erasure: Erasure) -> None:
        uses = self.uses
        if erasure.message:
            self._remove(uses[Column.MESSAGE] == _fingerprint(erasure.channel, erasure.message))
        elif erasure.channel:
            self._remove(uses[Column.CHANNEL] == self.number(erasure.channel))
        else:
            self._remove(uses[Column.AUTHOR] == self.number(erasure.user))

    def withdraw(self, messages: Collection[tuple[str, str]]) -> None:
        """Forget many messages in one pass. Each is given by its channel and id."""
        self._remove(np.isin(self.uses[Column.MESSAGE], [_fingerprint(*key) for key in messages]))

    def of_phrase(self, phrase: str) -> Uses:
        """Where it was written, which leaves out taps and reactions."""
        uses = self.uses.where(Column.PHRASE, self._phrases.numbers.get(phrase, _UNKNOWN))
        return uses.where(Column.KIND, Kind.REPLY, Kind.OPENER, Kind.REMARK)

    def witnesses(self, phrase: str) -> list[Witness]:
        number = self._phrases.numbers.get(phrase, _UNKNOWN)
        if number not in self._witnesses_of:
            found = np.unique(self.of_phrase(phrase)[Column.WITNESS]).tolist()
            self._witnesses_of[number] = [self._witnesses[at] for at in found]
        return self._witnesses_of[number]

    def tally(self, uses: Uses, column: Column) -> Counter[str]:
        numbers = Counter(uses[column].tolist())
        return Counter({self._strings.values[n]: count for n, count in numbers.items() if n != NOBODY})

    def _witness_number(self, witness: Witness | None) -> int:
        if witness is None:
            return NOBODY
        if witness not in self._witness_numbers:
            self._witness_numbers[witness] = len(self._witnesses)
            self._witnesses.append(witness)
        return self._witness_numbers[witness]

    def _remove(self, unwanted: Bools) -> None:
        if unwanted.any():
            self._table = np.ascontiguousarray(self._table[:, : self._size][:, ~unwanted])
            self._size = self._table.shape[1]
            self._witnesses_of.clear()

    def save(self, folder: Path) -> None:
        facts = {"phrases": self.phrases, "strings": self._strings.values, "witnesses": self._witnesses}
        save_part(folder, "habits", {"table": self._table[:, : self._size]}, facts)

    @classmethod
    def load(cls, folder: Path) -> Self:
        arrays, facts = load_part(folder, "habits")
        habits = cls()
        habits._table, habits._size = arrays["table"].copy(), arrays["table"].shape[1]
        habits._phrases, habits._strings = _Numbering(facts["phrases"]), _Numbering(facts["strings"])
        for saved in facts["witnesses"]:
            habits._witness_number(Witness.from_json(saved))
        return habits


def lean_on(prior: Floats, counts: Floats, strength: float) -> Floats:
    """Counts as shares, shrunk towards a broader distribution that is worth `strength` uses."""
    shares: Floats = (counts + strength * prior) / (counts.sum() + strength)
    return shares


def faded(phrases: Ints, half_life: float) -> tuple[Ints, Floats]:
    """The latest uses and their weights. Each is worth half as much after `half_life` more."""
    weights = _fading(half_life)
    phrases = phrases[-len(weights) :]
    return phrases, weights[len(weights) - len(phrases) :]


@cache
def _fading(half_life: float) -> Floats:
    return np.exp2(np.arange(1 - int(6 * half_life), 1) / half_life)


def _fingerprint(channel: str | None, message: str | None) -> int:
    digest = hashlib.blake2b(repr((channel, message)).encode(), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)
