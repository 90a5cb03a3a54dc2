"""Who has said what to whom: one table of uses, in order of time, that every habit is counted from."""

from collections import Counter
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np

from sayback.arrays import Floats, Ints, load_part, save_part
from sayback.community.privacy import Witness
from sayback.events import Removal
from sayback.index.numbering import NOBODY, Numbering
from sayback.index.table import Table, fingerprint
from sayback.reply.wording import Kind, Wording

# How many of the newest uses are read: the community's, and one person's or one phrase's.
_MOST_RECENT, _MOST_FOUND = 30_000, 10_000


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
    """Some of the uses, oldest first. They hold only until the table next changes."""

    def __init__(self, table: Table, rows: Ints | slice) -> None:
        self._table, self.rows = table, rows

    def __len__(self) -> int:
        return self.rows.stop - self.rows.start if isinstance(self.rows, slice) else len(self.rows)

    def __getitem__(self, column: Column) -> Ints:
        return self._table[column][self.rows]

    def where(self, column: Column, *wanted: int) -> "Uses":
        values = self[column]
        mask = values == int(wanted[0])
        for value in wanted[1:]:
            mask |= values == int(value)
        rows = self.rows
        return Uses(self._table, mask.nonzero()[0] + rows.start if isinstance(rows, slice) else rows[mask])

    def newest(self, count: int) -> "Uses":
        rows = self.rows
        newest = (
            slice(max(rows.stop - count, rows.start), rows.stop) if isinstance(rows, slice) else rows[-count:]
        )
        return Uses(self._table, newest)


class Habits:
    """Recency is a use's place in time order, so a late arrival counts as the old news that it is."""

    def __init__(self) -> None:
        self._table = Table(len(Column), indexed=(Column.MESSAGE, Column.PHRASE, Column.AUTHOR))
        self.phrases, self._strings = Numbering[str](), Numbering[str]()
        self._witnesses = Numbering[Witness]()
        # The latest time so far, and how many uses have arrived with an earlier one.
        self._latest = self._late = 0
        self._witnesses_of: dict[int, list[Witness]] = {}
        self._recent: Uses | None = None

    @property
    def uses(self) -> Uses:
        """All of them, which only training and the operator have time for."""
        return self._in_order(np.flatnonzero(self._table.alive.values))

    @property
    def recent(self) -> Uses:
        """The community's newest."""
        if self._recent is None:
            table, stray = self._table, min(self._late + self._table.tombstones, 10 * _MOST_RECENT)
            start = max(len(table) - _MOST_RECENT - stray, 0)
            if stray:
                self._recent = self._in_order(start + np.flatnonzero(table.alive.values[start:]))
            else:
                self._recent = Uses(table, slice(start, len(table)))
        return self._recent.newest(_MOST_RECENT)

    def of_author(self, person: str | None) -> Uses:
        return self._in_order(self._table.find(Column.AUTHOR, self.number(person), _MOST_FOUND))

    def of_phrase(self, phrase: str) -> Uses:
        """Where it was written, which leaves out taps and reactions."""
        uses = self._in_order(self._table.find(Column.PHRASE, self.phrases.find(phrase), _MOST_FOUND))
        return uses.where(Column.KIND, Kind.REPLY, Kind.OPENER, Kind.REMARK)

    def number(self, string: str | None) -> int:
        """The number of a person, channel or language. One never seen matches no use."""
        return self._strings.find(string)

    def witnesses(self, phrase: str) -> list[Witness]:
        number = self.phrases.find(phrase)
        if number not in self._witnesses_of:
            found = np.unique(self.of_phrase(phrase)[Column.WITNESS]).tolist()
            self._witnesses_of[number] = [self._witnesses.values[at] for at in found]
        return self._witnesses_of[number]

    def tally(self, uses: Uses, column: Column) -> Counter[str]:
        numbers = Counter(uses[column].tolist())
        return Counter({self._strings.values[n]: count for n, count in numbers.items() if n != NOBODY})

    def add(self, use: Use) -> None:
        phrase = self.phrases.add(use.wording.phrase)
        strings = (use.wording.text, use.author, use.recipient, use.channel, use.language)
        row = [use.time, fingerprint(use.channel, use.message), use.wording.kind, phrase]
        row += [*map(self._strings.add, strings), self._witnesses.add(use.witness), use.prompt, use.is_mail]
        self._table.append(row)
        self._late += use.time < self._latest
        self._latest, self._recent = max(self._latest, use.time), None
        self._witnesses_of.pop(phrase, None)

    def remove(self, removal: Removal) -> None:
        table = self._table
        found = [table.find_any(Column.MESSAGE, (fingerprint(*key) for key in removal.messages))]
        found.append(table.find_any(Column.AUTHOR, map(self.number, removal.people)))
        if removal.channel:
            found.append(np.flatnonzero(table[Column.CHANNEL] == self.number(removal.channel)))
        self.drop(Uses(table, np.concatenate(found)))

    def drop(self, uses: Uses) -> None:
        for phrase in set(uses[Column.PHRASE].tolist()):
            self._witnesses_of.pop(phrase, None)
        self._table.remove(np.r_[uses.rows])
        self._recent = None

    def flush(self) -> None:
        self._table.flush()

    def compact(self) -> None:
        """Put the uses in order, and drop the removed ones with their texts. Every number changes."""
        table = self._table
        table.keep(np.r_[self.uses.rows])
        self.phrases.compact(table[Column.PHRASE])
        self._witnesses.compact(table[Column.WITNESS])
        self._strings.compact(*(table[column] for column in range(Column.TEXT, Column.LANGUAGE + 1)))
        self._late, self._recent, self._witnesses_of = 0, None, {}

    def save(self, folder: Path) -> None:
        facts = {
            "phrases": self.phrases.values,
            "strings": self._strings.values,
            "witnesses": self._witnesses.values,
        }
        save_part(folder, "habits", self._table.to_arrays(), {**facts, "time": [self._latest, self._late]})

    @classmethod
    def load(cls, folder: Path) -> Self:
        arrays, facts = load_part(folder, "habits")
        habits = cls()
        habits._table.restore(arrays)
        habits.phrases, habits._strings = Numbering(facts["phrases"]), Numbering(facts["strings"])
        saved = facts["witnesses"][::-1]
        del facts["witnesses"]
        # Each is let go as it is converted, or a long history's would all be in memory twice.
        habits._witnesses = Numbering(Witness.from_json(saved.pop()) for _ in range(len(saved)))
        habits._latest, habits._late = facts["time"]
        return habits

    def _in_order(self, rows: Ints) -> Uses:
        order = self._table[Column.TIME][rows].argsort(kind="stable") if self._late else slice(None)
        return Uses(self._table, rows[order])


def smoothed(prior: Floats, counts: Floats, strength: float) -> Floats:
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
