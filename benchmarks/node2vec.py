"""Label prediction under the node2vec paper's protocol, optionally beside PecanPy.

    python benchmarks/node2vec.py EDGES LABELS [--pecanpy PATH]

EDGES has two node numbers a line, each undirected edge once; LABELS has a node and a group a line.
Either may be gzipped. Each program is timed as a fresh process, from reading the edges to having
written the vectors, and compiles its loops afresh.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from sayback.arrays import Bools, Floats

DIMENSIONS, PER_NODE, LENGTH, WINDOW, P, Q = 128, 10, 80, 10, 0.25, 0.25
SPLITS = 10


def embed(edge_file: str, vector_file: str) -> None:
    from sayback.social.graph import Graph
    from sayback.training.node2vec import node2vec

    edges = np.loadtxt(edge_file, dtype=np.int64)
    graph = Graph.of(edges.max() + 1, edges[:, 0], edges[:, 1], np.ones(len(edges))).with_reverse()
    vectors = node2vec(
        graph, dimensions=DIMENSIONS, per_node=PER_NODE, length=LENGTH, window=WINDOW, p=P, q=Q
    )
    rows = np.column_stack([np.arange(graph.size), vectors])
    np.savetxt(vector_file, rows, fmt="%.8g", header=f"{graph.size} {DIMENSIONS}", comments="")


def f1_scores(vectors: Floats, groups: Bools) -> Floats:
    """Macro and micro F1 for each split. A node is given as many groups as it really has."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import f1_score
    from sklearn.multiclass import OneVsRestClassifier

    scores = []
    for seed in range(SPLITS):
        known, asked = np.array_split(np.random.default_rng(seed).permutation(len(groups)), 2)
        model = OneVsRestClassifier(LogisticRegression(max_iter=1000)).fit(vectors[known], groups[known])
        ranks = np.argsort(np.argsort(-model.decision_function(vectors[asked])))
        guessed = ranks < groups[asked].sum(axis=1, keepdims=True)
        scores.append([f1_score(groups[asked], guessed, average=a) for a in ("macro", "micro")])
    return np.array(scores)


def timed(command: list[str], cache: Path) -> str:
    before, start = os.times(), time.perf_counter()
    subprocess.run(command, check=True, env=os.environ | {"NUMBA_CACHE_DIR": str(cache)})
    wall, after = time.perf_counter() - start, os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return f"{wall:.0f} s, {cpu:.0f} s of CPU"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("edges", type=Path)
    parser.add_argument("labels", type=Path)
    parser.add_argument("--pecanpy", help="a pecanpy executable, in an environment of its own")
    parser.add_argument("--mode", default="SparseOTF", help="PecanPy's mode")
    parser.add_argument("--workers", type=int, default=2, help="PecanPy's threads; Sayback uses one")
    options = parser.parse_args()

    labels = np.loadtxt(options.labels, dtype=np.int64)
    nodes, rows = np.unique(labels[:, 0], return_inverse=True)
    names, columns = np.unique(labels[:, 1], return_inverse=True)
    groups = np.zeros((len(nodes), len(names)), dtype=bool)
    groups[rows, columns] = True

    with tempfile.TemporaryDirectory() as folder:
        edges, vectors = str(Path(folder, "graph.edg")), str(Path(folder, "vectors.emb"))
        np.savetxt(edges, np.loadtxt(options.edges, dtype=np.int64), fmt="%d", delimiter="\t")
        commands = {"Sayback": [sys.executable, __file__, "--embed", edges, vectors]}
        if options.pecanpy:
            settings = {"input": edges, "output": vectors, "mode": options.mode, "workers": options.workers}
            settings |= {"dimensions": DIMENSIONS, "num-walks": PER_NODE, "walk-length": LENGTH}
            settings |= {"window-size": WINDOW, "p": P, "q": Q, "epochs": 1}
            commands["PecanPy"] = [options.pecanpy, *(f"--{key}={value}" for key, value in settings.items())]
        for name, command in commands.items():
            took = timed(command, Path(folder, "cache"))
            by_node = {int(row[0]): row[1:] for row in np.loadtxt(vectors, skiprows=1)}
            macro, micro = f1_scores(np.array([by_node[node] for node in nodes]), groups).T
            quality = f"macro-F1 {macro.mean():.4f} ± {macro.std():.4f}, micro-F1 {micro.mean():.4f}"
            print(f"{name}: {quality}, {took}", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--embed"]:
        embed(*sys.argv[2:])
    else:
        main()
