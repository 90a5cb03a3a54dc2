"""gensim's Word Mover's Distance from a message to each channel's fingerprint, over MiniLM's word vectors."""

from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors

from benchmarks.processes import Json, answer_cases, read_json, write_json


def train(job: Json) -> None:
    np.save(Path(job["folder"], "vectors.npy"), np.array(job["vectors"], np.float32))
    write_json(Path(job["folder"], "words.json"), {name: job[name] for name in ("words", "fingerprints")})


def answer(job: Json) -> Json:
    known, rows = read_json(Path(job["folder"], "words.json")), np.load(Path(job["folder"], "vectors.npy"))
    vectors = KeyedVectors(rows.shape[1])
    vectors.add_vectors(known["words"], rows)
    fingerprints = dict(zip(job["channels"], known["fingerprints"], strict=True))

    def route(case: Json) -> str:
        # The vectors are of unit length already.
        distances = {
            c: vectors.wmdistance(case["words"], words, norm=False) for c, words in fingerprints.items()
        }
        return str(min(distances, key=distances.__getitem__))

    return answer_cases(job, route)
