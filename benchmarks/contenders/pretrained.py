"""Sayback's language model with nothing else. It reads the conversation, and chooses a word's first piece.

The history is only its dictionary: words that start with one piece share its chance by frequency.
"""

from collections import Counter
from functools import lru_cache
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks.contenders.typist import is_word, tokens, type_cases
from benchmarks.contenders.wordlist import best_three, starting_with
from benchmarks.processes import Json, read_json, write_json
from sayback.arrays import softmax
from sayback.complete.prior import CONTEXT_TOKENS
from sayback.models.language_model import Prompt
from sayback.models.pretrained import load_language_model


def train(job: Json) -> None:
    counts = Counter(chain.from_iterable(map(tokens, job["texts"])))
    write_json(
        Path(job["folder"], "words.json"), {word: counts[word] for word in sorted(counts) if is_word(word)}
    )


def answer(job: Json) -> Json:
    model, counts = load_language_model(), read_json(Path(job["folder"], "words.json"))
    words, reading = list(counts), Prompt(model)
    groups, uses = np.array([model.group_of(word) for word in words]), np.array(list(counts.values()))
    shares = uses / np.bincount(groups, uses)[groups]

    @lru_cache(1)
    def chances_after(screen: str, head: str) -> NDArray[np.float64]:
        prompt = model.encode(screen)[-CONTEXT_TOKENS:] + model.encode(
            f"B: {' '.join(head.split())}".rstrip()
        )
        chances: NDArray[np.float64] = (
            np.bincount(model.groups, softmax(reading.read(prompt)[-1]))[groups] * shares
        )
        return chances

    def predict(case: Json, head: str, typed: str) -> list[str]:
        screen = "".join(f"{speaker}: {text}\n" for speaker, text in case["script"])
        fitting = starting_with(words, typed)
        return [words[fitting.start + at] for at in best_three(chances_after(screen, head)[fitting])]

    return type_cases(job, predict)
