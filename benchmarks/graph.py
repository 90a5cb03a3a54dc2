"""Sayback's node2vec beside PecanPy, by label prediction under the node2vec paper's protocol."""

import os
import tempfile
from pathlib import Path
from time import perf_counter

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier

from benchmarks.contest import FAILURES
from benchmarks.environments import install
from benchmarks.processes import Json, call
from benchmarks.reporting import figure, publish, say, table
from sayback.arrays import Bools, Floats

_SPLITS = 10
_COSTS = ("s", "s of CPU", "peak MB")


def compare(edges: Path, labels: Path, *, walks: int, peers: Path, report: Path) -> bool:
    """`edges` has two node numbers a line, each edge once. `labels` has a node and a group a line."""
    pairs = np.loadtxt(labels, dtype=np.int64)
    nodes, at = np.unique(pairs[:, 0], return_inverse=True)
    names, columns = np.unique(pairs[:, 1], return_inverse=True)
    groups = np.zeros((len(nodes), len(names)), dtype=bool)
    groups[at, columns] = True
    description = (
        f"{len(nodes):,} nodes, {walks} walks from each; ± is the standard deviation over {_SPLITS} splits. "
        "Times run from launch to the written vectors, and include compiling. Sayback uses one thread."
    )
    rows, costs = [], []
    with tempfile.TemporaryDirectory() as folder:
        job: Json = {name: str(Path(folder, name)) for name in ("edges", "vectors", "cache")} | {
            "walks": walks
        }
        np.savetxt(job["edges"], np.loadtxt(edges, dtype=np.int64), fmt="%d", delimiter="\t")
        for name in ("Sayback", "PecanPy"):
            try:
                python = install("pecanpy", peers) / "bin/python" if name == "PecanPy" else None
                say(f"Embedding with {name}")
                costs.append(_embed(name, job, python))
            except FAILURES as error:
                rows.append({"": name, "macro-F1 %": f"failed: {error}"})
                continue
            by_node = {int(row[0]): row[1:] for row in np.loadtxt(job["vectors"], skiprows=1)}
            scores = 100 * _f1_scores(np.array([by_node[node] for node in nodes]), groups).T
            quality = {
                f"{kind}-F1 %": f"{each.mean():.1f} ± {each.std():.1f}"
                for kind, each in zip(("macro", "micro"), scores, strict=True)
            }
            rows.append({"": name} | quality | dict(zip(_COSTS, map(figure, costs[-1]), strict=True)))
            say(str(rows[-1]))
    if len(costs) == 2:
        rows.append(
            {"": "PecanPy ÷ Sayback"} | dict(zip(_COSTS, map(figure, costs[1] / costs[0]), strict=True))
        )
    publish(report, "## Graph embedding", description, table(rows))
    return len(costs) == 2


def _embed(name: str, job: Json, python: Path | None) -> Floats:
    before, start = os.times(), perf_counter()
    result = call(f"benchmarks.contenders.embedding:by_{name.lower()}", job, python=python)
    wall, after = perf_counter() - start, os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return np.array([wall, cpu, result["megabytes"]])


def _f1_scores(vectors: Floats, groups: Bools) -> Floats:
    """Macro and micro F1 for each split. A node is given as many groups as it really has."""
    scores = []
    for seed in range(_SPLITS):
        known, asked = np.array_split(np.random.default_rng(seed).permutation(len(groups)), 2)
        model = OneVsRestClassifier(LogisticRegression(max_iter=1000)).fit(vectors[known], groups[known])
        ranks = np.argsort(np.argsort(-model.decision_function(vectors[asked])))
        guessed = ranks < groups[asked].sum(axis=1, keepdims=True)
        scores.append([f1_score(groups[asked], guessed, average=a) for a in ("macro", "micro")])
    return np.array(scores)
