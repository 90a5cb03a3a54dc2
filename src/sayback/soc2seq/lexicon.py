"""Turns words and places into the numbers that the network reads, in training and answering alike."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from sayback.soc2seq.places import NOWHERE, Place
from sayback.text.tokens import tokens

END = 0  # Also starts a reply, and closes each turn that the encoder reads.
UNKNOWN = 1
RESERVED = ("<end>", "<unknown>")
_CHARACTERS_PER_TOKEN = 20


@dataclass(frozen=True, slots=True)
class Persona:
    """Who writes, and where. `neighbours` weighs the people whom a newcomer has interacted with."""

    person: str | None = None
    place: Place = NOWHERE
    neighbours: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Lexicon:
    """The model reads all of `words` and can write the first `reply_words` of them."""

    words: Sequence[str]
    reply_words: int
    # How many different words of the training replies were left out, and so share UNKNOWN.
    unknown_words: int
    # For each level, the places with a vector of their own. They count from 1: row 0 is any other.
    places: Sequence[Sequence[str]]
    post_tokens: int
    earlier_tokens: int

    def post_ids(self, post: str, earlier: str = "") -> list[int]:
        ids = [*self._turn_ids(post, self.post_tokens), END]
        return [*self._turn_ids(earlier, self.earlier_tokens), END, *ids] if self.earlier_tokens else ids

    def reply_ids(self, reply: Sequence[str]) -> list[int]:
        ids = (self._ids.get(word, UNKNOWN) for word in reply)
        return [id_ if id_ < self.reply_words else UNKNOWN for id_ in ids]

    def place_rows(self, place: Place) -> list[int]:
        return [rows.get(key, 0) for rows, key in zip(self._place_rows, place, strict=True)]

    @property
    def unknown_share(self) -> float:
        """The log of one unknown word's share in the probability of them all."""
        return -math.log(max(self.unknown_words, 1))

    def _turn_ids(self, text: str, limit: int) -> list[int]:
        """A long message names its topic first and asks its question last, so both ends are kept."""
        reach = limit * _CHARACTERS_PER_TOKEN
        found = tokens(text if len(text) <= 2 * reach else f"{text[:reach]} {text[len(text) - reach :]}")
        if len(found) > limit:
            found = found[: limit // 2] + found[-limit // 2 :]
        return [self._ids.get(token, UNKNOWN) for token in found]

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {word: id_ for id_, word in enumerate(self.words) if id_ >= len(RESERVED)}

    @cached_property
    def _place_rows(self) -> list[dict[str, int]]:
        return [{key: row for row, key in enumerate(level, 1)} for level in self.places]
