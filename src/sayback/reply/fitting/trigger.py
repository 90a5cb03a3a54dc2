"""Trains Smart Reply's trigger: will this message get a short reply?"""

import random

import numpy as np
from scipy.special import expit

from sayback.engine.vectors import Vectors
from sayback.models.optimizers import Adagrad
from sayback.progress import Progress
from sayback.reply.fitting.examples import Sample
from sayback.reply.fitting.network import FeedForward, Inputs, batches
from sayback.reply.network import Network

_FEWEST_PER_CLASS = 300
_MOST_PER_CLASS = 40_000
_LAYERS = (128, 64, 32, 1)
_EPOCHS = 4


def train_trigger(
    samples: list[Sample], vectors: Vectors, *, seed: int, progress: Progress
) -> Network | None:
    """The classes are balanced, so the output is a likelihood ratio, to be calibrated afterwards."""
    chosen = _balanced(samples, seed)
    if len(chosen) < 2 * _FEWEST_PER_CLASS:
        return None
    inputs = Inputs.of(
        (sample.dialogue.bags() for sample in chosen),
        vectors.of((sample.dialogue.focus for sample in chosen), "Encoding messages"),
        [sample.numbers for sample in chosen],
    )
    labels = np.array([[sample.got_short_reply] for sample in chosen], np.float32)
    draw = np.random.default_rng(seed)
    network = FeedForward(inputs, _LAYERS, draw, dropout=0.3, vector_scale=2)
    sparse, dense = network.embedding_optimizer(0.04), Adagrad(network.weights, 0.015)
    for rows, pace in batches(len(inputs), _EPOCHS, draw, "Training the trigger", progress):
        logits, backward = network.forward(rows)
        gradients = backward((expit(logits) - labels[rows]) / len(rows))  # Of the mean cross-entropy.
        sparse.step([gradients.embeddings], pace, gradients.grams)
        dense.step(gradients.weights, pace)
    return network.export()


def _balanced(samples: list[Sample], seed: int) -> list[Sample]:
    """The newest of the rarer class, and as many of the other from the same period."""
    positives = sum(sample.got_short_reply for sample in samples)
    rare = 2 * positives <= len(samples)
    kept = [at for at, sample in enumerate(samples) if sample.got_short_reply == rare][-_MOST_PER_CLASS:]
    others = (
        [at for at in range(kept[0], len(samples)) if samples[at].got_short_reply != rare] if kept else []
    )
    # Each keeps its lot as the history grows, so that training again finds its vector cached.
    lottery = random.Random(seed)
    lots = [lottery.random() for _ in samples]
    others.sort(key=lots.__getitem__)
    return [samples[at] for at in kept + others[: len(kept)]]
