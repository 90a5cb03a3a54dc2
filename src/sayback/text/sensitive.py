"""Recognises grave messages, which a ready-made reply would insult."""

import numpy as np

from sayback.arrays import Floats
from sayback.progress import SILENT, Progress
from sayback.text.encoder import Encoder
from sayback.text.fitted import cached_arrays
from sayback.text.wordlists import read_lists

_SHARPNESS = 2.0
_RIDGE = 0.3


class Sensitivity:
    def __init__(self, examples: Floats, weights: Floats) -> None:
        self._examples, self._weights = examples, weights

    def is_sensitive(self, text: str, vector: Floats) -> bool:
        """`vector` is the encoder's for `text`."""
        return float(_kernel(self._examples @ vector) @ self._weights) > 0.4


def load_sensitivity(encoder: Encoder, progress: Progress = SILENT) -> Sensitivity:
    grave, ordinary = ([t for ts in read_lists(name).values() for t in ts] for name in ("grave", "ordinary"))

    def fit() -> dict[str, Floats]:
        examples = encoder.encode_all(grave + ordinary, progress)
        labels = np.arange(len(examples)) < len(grave)
        gram = _kernel(examples @ examples.T) + _RIDGE * np.eye(len(examples))
        return {"examples": examples, "weights": np.linalg.solve(gram, labels).astype(np.float32)}

    return Sensitivity(**cached_arrays("sensitive", repr((encoder.name, grave, ordinary)), fit))


def _kernel(similarities: Floats) -> Floats:
    return np.exp(_SHARPNESS * (similarities - 1))
