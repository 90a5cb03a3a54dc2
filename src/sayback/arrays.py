"""Array types, a little shared maths, and the file format of every saved model."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]


def log_softmax(scores: Floats) -> Floats:
    shifted = scores - scores.max(axis=-1, keepdims=True)
    result: Floats = shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))
    return result


def softmax(scores: Floats) -> Floats:
    return np.exp(log_softmax(scores))


def unit(vectors: Floats) -> Floats:
    result: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return result


def runs(starts: Ints, lengths: Ints) -> Ints:
    """`lengths[0]` numbers counting up from `starts[0]`, then the next such run, and so on."""
    shifts: Ints = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
    return shifts + np.arange(len(shifts))


def save_part(folder: Path, name: str, arrays: Mapping[str, NDArray[Any]], facts: Mapping[str, Any]) -> None:
    """Write a model as `name.safetensors` and `name.json`."""
    save_file({key: np.ascontiguousarray(a) for key, a in arrays.items()}, folder / f"{name}.safetensors")
    (folder / f"{name}.json").write_text(json.dumps(facts, ensure_ascii=False), encoding="utf-8")


def load_part(folder: Path, name: str) -> tuple[dict[str, NDArray[Any]], dict[str, Any]]:
    return load_file(folder / f"{name}.safetensors"), json.loads((folder / f"{name}.json").read_bytes())


def has_part(folder: Path, name: str) -> bool:
    return (folder / f"{name}.json").exists()
