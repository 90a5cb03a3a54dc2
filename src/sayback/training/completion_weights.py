"""Fits completion's weights to what happened on held-out messages."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from sayback.arrays import Floats
from sayback.complete.blend import DEFAULT_POWERS
from sayback.complete.mixture import FEATURES, SOURCES, Gate

# Formulaic messages are right so often that they would otherwise carry poor guesses in free talk.
LOWEST_THRESHOLD = 0.65
_FEWEST_CASES = 200
_HIDDEN = 32
_EPOCHS, _BATCH, _RATE = 12, 256, 0.01
# Each pulls towards the defaults with a fixed force, so the more cases there are, the less it matters.
_GATE_PULL, _POWERS_PULL = 2.0, 15.0
_WANTED_PRECISION = 0.6
_FEWEST_PHRASES = 30


class GateCase(NamedTuple):
    features: Floats
    log_weights: Floats
    # Of the true token, by each source.
    chances: Floats


class BlendCase(NamedTuple):
    # About the true word, and then its rivals.
    opinions: Floats
    circumstances: Floats
    log_weights: Floats


def fit_gate(cases: Sequence[GateCase], seed: int) -> Gate | None:
    if len(cases) < _FEWEST_CASES:
        return None
    features, log_weights, chances = _columns(cases)
    generator = torch.Generator().manual_seed(seed)
    hidden = (0.1 * torch.randn(FEATURES, _HIDDEN, generator=generator)).requires_grad_()
    output = torch.zeros(_HIDDEN, SOURCES, requires_grad=True)
    optimizer = torch.optim.Adam([hidden, output], _RATE)
    steps = max(_EPOCHS * len(cases) // _BATCH, 200)
    for step in range(steps):
        batch = torch.randint(len(cases), (_BATCH,), generator=generator)
        weights = (log_weights[batch] + torch.tanh(features[batch] @ hidden) @ output).softmax(dim=1)
        pull = _GATE_PULL / len(cases) * (hidden.square().sum() + output.square().sum())
        loss = pull - ((weights * chances[batch]).sum(dim=1) + 1e-12).log().mean()
        optimizer.param_groups[0]["lr"] = _RATE * (1 - step / steps)
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        optimizer.step()
    return Gate(hidden.detach().numpy(), output.detach().numpy())


def fit_powers(cases: Sequence[BlendCase]) -> Floats:
    if len(cases) < _FEWEST_CASES:
        return DEFAULT_POWERS
    opinions, circumstances, log_weights = _columns(cases)
    default = torch.tensor(DEFAULT_POWERS, dtype=torch.float32)
    powers = default.clone().requires_grad_()
    optimizer = torch.optim.LBFGS([powers], max_iter=40, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        scores = torch.einsum("co,cow->cw", circumstances @ powers, opinions) + log_weights
        total = _POWERS_PULL * (powers - default).square().sum() - scores.log_softmax(dim=1)[:, 0].sum()
        torch.autograd.backward(total / len(cases))
        return total / len(cases)

    optimizer.step(loss)  # type: ignore[no-untyped-call]
    return powers.detach().numpy().astype(np.float64)


def fit_threshold(cases: Sequence[tuple[list[float], int]], *, default: float) -> float:
    """The lowest at which phrases were right often enough, by a margin of one standard error.

    Each case is the falling chances of a phrase's words, and how many of its words were right.
    """
    for threshold in np.arange(LOWEST_THRESHOLD, 0.96, 0.025).tolist():
        lengths = ((sum(chance >= threshold for chance in chances), right) for chances, right in cases)
        outcomes = [length <= right for length, right in lengths if length > 1]
        if len(outcomes) < _FEWEST_PHRASES:
            return max(threshold, default)
        if np.mean(outcomes) - 0.5 / len(outcomes) ** 0.5 >= _WANTED_PRECISION:
            break
    return float(threshold)


def _columns(cases: Sequence[tuple[Floats, ...]]) -> list[torch.Tensor]:
    return [torch.from_numpy(np.array(column, np.float32)) for column in zip(*cases, strict=True)]
