"""Recognises grave messages, which a ready-made reply would insult.

Unmistakable wording decides at once. The rest, mostly euphemism, is left to kernel ridge regression
on sentence vectors, whose score falls to zero far from every example, so unfamiliar talk is not grave.
"""

import re
from functools import cache
from itertools import chain

import numpy as np

from sayback.arrays import Floats
from sayback.progress import SILENT, Progress
from sayback.text.encoder import Encoder
from sayback.text.fitted import cached_arrays
from sayback.text.wordlists import read_lists

_SHARPNESS = 4.0
_RIDGE = 0.2
# The score that a text must pass, by the strongest wording that it holds.
_THRESHOLDS = {"likely": 0.2, "cues": 0.42, None: 0.5}
_MOST_CLAUSES = 12
_BREAK = re.compile(r"[.!?;:,]\s|\n| [-–—] | (?:because|but) ")


class Sensitivity:
    def __init__(self, encoder: Encoder, examples: Floats, weights: Floats) -> None:
        self._encoder, self._examples, self._weights = encoder, examples, weights

    def is_sensitive(self, text: str, vector: Floats) -> bool:
        """`vector` is the encoder's for the whole of `text`."""
        lower = text.lower().replace("’", "'")
        if _wording("certain").search(lower):
            return True
        hint = _strongest_hint(lower)
        if self._score(vector) > _THRESHOLDS[hint]:
            return True
        # A grave clause is drowned in the vector of a longer message.
        return hint is not None and any(
            self._score(self._encoder.encode(clause)) > threshold
            for threshold, clause in _suspect_clauses(lower)[:_MOST_CLAUSES]
        )

    def _score(self, vector: Floats) -> float:
        return float(_kernel(self._examples @ vector) @ self._weights)


def load_sensitivity(encoder: Encoder, progress: Progress = SILENT) -> Sensitivity:
    """Fitted on first use, in a few seconds, and then read from the cache."""
    grave, ordinary = (list(chain(*read_lists(name).values())) for name in ("grave", "ordinary"))

    def fit() -> dict[str, Floats]:
        examples = encoder.encode_all(grave + ordinary, progress)
        labels = np.arange(len(examples)) < len(grave)
        gram = _kernel(examples @ examples.T) + _RIDGE * np.eye(len(examples))
        return {"examples": examples, "weights": np.linalg.solve(gram, labels).astype(np.float32)}

    key = repr((encoder.name, _SHARPNESS, _RIDGE, grave, ordinary))
    return Sensitivity(encoder, **cached_arrays("sensitive", key, fit))


def _strongest_hint(lower: str) -> str | None:
    return next((key for key in ("likely", "cues") if _wording(key).search(lower)), None)


def _suspect_clauses(lower: str) -> list[tuple[float, str]]:
    """The clauses that deserve a vector of their own, with their thresholds, most suspect first."""
    clauses = _BREAK.split(lower)
    hints = {clause: _strongest_hint(clause) for clause in clauses if len(clauses) > 1 and " " in clause}
    return sorted((_THRESHOLDS[hint], clause) for clause, hint in hints.items() if hint)


def _kernel(similarities: Floats) -> Floats:
    return np.exp(_SHARPNESS * (similarities - 1))


@cache
def _wording(key: str) -> re.Pattern[str]:
    lists = read_lists("grave_wording")
    pattern = "|".join(lists[key]).replace("<kin>", f"(?:{'|'.join(lists['kin'])})")
    return re.compile(rf"\b(?=\w)(?:{pattern})\b")
