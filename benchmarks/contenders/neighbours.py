"""Replies by nearest neighbours: what was said to the messages that MiniLM finds most like this one."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.processes import Json, answer_cases, read_json, write_json
from sayback.models.pretrained import load_encoder

_VOTERS = 300
# The voters' weights are a softmax of their cosines at this temperature.
_TEMPERATURE = 0.2


def train(job: Json) -> None:
    np.save(Path(job["folder"], "posts.npy"), load_encoder().encode_all(job["posts"]))
    write_json(Path(job["folder"], "replies.json"), {"replies": job["replies"]})


def answer(job: Json) -> Json:
    encoder, posts = load_encoder(), np.load(Path(job["folder"], "posts.npy"))
    replies = read_json(Path(job["folder"], "replies.json"))["replies"]
    voters = min(_VOTERS, len(posts))

    def suggest(case: Json) -> list[str]:
        cosines = posts @ encoder.encode(case["post"])
        nearest = np.argpartition(-cosines, voters - 1)[:voters]
        votes: dict[str, float] = defaultdict(float)
        for at, weight in zip(
            nearest.tolist(), np.exp(cosines[nearest] / _TEMPERATURE).tolist(), strict=True
        ):
            votes[replies[at]] += weight
        return sorted(votes, key=votes.__getitem__, reverse=True)[:3]

    return answer_cases(job, suggest)
