"""What a message's words say about its act. A sentence vector mostly gives its topic."""

from itertools import pairwise

import regex

from sayback.text.tokens import NAME, tokens, words

_SENTENCE_END = regex.compile(r"(?<=[.!?])\s|\n")
_KEPT_CHARACTERS = 240  # At each end: a long message does its asking first or last.


def features(text: str) -> set[str]:
    """Words, word pairs, how clauses open, how the message closes, and its length."""
    if len(text) > 2 * _KEPT_CHARACTERS:
        text = f"{text[:_KEPT_CHARACTERS]} {text[-_KEPT_CHARACTERS:]}"
    said = [word.replace("'", "") for word in words(text) if word != NAME]
    found = {*said, *map(" ".join, pairwise(["^", *said, "$"])), f"length:{len(said).bit_length()}"}
    if "?" in tokens(text):
        found.add("?")
    return found
