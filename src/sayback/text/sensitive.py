"""Recognises grave messages, which a ready-made reply would insult.

Unmistakable wording decides at once. The rest, mostly euphemism, is scored by kernel ridge regression
on sentence vectors, and the more suspect the wording, the lower the score that is enough.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sayback.arrays import Bools, Floats
from sayback.progress import SILENT, Progress
from sayback.text.cache import cached_arrays
from sayback.text.encoder import Encoder
from sayback.text.wordlists import read_lists

_SHARPNESS = 2.0
_RIDGE = 0.2
# Less like any grave example than this, a text loses score: so far out, the regression is noise.
_FAMILIAR = 0.6
# The score to pass, for each list of data/grave_wording.toml, and for a text that matches none.
_THRESHOLDS = {"likely": -0.05, "topical": 0.3, "personal": 0.37}
_PLAIN_THRESHOLD = 0.49
# A clause has lost its context, and a message has many, so each must pass by more.
_CLAUSE_MARGIN = 0.1
_MOST_CLAUSES = 12
_CLAUSE_REACH = 60
_BREAK = re.compile(r"[.!?;:,]\s|\n| [-–—] | (?:because|but) ")


class Sensitivity:
    def __init__(self, encoder: Encoder, examples: Floats, is_grave: Bools, weights: Floats) -> None:
        self._encoder, self._examples, self._is_grave, self._weights = encoder, examples, is_grave, weights

    def is_sensitive(self, text: str, vector: Floats) -> bool:
        """`vector` is the encoder's for the whole of `text`."""
        lower = text.lower().replace("’", "'")
        if is_plainly_grave(lower):
            return True
        suspects = dict(islice(_suspect_clauses(lower), _MOST_CLAUSES))
        if self._score(vector) > min(suspects.values(), default=_PLAIN_THRESHOLD):
            return True
        # In the vector of a longer message, one grave clause is drowned.
        return any(
            self._score(self._encoder.encode(clause)) > threshold + _CLAUSE_MARGIN
            for clause, threshold in suspects.items()
            if clause != lower and " " in clause
        )

    def _score(self, vector: Floats) -> float:
        similarities = self._examples @ vector
        strangeness = max(0.0, _FAMILIAR - similarities[self._is_grave].max())
        return float(_kernel(similarities) @ self._weights - 2 * strangeness)


def is_plainly_grave(text: str) -> bool:
    """By unmistakable wording alone, which needs no vector."""
    return _wording("certain").search(text.lower().replace("’", "'")) is not None


def sensitivity_test(encoder: Encoder, progress: Progress = SILENT) -> Callable[[str], bool]:
    """For callers that have no vectors of their own, and ask about one text many times."""
    sensitivity = load_sensitivity(encoder, progress)
    return lru_cache(maxsize=256)(lambda text: sensitivity.is_sensitive(text, encoder.encode(text)))


def load_sensitivity(encoder: Encoder, progress: Progress = SILENT) -> Sensitivity:
    """Fitted on first use, in a few seconds, and read from the cache after that."""
    grave, ordinary = (list(chain(*read_lists(name).values())) for name in ("grave", "ordinary"))

    def fit() -> dict[str, NDArray[Any]]:
        examples = encoder.encode_all(grave + ordinary, progress)
        is_grave = np.arange(len(examples)) < len(grave)
        gram = _kernel(examples @ examples.T) + _RIDGE * np.eye(len(examples))
        weights = np.linalg.solve(gram, is_grave).astype(np.float32)
        return {"examples": examples, "is_grave": is_grave, "weights": weights}

    key = repr((encoder.name, _SHARPNESS, _RIDGE, grave, ordinary))
    return Sensitivity(encoder, **cached_arrays("sensitive", key, fit))


def _suspect_clauses(lower: str) -> Iterator[tuple[str, float]]:
    """Each clause with suspect wording, once, with its threshold; the most suspect come first."""
    seen = set()
    for key, threshold in _THRESHOLDS.items():
        for found in _wording(key).finditer(lower):
            start, end = found.span()
            before = _BREAK.split(lower[max(0, start - _CLAUSE_REACH) : start])[-1]
            after = _BREAK.split(lower[end : end + _CLAUSE_REACH])[0]
            clause = before + found[0] + after
            if clause not in seen and (key == "likely" or not _wording("harmless").search(clause)):
                yield clause, threshold
            seen.add(clause)


def _kernel(similarities: Floats) -> Floats:
    closeness: Floats = np.exp(_SHARPNESS * (similarities - 1))
    return closeness


@cache
def _wording(key: str) -> re.Pattern[str]:
    lists = read_lists("grave_wording")
    pattern = "|".join(lists[key]).replace("<kin>", f"(?:{'|'.join(lists['kin'])})")
    return re.compile(rf"\b(?=\w)(?:{pattern})\b")
