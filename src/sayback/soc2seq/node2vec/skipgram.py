"""Skip-gram with negative sampling over walks, on one thread so that a seed fixes the result."""

import numpy as np

from sayback.arrays import Floats, Ints
from sayback.soc2seq.node2vec.compiled import compiled

NEGATIVES = 5
FIRST_RATE, LAST_RATE = 0.04, 0.0001
NOISE_POWER = 0.75
NOISE_SLOTS_PER_NODE = 32
# word2vec's threshold for thinning out frequent words, as a multiple of the mean number of visits.
HUB = 10.0
SIGMOID_REACH, SIGMOID_STEPS = 8.0, 1024
SIGMOID = (1 / (1 + np.exp(-np.linspace(-SIGMOID_REACH, SIGMOID_REACH, SIGMOID_STEPS + 1)))).astype("f")


class SkipGram:
    """Learns in one pass over walks that visit each node as often as `visits` says."""

    def __init__(self, visits: Ints, *, dimensions: int, window: int, seed: int) -> None:
        self._rng = np.random.default_rng([seed, 1])
        self._window = window
        self._visited = visits > 0
        self._inputs = (self._rng.random((len(visits), dimensions), dtype=np.float32) - 0.5) / dimensions
        self._outputs = np.zeros_like(self._inputs)
        self._seen, self._total = 0, int(visits.sum())
        rarity = HUB * visits[self._visited].mean() / np.maximum(visits, 1)
        self._keep = np.sqrt(rarity) + rarity
        noise = visits**NOISE_POWER
        slots = np.ceil(noise / noise[self._visited].mean() * NOISE_SLOTS_PER_NODE).astype(np.int64)
        self._noise = np.repeat(np.arange(len(visits), dtype=np.int32), slots)

    def learn(self, walks: Ints) -> None:
        done = (self._seen + np.arange(len(walks)) * walks.shape[1]) / self._total
        rates = np.interp(done, [0, 1], [FIRST_RATE, LAST_RATE]).astype(np.float32)
        _learn(walks, rates, self._inputs, self._outputs, self._keep, self._noise, self._window, self._rng)
        self._seen += walks.size

    def vectors(self) -> Floats:
        """Input plus output vectors, centred, and zero for a node that no walk visits.

        The sum is close for nodes that are linked, as well as for those that share neighbours.
        Centring removes the one direction that all nodes share, which would swamp their cosines.
        """
        both = self._inputs + self._outputs
        vectors: Floats = (both - both[self._visited].mean(axis=0)) * self._visited[:, None]
        return vectors


@compiled
def _learn(
    walks: Ints,
    rates: Floats,
    inputs: Floats,
    outputs: Floats,
    keep: Floats,
    noise: Ints,
    window: int,
    rng: np.random.Generator,
) -> None:
    """Each node of a window predicts its centre against one shared set of negatives, which stays in cache."""
    walk = np.empty(walks.shape[1], dtype=np.int32)
    answers = np.empty(1 + NEGATIVES, dtype=np.int32)
    errors = np.empty(1 + NEGATIVES, dtype=np.float32)
    for row in range(walks.shape[0]):
        length = 0
        for step in range(walks.shape[1]):
            if rng.random() < keep[walks[row, step]]:
                walk[length] = walks[row, step]
                length += 1
        for centre in range(length):
            answers[0] = walk[centre]
            for n in range(1, 1 + NEGATIVES):
                answers[n] = noise[int(rng.random() * len(noise))]
            reach = 1 + int(rng.random() * window)
            for at in range(max(centre - reach, 0), min(centre + reach + 1, length)):
                if at != centre:
                    _update(inputs, outputs, walk[at], answers, errors, rates[row])


@compiled
def _update(inputs: Floats, outputs: Floats, node: int, answers: Ints, errors: Floats, rate: float) -> None:
    """One gradient step: the first of `answers` is right for `node` and the rest are wrong."""
    for n in range(1 + NEGATIVES):
        answer = answers[n]
        score = np.float32(0)
        for d in range(inputs.shape[1]):
            score += inputs[node, d] * outputs[answer, d]
        slot = int((score / SIGMOID_REACH + 1) * (SIGMOID_STEPS / 2) + 0.5)
        chance = SIGMOID[min(max(slot, 0), SIGMOID_STEPS)]
        errors[n] = rate * (1 - chance if n == 0 else 0 if answer == answers[0] else -chance)
    for n in range(1 + NEGATIVES):
        answer, error = answers[n], errors[n]
        for d in range(inputs.shape[1]):
            before = inputs[node, d]
            inputs[node, d] = before + error * outputs[answer, d]
            outputs[answer, d] += error * before
