"""KenLM's 4-gram model of the history. It only scores, so the words worth scoring are found for it."""

import subprocess
from collections import defaultdict
from functools import lru_cache
from itertools import accumulate, chain, pairwise
from pathlib import Path

import kenlm
import numpy as np
from numpy.typing import NDArray

from benchmarks.contenders.typist import is_word, tokens, type_cases
from benchmarks.contenders.wordlist import best_three, starting_with
from benchmarks.processes import Json, read_json, write_json

_ORDER = 4


def train(job: Json) -> None:
    folder, programs = Path(job["folder"]), Path(job["environment"], "build/bin")
    lines = [tokens(text) for text in job["texts"]]
    (folder / "history.txt").write_text("".join(f"{' '.join(line)}\n" for line in lines), encoding="utf-8")
    settings = ["--order", str(_ORDER), "--memory", "500M", "--temp_prefix", ".", "--discount_fallback"]
    for command in (
        [str(programs / "lmplz"), *settings, "--text", "history.txt", "--arpa", "model.arpa"],
        [str(programs / "build_binary"), "model.arpa", "model.bin"],
    ):
        subprocess.run(command, cwd=folder, capture_output=True, check=True)
    (folder / "model.arpa").unlink()

    words = sorted(filter(is_word, set(chain.from_iterable(lines))))
    numbers = {word: number for number, word in enumerate(words)}
    followers = defaultdict(set)
    for before, word in chain.from_iterable(pairwise(["<s>", *line]) for line in lines):
        if word in numbers:
            followers[before].add(numbers[word])
    np.save(folder / "followers.npy", np.concatenate([sorted(each) for each in followers.values()]))
    spans = pairwise(accumulate(map(len, followers.values()), initial=0))
    write_json(folder / "words.json", {"words": words, "spans": dict(zip(followers, spans, strict=True))})


def answer(job: Json) -> Json:
    """The search is exact: words that never followed the last one all back off alike, to their unigrams."""
    folder = Path(job["folder"])
    model, followers = kenlm.Model(str(folder / "model.bin")), np.load(folder / "followers.npy")
    words, spans = read_json(folder / "words.json").values()
    unigrams = np.array([model.score(word, bos=False, eos=False) for word in words])

    @lru_cache(1)
    def scores_after(head: str) -> NDArray[np.float64]:
        state, spare, said = kenlm.State(), kenlm.State(), tokens(head)
        model.BeginSentenceWrite(state)
        for token in said:
            model.BaseScore(state, token, spare)
            state, spare = spare, state
        back_off = model.BaseScore(state, "<unk>", spare) - model.score("<unk>", bos=False, eos=False)
        scores: NDArray[np.float64] = unigrams + back_off
        seen = followers[slice(*spans.get(said[-1] if said else "<s>", (0, 0)))]
        scores[seen] = [model.BaseScore(state, words[number], spare) for number in seen.tolist()]
        return scores

    def predict(case: Json, head: str, typed: str) -> list[str]:
        fitting = starting_with(words, typed)
        return [words[fitting.start + at] for at in best_three(scores_after(head)[fitting])]

    return type_cases(job, predict)
