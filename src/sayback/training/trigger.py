"""Trains Smart Reply's trigger: will this message get a short reply?"""

import random

import numpy as np
from scipy.special import expit

from sayback.progress import Progress
from sayback.reply.network import Network
from sayback.training.lessons import Lesson
from sayback.training.network import FeedForward, Inputs, batches
from sayback.training.optimizers import Adagrad
from sayback.training.vectors import Vectors

_FEWEST_PER_CLASS = 300
_MOST_PER_CLASS = 40_000
_LAYERS = (128, 64, 32, 1)
_EPOCHS = 4


def train_trigger(
    lessons: list[Lesson], vectors: Vectors, *, seed: int, progress: Progress
) -> Network | None:
    """The classes are balanced, so the output is a likelihood ratio, to be calibrated afterwards."""
    chosen = _balanced(lessons, seed)
    if len(chosen) < 2 * _FEWEST_PER_CLASS:
        return None
    inputs = Inputs.of(
        [lesson.scene.bags() for lesson in chosen],
        vectors.of((lesson.scene.focus for lesson in chosen), "Encoding messages"),
        [lesson.numbers for lesson in chosen],
    )
    labels = np.array([[lesson.got_short_reply] for lesson in chosen], np.float32)
    draw = np.random.default_rng(seed)
    network = FeedForward(inputs, _LAYERS, draw, dropout=0.3, vector_scale=2)
    sparse, dense = network.embedding_optimizer(0.04), Adagrad(network.weights, 0.015)
    for rows, pace in batches(len(inputs), _EPOCHS, draw, "Training the trigger", progress):
        logits, backward = network.forward(rows)
        gradients = backward((expit(logits) - labels[rows]) / len(rows))  # Of the mean cross-entropy.
        sparse.step([gradients.embeddings], pace, gradients.grams)
        dense.step(gradients.weights, pace)
    return network.export()


def _balanced(lessons: list[Lesson], seed: int) -> list[Lesson]:
    """The newest of the rarer class, and as many of the other from the same period."""
    positives = sum(lesson.got_short_reply for lesson in lessons)
    rare = 2 * positives <= len(lessons)
    kept = [at for at, lesson in enumerate(lessons) if lesson.got_short_reply == rare][-_MOST_PER_CLASS:]
    others = (
        [at for at in range(kept[0], len(lessons)) if lessons[at].got_short_reply != rare] if kept else []
    )
    # Each keeps its lot as the history grows, so that training again finds its vector cached.
    lottery = random.Random(seed)
    lots = [lottery.random() for _ in lessons]
    others.sort(key=lots.__getitem__)
    return [lessons[at] for at in kept + others[: len(kept)]]
