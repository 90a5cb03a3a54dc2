"""How well people's vectors foretell who will interact for the first time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sayback.arrays import Bools
from sayback.community.interactions import Blend
from sayback.events import Interaction, InteractionKind
from sayback.metrics import auc
from sayback.progress import SILENT, Progress
from sayback.soc2seq.graph import COMMENT_HALF, DISCOVERY, LIKE_HALF, Graph, Graphs
from sayback.soc2seq.node2vec.embedding import embed_graph

# Each kind of link is foretold from the blend that the product uses for it.
BLENDS: dict[InteractionKind, Blend] = {
    "comment": COMMENT_HALF,
    "like": LIKE_HALF,
    "chat_request": DISCOVERY,
}
NON_LINKS_PER_LINK = 5
MOST_LINKS = 5_000

Pair = tuple[int, int]


@dataclass(frozen=True, slots=True)
class LinkScore:
    """Each AUC is the chance that one of the new `links` outscores a non-link; 0.5 is guessing."""

    kind: InteractionKind
    links: int
    node2vec_auc: float
    common_neighbours_auc: float


def link_prediction(
    past: Sequence[Interaction], future: Sequence[Interaction], *, seed: int = 0, progress: Progress = SILENT
) -> list[LinkScore]:
    """A score for each kind that has new links between people whom the past's graph knows.

    A link is new if the two had none of its kind before, either way. It is set against non-links from
    the same person, so that knowing who is active is no help on that side.
    """
    graphs = Graphs.of(past)
    rows = {person: row for row, person in enumerate(graphs.people)}
    known = [i for i in future if i.user in rows and i.target in rows and i.user != i.target]
    scores = []
    for kind, blend in BLENDS.items():
        graph = graphs.blend(blend)
        undirected = graph.with_reverse()
        later = {(rows[i.user], rows[i.target]) for i in known if i.kind == kind}
        links, non_links = _sample(graphs.by_kind[kind], later, undirected.degrees > 0, seed)
        if not links:
            continue
        vectors = embed_graph(graph, seed=seed, progress=progress, name=f"Foretelling links ({kind})")
        pairs = links + non_links
        truth = np.arange(len(pairs)) < len(links)
        cosines = [vectors[a] @ vectors[b] for a, b in pairs]
        common = [np.isin(undirected.neighbours(a), undirected.neighbours(b)).sum() for a, b in pairs]
        scores.append(LinkScore(kind, len(links), *(auc(np.array(s), truth) for s in (cosines, common))))
    return scores


def _sample(before: Graph, later: set[Pair], is_known: Bools, seed: int) -> tuple[list[Pair], list[Pair]]:
    """New links, and for each a few pairs of its maker with known people to whom they never link."""
    rng = np.random.default_rng(seed)
    old = set(zip(before.sources.tolist(), before.targets.tolist(), strict=True))
    new = [(a, b) for a, b in sorted(later - old) if (b, a) not in old and is_known[a] and is_known[b]]
    users, targets = np.reshape([*old, *later], (-1, 2)).T
    ever = Graph.of(before.size, users, targets, np.ones(len(users))).with_reverse()
    links: list[Pair] = []
    non_links: list[Pair] = []
    for at in rng.permutation(len(new))[:MOST_LINKS]:
        user, target = new[at]
        is_stranger = is_known.copy()
        is_stranger[ever.neighbours(user)] = is_stranger[user] = False
        if is_stranger.any():
            links.append((user, target))
            non_links += [(user, b) for b in rng.choice(np.flatnonzero(is_stranger), NON_LINKS_PER_LINK)]
    return links, non_links
