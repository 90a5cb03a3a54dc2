"""Everything that has been written, as one array of words with an index of what follows what.

An n-gram's count is the number of places where it stands. Each place leads back to its message, so
counts can be split by author and recipient, held to the privacy rule, and undone.
"""

from array import array
from collections.abc import Collection, Sequence
from hashlib import blake2b
from itertools import pairwise
from pathlib import Path
from typing import Self

import numpy as np

from sayback.arrays import Bools, Ints, load_part, runs, save_part
from sayback.complete.growing import Growing
from sayback.complete.vocabulary import EDGE_ID, REMOVED_ID, Vocabulary
from sayback.complete.words import EDGE
from sayback.events import Erasure
from sayback.message import Message
from sayback.privacy import Witness

NOBODY = -1
PART = "completion"
_MOST_LIVE = 200_000
_COLUMNS = ("start", "end", "author", "channel", "contact", "circle")


class Corpus:
    """A message's words stand between two edges. Its row gives where, who wrote it, and to whom."""

    def __init__(self, vocabulary: Vocabulary | None = None) -> None:
        self.vocabulary = vocabulary or Vocabulary()
        self.words, self.spellings, self.rows = (Growing(np.int32) for _ in range(3))
        self.start, self.end, self.author, self.channel, self.contact, self.circle = (
            Growing(np.int32) for _ in _COLUMNS
        )
        self.alive = Growing(np.bool_)
        self._keys = Growing(np.int64)
        # People, channels and contacts share one numbering.
        self.labels: dict[str, int] = {}
        # A circle is the messages that have the same readers, whoever wrote them.
        self.circles: dict[Witness, int] = {}
        self._index = _Index(self.words.values)
        # The live layer: for each word, the places after it that are newer than the index.
        self._live: dict[int, array[int]] = {}
        self._listed = 0

    def label(self, name: str | None) -> int:
        """A name never seen gets a number that matches nothing, not even a message without an author."""
        return self.labels.get(name or "", NOBODY - 1)

    def add(self, message: Message, spellings: list[str], contact: str, circle: Witness) -> int:
        row, start = len(self.alive), len(self.words) + 1
        spelt = self.vocabulary.number([EDGE, *spellings, EDGE])
        self.spellings.extend(spelt)
        self.words.extend(self.vocabulary.word_of.values[spelt])
        self.rows.extend([row] * len(spelt))
        self.start.extend([start])
        self.end.extend([len(self.words)])
        for column, name in (
            (self.author, message.author),
            (self.channel, message.channel),
            (self.contact, contact),
        ):
            column.extend([self.labels.setdefault(name, len(self.labels)) if name else NOBODY])
        self.circle.extend([self.circles.setdefault(circle, len(self.circles))])
        self.alive.extend([True])
        self._keys.extend([_key(*message.key)])
        return row

    def holds(self, message: Message, spellings: list[str], contact: str, circle: Witness) -> bool:
        """Whether adding it again would change nothing, as when only its reactions were edited."""
        rows = self.covered_by(Erasure(channel=message.channel, message=message.id))
        return (
            len(rows) == 1
            and self.circle.values[rows[0]] == self.circles.get(circle)
            and self.contact.values[rows[0]] == self.label(contact)
            and self.author.values[rows[0]] == self.label(message.author)
            and self.spellings.values[self.places_in(rows)[:-1]].tolist() == self.vocabulary.number(spellings)
        )

    def covered_by(self, erasure: Erasure) -> Ints:
        if erasure.channel and erasure.message:
            covered = self._keys.values == _key(erasure.channel, erasure.message)
        elif erasure.channel:
            covered = self.channel.values == self.label(erasure.channel)
        else:
            covered = self.author.values == self.label(erasure.user)
        return np.flatnonzero(covered & self.alive.values)

    def rows_of(self, messages: Collection[tuple[str, str]]) -> Ints:
        """Each message is given by its channel and id."""
        return np.flatnonzero(
            np.isin(self._keys.values, [_key(*key) for key in messages]) & self.alive.values
        )

    def remove_word(self, word: int, author: str | None) -> None:
        places = np.flatnonzero(self.words.values == word)
        if author:
            places = places[self.author.values[self.rows.values[places]] == self.label(author)]
        self.words.values[places] = self.spellings.values[places] = REMOVED_ID

    def places_in(self, rows: Ints) -> Ints:
        """Of each message's words and its closing edge."""
        starts = self.start.values[rows].astype(np.intp)
        return runs(starts, self.end.values[rows] - starts)

    def remaining(self, places: Ints) -> Ints:
        """Those of the places whose messages have not been forgotten."""
        kept: Ints = places[self.alive.values[self.rows.values[places]]]
        return kept

    def is_common(self, places: Ints) -> Bools:
        """Whether each holds a common word, with no capital unless it opens a sentence."""
        vocabulary, spellings = self.vocabulary, self.spellings.values
        here, before = spellings[places], spellings[places - 1]
        is_name = vocabulary.capitalised.values[here] & ~vocabulary.final.values[before]
        is_common: Bools = vocabulary.common.values[here] & ~is_name
        return is_common

    def circles_at(self, places: Ints) -> Ints:
        circles: Ints = self.circle.values[self.rows.values[places]]
        return circles

    def newest(self, chosen: Bools, places: int) -> Ints:
        """The newest of the chosen messages that remain, up to about so many words."""
        rows = np.flatnonzero(chosen & self.alive.values)[-places // 2 :]
        newer = np.cumsum((self.end.values[rows] - self.start.values[rows])[::-1])
        return rows[max(len(rows) - int(newer.searchsorted(places)) - 1, 0) :]

    def after(self, context: Sequence[int], most: int) -> Ints:
        """The newest places that follow the one or two words of `context`, oldest first."""
        self.settle()
        indexed = self._index.after(context)[-most:]
        if context[-1] not in self._live:
            return indexed.astype(np.intp)
        late = np.array(self._live[context[-1]], np.intp)
        if len(context) == 2:
            late = late[self.words.values[late - 2] == context[0]]
        return np.concatenate([indexed, late])[-most:]

    def settle(self) -> None:
        """List the places that are newer than the index or, if they are many, build it again."""
        words = self.words.values
        if len(words) == self._listed:
            return
        if len(words) - self._index.size > _MOST_LIVE:
            self._index, self._live = _Index(words), {}
        else:
            for place, (before, word) in enumerate(
                pairwise(words[self._listed :].tolist()), self._listed + 1
            ):
                if before != EDGE_ID or word != EDGE_ID:
                    self._live.setdefault(before, array("q")).append(place)
        self._listed = len(words)

    def save(self, folder: Path) -> None:
        """Only the spellings that are in use, so that no file holds a word that was removed."""
        used = np.zeros(len(self.vocabulary.spellings), bool)
        used[:3] = used[self.spellings.values] = True
        arrays = {name: getattr(self, name).values for name in (*_COLUMNS, "alive")}
        arrays |= {
            "keys": self._keys.values,
            "spellings": (used.cumsum() - 1)[self.spellings.values].astype(np.int32),
        }
        facts = {
            "spellings": [self.vocabulary.spellings[at] for at in np.flatnonzero(used)],
            "labels": list(self.labels),
            "circles": list(self.circles),
        }
        save_part(folder, PART, arrays, facts)

    @classmethod
    def load(cls, folder: Path) -> Self:
        arrays, facts = load_part(folder, PART)
        corpus = cls(Vocabulary(facts["spellings"]))
        corpus._keys.extend(arrays.pop("keys"))
        for name, values in arrays.items():
            getattr(corpus, name).extend(values)
        corpus.words.extend(corpus.vocabulary.word_of.values[arrays["spellings"]])
        corpus.rows.extend(np.repeat(np.arange(len(corpus.alive)), arrays["end"] - arrays["start"] + 1))
        corpus.labels = {name: at for at, name in enumerate(facts["labels"])}
        corpus.circles = {Witness.from_json(saved): at for at, saved in enumerate(facts["circles"])}
        corpus._index, corpus._listed = _Index(corpus.words.values), len(corpus.words)
        return corpus


class _Index:
    """Every place, sorted by the word before it and again by the two before it."""

    def __init__(self, words: Ints) -> None:
        self.size = len(words)
        places = np.flatnonzero((words[1:] != EDGE_ID) | (words[:-1] != EDGE_ID)) + 1
        last = words[places - 1].astype(np.int64)
        self._tables = [_grouped(keys, places) for keys in (last, last << 32 | words[places - 2])]

    def after(self, context: Sequence[int]) -> Ints:
        keys, starts, places = self._tables[len(context) - 1]
        key = context[0] if len(context) == 1 else context[1] << 32 | context[0]
        at = keys.searchsorted(key)
        return places[starts[at] : starts[at + 1]] if at < len(keys) and keys[at] == key else places[:0]


def _grouped(keys: Ints, places: Ints) -> tuple[Ints, Ints, Ints]:
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    return keys[starts], np.append(starts, len(keys)).astype(np.int32), places[order].astype(np.int32)


def _key(channel: str, id_: str) -> int:
    digest = blake2b(repr((channel, id_)).encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little", signed=True)
