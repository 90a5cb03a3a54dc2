"""Gives each reply one intent: a seed's where that is safe, or else one discovered among the replies."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from sayback.arrays import Floats
from sayback.events import Polarity
from sayback.text.canonical import is_negated


@dataclass(frozen=True, slots=True)
class Label:
    intent: str
    polarity: Polarity
    score: float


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
    """One label for each canonical form."""
    negated = np.array([is_negated(form) for form in forms])
    labels = {at: Label(seeds[f], polarities[seeds[f]], 1.0) for at, f in enumerate(forms) if f in seeds}
    known = list(labels)
    for at in sorted(set(range(len(forms))) - set(labels), key=lambda at: (-counts[at], at)):
        near = (vectors[known] @ vectors[at]) * (negated[known] == negated[at])
        if known and near.max() >= 0.8:
            best = labels[known[near.argmax()]]
            labels[at] = Label(best.intent, best.polarity, min(float(near.max()), 1.0))
        else:
            labels[at] = Label(forms[at] + " (learned)" * (forms[at] in polarities), "neutral", 1.0)
            known.append(at)
    return [labels[at] for at in range(len(forms))]
