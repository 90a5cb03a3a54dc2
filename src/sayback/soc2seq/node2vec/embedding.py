"""Learns a vector for each person from the interaction graphs."""

from functools import partial

import numpy as np

from sayback.arrays import Floats, unit
from sayback.progress import SILENT, Progress
from sayback.soc2seq.graph import COMMENT_HALF, DISCOVERY, LIKE_HALF, Graph, Graphs
from sayback.soc2seq.node2vec.walks import node2vec
from sayback.soc2seq.people import PeopleVectors

WALK_LENGTH = 40
WINDOW = 5
WALKS_PER_PERSON = 10
# A small community needs more walks from each person before skip-gram has taken enough steps.
FEWEST_WALKS = 2_000


def embed_people(
    graphs: Graphs,
    *,
    public: Graphs | None = None,
    dimensions: int = 32,
    p: float = 1.0,
    q: float = 1.0,
    seed: int = 0,
    progress: Progress = SILENT,
) -> PeopleVectors:
    """[comment, like] for everyone in `graphs`, with `dimensions` in each half.

    The vectors for finding people come from `public` alone; without it nothing is taken to be public.
    """
    embed = partial(embed_graph, dimensions=dimensions, p=p, q=q, seed=seed, progress=progress)
    public = public or Graphs.of([])
    comments = embed(graphs.blend(COMMENT_HALF), name="Learning who answers whom")
    likes = embed(graphs.blend(LIKE_HALF), name="Learning who likes whom")
    discovery = embed(public.blend(DISCOVERY), name="Learning who is near whom")
    return PeopleVectors(graphs.people, np.hstack([comments, likes]), public.people, discovery)


def embed_graph(
    graph: Graph,
    *,
    name: str,
    dimensions: int = 32,
    p: float = 1.0,
    q: float = 1.0,
    seed: int = 0,
    progress: Progress = SILENT,
) -> Floats:
    """node2vec with settings that suit a community. Each row has unit length, or is zero with no edge."""
    linked = len(np.union1d(graph.sources, graph.targets))
    vectors = node2vec(
        graph,
        dimensions=dimensions,
        per_node=max(WALKS_PER_PERSON, FEWEST_WALKS // max(linked, 1)),
        length=WALK_LENGTH,
        window=WINDOW,
        p=p,
        q=q,
        seed=seed,
        progress=progress,
        name=name,
    )
    return unit(vectors)
