"""Finds a person's name in running text, a title or a file's name."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import regex

from sayback.text.memo import memoised
from sayback.text.tokens import UNSPACED

_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")
_PART = regex.compile(r"\p{L}[\p{L}\p{M}]{2,}")
_TOO_SLIGHT = regex.compile(r"[a-z]?|[0-9]{1,5}")
_LETTER = rf"(?![{UNSPACED}])[\p{{L}}\p{{M}}]"
_GAP = r"[^\p{L}\p{M}\p{N}]{0,3}"


class Spellings(NamedTuple):
    """`wholes` count in any case and with any marks between their words, as in `noor_khan`.

    `parts`, such as a first name, must be capitalised, since many are ordinary words too.
    """

    wholes: frozenset[tuple[str, ...]] = frozenset()
    parts: frozenset[str] = frozenset()

    @classmethod
    def of(cls, names: Iterable[str]) -> Self:
        names = list(names)
        spelled = (tuple(_WORD.findall(name.lower())) for name in names)
        wholes = {whole for whole in spelled if not _TOO_SLIGHT.fullmatch("".join(whole))}
        # An address is not made of names.
        parts = {part.capitalize() for name in names if "@" not in name for part in _PART.findall(name)}
        return cls(frozenset(wholes), frozenset(parts))

    def without(self, others: "Spellings") -> "Spellings":
        taken = others.wholes | {(part.lower(),) for part in others.parts}
        return Spellings(self.wholes - taken, self.parts - others.parts)

    def full_names(self) -> "Spellings":
        return Spellings(frozenset(whole for whole in self.wholes if len(whole) > 1))

    @property
    def pattern(self) -> regex.Pattern[str]:
        return _pattern(self)


@memoised(256)
def _pattern(spellings: Spellings) -> regex.Pattern[str]:
    wholes = sorted(spellings.wholes, key=lambda whole: (-len("".join(whole)), whole))
    choices = [f"(?i:{_GAP.join(map(regex.escape, whole))})" for whole in wholes]
    choices += map(regex.escape, sorted(spellings.parts))
    return regex.compile(rf"(?<!{_LETTER})(?:{'|'.join(choices) or '(?!)'})(?!{_LETTER})")
