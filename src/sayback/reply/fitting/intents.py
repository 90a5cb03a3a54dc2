"""Gives each reply one intent: a seed's where that is safe, or else one discovered among the replies.

Label propagation proposes an intent, as in Smart Reply. The paper then has people check the clusters.
Here a proposal stands only if the reply is also much like one of that intent's seeds.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from sayback.arrays import Floats, Ints
from sayback.events import Polarity
from sayback.reply.fitting.likeness import Likeness
from sayback.reply.fitting.propagation import propagate
from sayback.reply.fitting.reply_graph import ReplyGraph
from sayback.text.canonical import is_negated
from sayback.text.tokens import words

PHASE_SIZE = 100
SAFE_SCORE = 0.63
_DUPLICATE = 0.75
_SHARE_WEIGHT = 0.4
_FRAGMENT_DISCOUNT = 0.6
_LONE_WORD_DISCOUNT = 0.92
_RELATED = 0.5
_POLARITY_SHARE = 0.6
_YES = ("yes ", "yeah ", "yep ", "yup ")


@dataclass(frozen=True, slots=True)
class Label:
    """`score` is 1 for the seed or founder of an intent, and from SAFE_SCORE to 1 for its other members."""

    intent: str
    polarity: Polarity
    score: float


@dataclass(frozen=True, slots=True)
class _Proposal:
    """The `seed` whose label a reply would take, how alike they are, and the chance of each label."""

    reply: int
    seed: int
    likeness: float
    score: float
    shares: Floats


def label_replies(
    forms: Sequence[str],
    vectors: Floats,
    seeds: Mapping[str, str],
    polarities: Mapping[str, Polarity],
    *,
    counts: Sequence[int],
    seed: int = 0,
    neighbours: bool = True,
) -> list[Label]:
    """A label for each distinct canonical form. `seeds` maps forms to the intents of `polarities`.

    Frequent forms are the likeliest to found an intent, which takes the form as its name.
    Without `neighbours`, the graph has the paper's edges alone.
    """
    if not forms:
        return []
    replies = _Replies(forms, Likeness(forms, vectors, idioms=seeds), neighbours=neighbours)
    labels = {
        at: Label(seeds[form], polarities[seeds[form]], 1.0) for at, form in enumerate(forms) if form in seeds
    }
    intents = list(dict.fromkeys(label.intent for label in labels.values()))
    numbers = {at: intents.index(label.intent) for at, label in labels.items()}
    polarity_of = np.array([polarities[intent] for intent in intents])
    leanings: dict[int, Polarity] = {}
    for proposal in replies.propose(numbers, np.setdiff1d(np.arange(len(forms)), list(numbers))):
        nearest = labels[proposal.seed]
        if proposal.score >= SAFE_SCORE:
            labels[proposal.reply] = Label(nearest.intent, nearest.polarity, proposal.score)
        elif (
            proposal.likeness >= _RELATED
            and proposal.shares[polarity_of == nearest.polarity].sum() >= _POLARITY_SHARE
        ):
            leanings[proposal.reply] = nearest.polarity

    labels = _agreeing(forms, labels) | labels
    unlabelled = _sampling_order(np.setdiff1d(np.arange(len(forms)), list(labels)), np.array(counts), seed)
    for reply, founder, score in replies.discover(unlabelled, np.array(counts)):
        # A form may happen to spell a seeded intent's name, and must not join it for that.
        name = f"{forms[founder]} (learned)" if forms[founder] in polarities else forms[founder]
        says_yes = forms[founder].startswith(_YES) and not is_negated(forms[founder])
        labels[reply] = Label(name, "positive" if says_yes else leanings.get(founder, "neutral"), score)
    return [labels[at] for at in range(len(forms))]


def _agreeing(forms: Sequence[str], labels: Mapping[int, Label]) -> dict[int, Label]:
    """A reply such as "yep, will take a look" means what "I will take a look" means."""
    positive = {forms[at]: label for at, label in labels.items() if label.polarity == "positive"}
    found = {}
    for at, form in enumerate(forms):
        rest = form.partition(" ")[2]
        if form.startswith(_YES) and (label := positive.get(rest) or positive.get(f"i {rest}")):
            found[at] = Label(label.intent, label.polarity, SAFE_SCORE)
    return found


def _sampling_order(replies: Ints, counts: Ints, seed: int) -> Ints:
    """Draws without replacement, each in proportion to its count."""
    waits = np.random.default_rng(seed).exponential(size=len(replies)) / np.maximum(counts[replies], 0.5)
    return replies[np.argsort(waits)]


class _Replies:
    """Replies are known by their places in `forms`."""

    def __init__(self, forms: Sequence[str], likeness: Likeness, *, neighbours: bool) -> None:
        self._words = [words(form) for form in forms]
        self._likeness = likeness
        self._graph = ReplyGraph(forms, likeness, neighbours=neighbours)

    def propose(self, seeds: Mapping[int, int], others: Ints) -> Iterator[_Proposal]:
        """Spread the seeds' labels, which are numbered from 0, to the other replies."""
        if not seeds or not len(others):
            return
        nodes, numbers = np.array(list(seeds)), np.array(list(seeds.values()))
        edges = self._graph.edges(np.concatenate([nodes, others]))
        chances = propagate(edges, dict(enumerate(seeds.values())), numbers.max() + 1)
        chances = chances[len(nodes) : len(nodes) + len(others)]
        # What a label has above the prior is evidence. More seeds must not make an intent likelier.
        prior = chances.min(axis=1, keepdims=True) if numbers.any() else 0
        evidence = (chances - prior) / np.bincount(numbers)
        shares = evidence / np.maximum(evidence.sum(axis=1, keepdims=True), 1e-9)
        likeness = self._likeness.between(others, nodes).clip(0, 1)
        scores = likeness * (1 - _SHARE_WEIGHT + _SHARE_WEIGHT * shares[:, numbers])
        for row, (reply, best) in enumerate(zip(others.tolist(), scores.argmax(axis=1), strict=True)):
            seed = int(nodes[best])
            trust = self._trust(reply, seed)
            yield _Proposal(
                reply, seed, trust * float(likeness[row, best]), trust * float(scores[row, best]), shares[row]
            )

    def discover(self, unlabelled: Ints, counts: Ints) -> Iterator[tuple[int, int, float]]:
        """Each reply, the founder of its intent, and its score. Each phase samples from the front."""
        while len(unlabelled):
            sample, rest = unlabelled[:PHASE_SIZE], unlabelled[PHASE_SIZE:]
            founders: dict[int, int] = {}
            for reply, founder, score in self._found(sample[np.argsort(-counts[sample], kind="stable")]):
                founders.setdefault(founder, len(founders))
                yield reply, founder, score
            close = rest[self._likeness.between(rest, np.array(list(founders))).max(axis=1) >= _DUPLICATE]
            joined = [offer for offer in self.propose(founders, close) if offer.score >= SAFE_SCORE]
            yield from ((offer.reply, offer.seed, offer.score) for offer in joined)
            unlabelled = rest[~np.isin(rest, [offer.reply for offer in joined])]

    def _trust(self, reply: int, seed: int) -> float:
        """The encoder overrates lone words and fragments: "hand" is close to "need a hand"."""
        ours, theirs = self._words[reply], self._words[seed]
        if 2 * len(ours) <= len(theirs) and set(ours) <= set(theirs):
            return _FRAGMENT_DISCOUNT
        return _LONE_WORD_DISCOUNT if len(ours) == 1 else 1.0

    def _found(self, sample: Ints) -> Iterator[tuple[int, int, float]]:
        """Each reply founds an intent, unless it nearly repeats an earlier founder."""
        likeness = self._likeness.between(sample, sample).clip(0, 1)
        is_founder = np.zeros(len(sample), bool)
        for at, reply in enumerate(sample.tolist()):
            rivals = likeness[at] * is_founder
            if rivals.max() >= _DUPLICATE:
                yield reply, int(sample[rivals.argmax()]), float(rivals.max())
            else:
                is_founder[at] = True
                yield reply, reply, 1.0
