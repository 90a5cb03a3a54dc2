"""What a phrase may not hold. A word is the typist's own choice; a phrase puts words in their mouth."""

from collections.abc import Collection, Iterable
from functools import cache

from sayback.community.names import Names
from sayback.text.dictionary import dictionary
from sayback.text.spellings import folded, is_i
from sayback.text.wordlists import read_words

# A dictionary word rarer than this may be someone's name.
_COMMON = 2e-5


def may_guess(spelling: str, shown: Collection[str], names: Names) -> bool:
    """`spelling` is the word as written inside a sentence, and `shown` the words in the request."""
    key = folded(spelling)
    if key in _listed("gendered") or key in _listed("topics"):
        return False
    return key in shown or not (_is_number(key) or _is_name(spelling, key, names))


def is_delicate(keys: Iterable[str]) -> bool:
    return not _listed("topics").isdisjoint(keys)


def _is_number(key: str) -> bool:
    return key in _listed("numbers") or any(map(str.isnumeric, key))


def _is_name(spelling: str, key: str, names: Names) -> bool:
    is_capitalised = spelling != spelling.lower() and not is_i(key)
    return key[0] == "@" or is_capitalised or (names.is_someones(key) and dictionary().get(key, 0) < _COMMON)


@cache
def _listed(name: str) -> frozenset[str]:
    return read_words("phrases", name)
