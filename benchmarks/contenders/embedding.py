"""node2vec by Sayback and by PecanPy, with the paper's settings, from one file to another."""

import os
import sys

import numpy as np

from benchmarks.processes import Json, cores

DIMENSIONS, LENGTH, WINDOW, P, Q = 128, 80, 10, 0.25, 0.25


def by_sayback(job: Json) -> None:
    os.environ["NUMBA_CACHE_DIR"] = job["cache"]
    from sayback.soc2seq.graph import Graph
    from sayback.soc2seq.node2vec.walks import node2vec

    edges = np.loadtxt(job["edges"], dtype=np.int64)
    graph = Graph.of(edges.max() + 1, edges[:, 0], edges[:, 1], np.ones(len(edges))).with_reverse()
    vectors = node2vec(
        graph, dimensions=DIMENSIONS, per_node=job["walks"], length=LENGTH, window=WINDOW, p=P, q=Q
    )
    rows = np.column_stack([np.arange(graph.size), vectors])
    np.savetxt(job["vectors"], rows, fmt="%.8g", header=f"{graph.size} {DIMENSIONS}", comments="")


def by_pecanpy(job: Json) -> None:
    os.environ["NUMBA_CACHE_DIR"] = job["cache"]
    from pecanpy.cli import main

    settings = {"input": job["edges"], "output": job["vectors"], "mode": "SparseOTF", "workers": cores()}
    settings |= {"dimensions": DIMENSIONS, "num-walks": job["walks"], "walk-length": LENGTH}
    settings |= {"window-size": WINDOW, "p": P, "q": Q, "epochs": 1}
    sys.argv = ["pecanpy", *(f"--{key}={value}" for key, value in settings.items())]
    main()
