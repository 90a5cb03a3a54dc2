"""Fits completion's weights to what happened on held-out messages."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sayback.arrays import Floats, log_softmax, softmax
from sayback.complete.blend import DEFAULT_POWERS
from sayback.complete.mixture import FEATURES, SOURCES, Gate
from sayback.models.minimising import minimise_near
from sayback.models.optimizers import Adam

# Formulaic messages are right so often that they would otherwise carry poor guesses in free talk.
LOWEST_THRESHOLD = 0.65
_FEWEST_CASES = 200
_HIDDEN = 32
_EPOCHS, _BATCH, _RATE = 12, 256, 0.01
# Each pulls towards the defaults with a fixed force, so the more cases there are, the less it matters.
_GATE_PULL, _POWERS_PULL = 4.0, 30.0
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
    columns = _columns(cases)
    draw = np.random.default_rng(seed)
    hidden = 0.1 * draw.standard_normal((FEATURES, _HIDDEN), np.float32)
    gate = Gate(hidden, np.zeros((_HIDDEN, SOURCES), np.float32))
    optimizer = Adam([gate.hidden, gate.output], _RATE)
    steps = max(_EPOCHS * len(cases) // _BATCH, 200)
    for step in range(steps):
        rows = draw.integers(len(cases), size=_BATCH)
        batch = GateCase(*(column[rows] for column in columns))
        optimizer.step(gate_gradients(gate, batch, _GATE_PULL / len(cases)), 1 - step / steps)
    return gate


def gate_gradients(gate: Gate, batch: GateCase, pull: float) -> list[Floats]:
    """For `hidden` and `output`, of the mixture's mean log loss plus `pull` times half their squares."""
    units = np.tanh(batch.features @ gate.hidden)
    weights = softmax(batch.log_weights + units @ gate.output)
    parts = weights * batch.chances
    chances = parts.sum(axis=1, keepdims=True)
    errors = (weights * chances - parts) / (chances + 1e-12) / len(parts)
    of_units = errors @ gate.output.T * (1 - units**2)
    return [batch.features.T @ of_units + pull * gate.hidden, units.T @ errors + pull * gate.output]


def fit_powers(cases: Sequence[BlendCase]) -> Floats:
    if len(cases) < _FEWEST_CASES:
        return DEFAULT_POWERS
    batch = BlendCase(*_columns(cases))
    return minimise_near(lambda powers: blend_loss(powers, batch), DEFAULT_POWERS, _POWERS_PULL)


def blend_loss(powers: Floats, batch: BlendCase) -> tuple[float, Floats]:
    """The true words' total log loss among their rivals, and its gradient."""
    scores = np.einsum("co,cow->cw", batch.circumstances @ powers, batch.opinions) + batch.log_weights
    log_chances = log_softmax(scores)
    errors = np.einsum("cw,cow->co", np.exp(log_chances), batch.opinions) - batch.opinions[:, :, 0]
    return -float(log_chances[:, 0].sum()), batch.circumstances.T @ errors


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


def _columns(cases: Sequence[tuple[Floats, ...]]) -> list[Floats]:
    return [np.array(column, np.float32) for column in zip(*cases, strict=True)]
