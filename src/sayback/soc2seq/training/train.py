"""From pairs and people's vectors to a model that can answer."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from sayback.arrays import Floats, Ints
from sayback.errors import SaybackError
from sayback.progress import SILENT, Progress
from sayback.soc2seq.graph import COMMENT_HALF, LIKE_HALF, Graphs
from sayback.soc2seq.model import Soc2Seq
from sayback.soc2seq.node2vec.walks import walks
from sayback.soc2seq.people import PeopleVectors
from sayback.soc2seq.training.checkpoints import Checkpoints
from sayback.soc2seq.training.config import TrainingConfig
from sayback.soc2seq.training.examples import Example, Pairs, build_lexicon, encode, usable
from sayback.soc2seq.training.export import export_graphs
from sayback.soc2seq.training.loop import Trainer
from sayback.soc2seq.training.parallel import enlist
from sayback.soc2seq.training.plan import Plan
from sayback.soc2seq.training.threads import one_thread

_CHECKED_PAIRS = 3_000
_WALK_LENGTH = 20
_PERSON_SIZE_WITHOUT_GRAPH = 64


class Trained:
    """A network that has finished training, and can still learn from newer pairs."""

    def __init__(self, trainer: Trainer, people: list[str]) -> None:
        self._trainer = trainer
        self._people = people
        self._replies = trainer.plan.people["replies"]
        self.steps = trainer.state.step
        # On held-out pairs, with every newcomer taken as unknown. None if there were none.
        self.perplexity = math.exp(min(trainer.state.losses)) if trainer.state.losses else None

    def catch_up(self, examples: Sequence[Example]) -> None:
        """Make one short pass at a low rate, over the pairs that were held out."""
        trainer = self._trainer
        pairs = encode(usable(examples, trainer.config), trainer.plan.lexicon, self._people, trainer.config)
        self._replies = self._replies + _count_replies(pairs, self._people)
        trainer.network.personas.count_replies(torch.from_numpy(self._replies))
        with one_thread(trainer.config.is_small):
            trainer.catch_up(pairs)

    @torch.no_grad()
    def model(self) -> Soc2Seq:
        network, plan = self._trainer.network, self._trainer.plan
        personas = network.personas
        # Those of whom nothing is known yet are left out, so that they are folded in when they appear.
        is_known = (personas.trust[:, 0] > 0) | personas.graph.any(dim=1)
        rows: list[int] = is_known.nonzero()[:, 0].tolist()
        tables = {
            "people": personas.people(torch.tensor([0, *rows], device=self._trainer.device)),
            "graph": personas.graph[[0, *rows]],
            **{f"places{level}": table for level, table in enumerate(personas.places)},
        }
        return Soc2Seq(
            plan.lexicon,
            [self._people[row - 1] for row in rows],
            {name: table.detach().cpu().numpy().copy() for name, table in tables.items()},
            export_graphs(network),
        )


def train_soc2seq(
    train: Sequence[Example],
    held_out: Sequence[Example],
    people: PeopleVectors,
    config: TrainingConfig,
    *,
    graphs: Graphs | None = None,
    checkpoints: Path | None = None,
    seed: int = 0,
    progress: Progress = SILENT,
) -> Trained:
    """Keeps the weights that did best on `held_out`. Only the joint loss needs `graphs`.

    With `checkpoints`, a folder, a run that was interrupted carries on to the same result.
    """
    train, held_out = usable(train, config), usable(held_out, config)
    if not train:
        cause = "passes the paper's filter" if config.paper_filter else "has a reply in words"
        raise SaybackError(f"Soc2Seq has nothing to learn from: no pair {cause}. Import more history.")
    names = _names([*train, *held_out], people, config)
    lexicon = build_lexicon(train, config)
    pairs = encode(train, lexicon, names, config)
    checked = encode(held_out[:: len(held_out) // _CHECKED_PAIRS + 1], lexicon, names, config)
    known = {
        "graph": _graph_vectors(names, people, config),
        "replies": _count_replies(pairs, names),
        "walks": _walks(names, graphs, config, seed),
    }
    trainer = Trainer(Plan(config, seed, lexicon, pairs, checked, known))
    with one_thread(config.is_small):
        _run(trainer, Checkpoints(checkpoints, trainer) if checkpoints else None, progress)
    return Trained(trainer, names)


def _run(trainer: Trainer, checkpoints: Checkpoints | None, progress: Progress) -> None:
    steps = trainer.config.steps
    if checkpoints and checkpoints.resume():
        progress.note(f"Soc2Seq carries on from its checkpoint at step {trainer.state.step} of {steps}.")
    enlist(trainer)
    with progress.step("Training Soc2Seq", steps - trainer.state.step) as advance:
        for is_check in trainer.run():
            if is_check and checkpoints:
                checkpoints.save()
            advance(1)
    if trainer.state.step < steps:
        progress.note(f"Soc2Seq stopped at step {trainer.state.step} of {steps}: it had stopped improving.")


def _names(examples: Sequence[Example], people: PeopleVectors, config: TrainingConfig) -> list[str]:
    if config.variant.person == "none":
        return []
    repliers = {example.replier.person for example in examples if example.replier.person}
    return sorted(repliers.union(people.people if config.variant.social else ()))


def _graph_vectors(names: list[str], people: PeopleVectors, config: TrainingConfig) -> Floats:
    """Vectors learned from nothing are as wide as the graph's, so that the variants compare fairly."""
    width = 0 if config.variant.person == "none" else people.table.shape[1] or _PERSON_SIZE_WITHOUT_GRAPH
    vectors = np.zeros((len(names) + 1, width), np.float32)
    for row, name in enumerate(names, 1):
        if config.variant.social and name in people.rows:
            vectors[row] = people.table[people.rows[name]]
    return vectors


def _count_replies(pairs: Pairs, names: list[str]) -> Ints:
    return np.bincount(pairs["people"][:, 1], minlength=len(names) + 1)


def _walks(names: list[str], graphs: Graphs | None, config: TrainingConfig, seed: int) -> Ints:
    if not config.social_loss:
        return np.zeros((0, _WALK_LENGTH), np.int32)
    if graphs is None:
        raise ValueError("The joint loss needs `graphs`.")
    rows = {name: row for row, name in enumerate(names, 1)}
    walked = walks(graphs.blend({**COMMENT_HALF, **LIKE_HALF}), length=_WALK_LENGTH, seed=seed)
    return np.array([rows.get(person, 0) for person in graphs.people], np.int32)[walked]
