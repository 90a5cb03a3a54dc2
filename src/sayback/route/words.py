"""What routing reads in a text."""

import zlib
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import regex

from sayback.arrays import Ints
from sayback.text.prepare import prepare
from sayback.text.secrets import mask_secrets
from sayback.text.tokens import UNSPACED, words
from sayback.text.wordlists import read_words

EMPTY_WORDS = read_words("topics", "empty")
_READ = 3_000
_STEM = 5
_FEWEST_WORDS = 3
# A nudge interrupts someone, so it needs a sentence with a subject.
_FEWEST_TO_NUDGE = 6
FEWEST_TOPIC_WORDS = 2
_TERM = regex.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")
_TOPIC_WORD = regex.compile(r"\p{Han}|(?!(?:\D*\d){3})\p{L}[\w']{1,29}")
_MENTION = regex.compile(r"@\{name\}")


@dataclass(frozen=True, slots=True)
class TextFeatures:
    """`terms` are hashes, which only rank, so they cover links, code and names. `words` may be shown."""

    prepared: str
    terms: Ints
    words: tuple[str, ...]
    length: int

    @classmethod
    def of(cls, text: str, empty_words: Collection[str] = EMPTY_WORDS) -> Self:
        prepared = prepare(text)
        said = words(_MENTION.sub("", prepared))
        topical = (word.removesuffix("'s") for word in said if word not in empty_words)
        kept = tuple(word for word in topical if _TOPIC_WORD.fullmatch(word))
        return cls(prepared, _terms(_TERM.findall(mask_secrets(text[:_READ]).lower())), kept, len(said))

    @property
    def is_worth_learning(self) -> bool:
        return self.length >= _FEWEST_WORDS

    @property
    def has_subject(self) -> bool:
        return self.length >= _FEWEST_TO_NUDGE and len(set(self.words)) >= FEWEST_TOPIC_WORDS


def term_of(word: str) -> int:
    """Even, where a stem's is odd."""
    return zlib.crc32(word.encode("utf-8", "replace")) & ~1


def _terms(found: Iterable[str]) -> Ints:
    distinct = set(found)
    hashes = {term_of(word) for word in distinct} | {term_of(word[:_STEM]) | 1 for word in distinct}
    return np.array(sorted(hashes), np.uint32)
