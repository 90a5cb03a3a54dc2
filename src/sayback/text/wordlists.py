"""Reads the lists in `data/`."""

import tomllib
from functools import cache
from importlib.resources import files


@cache
def read_lists(name: str) -> dict[str, list[str]]:
    """The lists of `data/NAME.toml`, where each is a string with one entry a line."""
    source = (files("sayback.text") / "data" / f"{name}.toml").read_text(encoding="utf-8")
    return {key: lines.strip().splitlines() for key, lines in tomllib.loads(source).items()}


def read_words(name: str, key: str) -> frozenset[str]:
    """A list of single words, which may share lines."""
    return frozenset(word for line in read_lists(name)[key] for word in line.split())
