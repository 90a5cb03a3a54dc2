"""The area under the ROC curve, and ROUGE F1 between two token sequences in any script."""

from collections import Counter
from collections.abc import Sequence

from scipy.stats import rankdata

from sayback.arrays import Bools, Floats


def auc(scores: Floats, truth: Bools) -> float:
    """The chance that a positive outscores a negative, with ties as half."""
    positives, negatives = int(truth.sum()), int((~truth).sum())
    if not positives or not negatives:
        return 0.5
    return float(rankdata(scores)[truth].mean() - (positives + 1) / 2) / negatives


def rouge_n(a: Sequence[str], b: Sequence[str], n: int) -> float:
    """By shared runs of `n` tokens. A sequence shorter than `n` scores 0."""
    in_a, in_b = _runs(a, n), _runs(b, n)
    return _f1((in_a & in_b).total(), in_a.total(), in_b.total())


def rouge_l(a: Sequence[str], b: Sequence[str]) -> float:
    """By the longest common subsequence."""
    longest = [0] * (len(b) + 1)
    for token in a:
        before = longest.copy()
        for at, other in enumerate(b):
            longest[at + 1] = before[at] + 1 if token == other else max(longest[at], before[at + 1])
    return _f1(longest[-1], len(a), len(b))


def _runs(tokens: Sequence[str], n: int) -> Counter[tuple[str, ...]]:
    return Counter(tuple(tokens[at : at + n]) for at in range(len(tokens) - n + 1))


def _f1(shared: int, size_a: int, size_b: int) -> float:
    return 2 * shared / (size_a + size_b) if shared else 0.0
