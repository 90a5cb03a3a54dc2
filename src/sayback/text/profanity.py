"""Recognises swearing and slurs, however they are stretched or starred."""

import re
from functools import cache

from sayback.text.wordlists import read_lists, read_words

_WORD = re.compile(r"[^\W_]+(?:[*@$!#%]+[^\W_]+)*[*$]*|\$[^\W_]+")
_STRETCH = re.compile(r"(.)\1{2,}")
_STARS = re.compile(r"[*#%@$!]")
_SPACED = re.compile(r"\b(?:[^\W\d_][ ._-]){3,12}[^\W\d_]\b")
_LOOKALIKES = str.maketrans("013@$!ё", "oieasiе")


def is_profane(text: str) -> bool:
    lower = text.lower()
    if _phrases().search(lower):
        return True
    spelt_out = [re.sub(r"[ ._-]", "", letters) for letters in _SPACED.findall(lower)]
    return any(_is_profane_word(word) for word in {*_WORD.findall(lower), *spelt_out})


def _is_profane_word(word: str) -> bool:
    if word in _innocent():
        return False
    plain = word.rstrip("*").translate(_LOOKALIKES)
    spellings = {plain, _STRETCH.sub(r"\1", plain), _STRETCH.sub(r"\1\1", plain)}
    return any(map(_words().search, spellings)) or _is_starred(word)


def _is_starred(word: str) -> bool:
    if not _STARS.search(word):
        return False
    return word.startswith("f**") or any(
        len(word) == len(full) and all(a == b or _STARS.match(a) for a, b in zip(word, full, strict=True))
        for full in read_words("profanity", "starred")
        if full[0] == word[0] and word not in ("a**", "as*")
    )


def _any_of(key: str) -> str:
    return "|".join(sorted(map(re.escape, read_words("profanity", key))))


@cache
def _words() -> re.Pattern[str]:
    return re.compile(f"{_any_of('roots')}|^(?:{_any_of('stems')})|^(?:{_any_of('words')})$")


@cache
def _phrases() -> re.Pattern[str]:
    return re.compile(rf"{_any_of('emoji')}|\b(?:{'|'.join(read_lists('profanity')['phrases'])})\b")


@cache
def _innocent() -> frozenset[str]:
    return read_words("profanity", "innocent")
