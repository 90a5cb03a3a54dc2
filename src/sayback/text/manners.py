"""Judges whether a short reply is fit to offer to people other than its author."""

import re
from functools import cache

from sayback.text.tokens import tokens, words
from sayback.text.wordlists import read_lists, read_words

_STRETCH = re.compile(r"([^\W\d])\1{2,}")
_SPELT = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)*")
_LAUGH = re.compile(r"a?(?:ha|he){2,4}h?|heh|hah")
_CONTRACTION = re.compile(r"'(?:s|d|ll|re|ve)$")
# British spellings, as the change that makes each American.
_BRITISH = (
    ("our", "or"),
    ("is(?=e|ing|ation)", "iz"),
    ("yse", "yze"),
    ("tre", "ter"),
    ("ence", "ense"),
    ("ll(?=ed|ing)", "l"),
    ("ogue", "og"),
)


def is_insulting(text: str) -> bool:
    return _says("insulting", text)


def is_over_familiar(text: str) -> bool:
    """Endearments, kisses, and forms of address that assume a gender or a friendship."""
    return _says("over_familiar", text)


def is_misspelt(text: str, language: str) -> bool:
    """`language` is an ISO 639-1 code. Only English is checked: in any other, nothing is misspelt."""
    if language != "en":
        return False
    if _pattern("slips").search(" ".join(tokens(text)).rstrip(" .!")):
        return True
    return not all(_is_known(word) for word in words(text) if _SPELT.fullmatch(word))


def _says(key: str, text: str) -> bool:
    said = " ".join(words(text))
    spellings = {said, _STRETCH.sub(r"\1", said), _STRETCH.sub(r"\1\1", said)}
    return any(map(_pattern(key).search, spellings))


def _is_known(word: str) -> bool:
    spellings = {word, _CONTRACTION.sub("", word), *(re.sub(old, new, word) for old, new in _BRITISH)}
    return not spellings.isdisjoint(_dictionary()) or bool(_LAUGH.fullmatch(word))


@cache
def _pattern(key: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\S)(?:{'|'.join(read_lists('manners')[key])})(?!\S)")


@cache
def _dictionary() -> frozenset[str]:
    from spellchecker import SpellChecker  # Only training needs it.

    return frozenset(SpellChecker("en")) | read_words("manners", "chat") | read_words("manners", "technical")
