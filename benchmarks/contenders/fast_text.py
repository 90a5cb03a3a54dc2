"""fastText's classifier, over words, their pairs and their pieces."""

import random
from pathlib import Path

import fasttext

from benchmarks.contenders.typist import tokens
from benchmarks.processes import Json, answer_cases, cores

_LABEL = "__label__"


def train(job: Json) -> None:
    # It has no class weights, so the messages of smaller channels are repeated.
    most = max(map(len, job["windows"]))
    lines = [
        f"{_LABEL}{label} {' '.join(tokens(texts[at % len(texts)]))}\n"
        for label, texts in enumerate(job["windows"])
        for at in range(most)
    ]
    random.Random(0).shuffle(lines)
    lessons = Path(job["folder"], "lessons.txt")
    lessons.write_text("".join(lines), encoding="utf-8")
    settings = {"dim": 50, "epoch": 15, "lr": 0.5, "wordNgrams": 2, "minn": 3, "maxn": 5, "bucket": 500_000}
    model = fasttext.train_supervised(str(lessons), thread=cores(), verbose=0, **settings)
    model.save_model(str(Path(job["folder"], "model.bin")))


def answer(job: Json) -> Json:
    model = fasttext.load_model(str(Path(job["folder"], "model.bin")))

    def route(case: Json) -> str:
        label = model.predict(" ".join(tokens(case["text"])))[0][0]
        return str(job["channels"][int(label.removeprefix(_LABEL))])

    return answer_cases(job, route)
