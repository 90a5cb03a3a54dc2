"""The torch twin of `reply.network`, and the loop that trains it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from sayback.arrays import Floats
from sayback.progress import Progress
from sayback.reply.network import Network
from sayback.reply.scene import BUCKETS, FIELDS
from sayback.training.threads import one_thread

_BATCH = 128
_FEWEST_STEPS = 100
_EMBEDDING = 16
_FEWEST_SIGHTINGS = 3


@dataclass(frozen=True, slots=True)
class Inputs:
    """One row for each example. Bag `n` of the flat `grams` runs from `starts[n]` to `starts[n + 1]`."""

    grams: Tensor
    weights: Tensor
    starts: Tensor
    dense: Tensor
    vector_size: int

    @classmethod
    def of(cls, bags: Sequence[list[list[int]]], vectors: Floats, numbers: ArrayLike) -> "Inputs":
        sizes = np.array([len(bag) for fields in bags for bag in fields])
        grams = np.fromiter(chain.from_iterable(chain.from_iterable(bags)), np.int64)
        # A rare n-gram could only be memorised. With no weight here, its embedding stays at zero.
        is_common = np.bincount(grams, minlength=BUCKETS)[grams] >= _FEWEST_SIGHTINGS
        return cls(
            torch.from_numpy(grams),
            torch.from_numpy(is_common / np.sqrt(np.repeat(sizes, sizes))).float(),
            torch.from_numpy(np.concatenate([[0], sizes.cumsum()])),
            torch.from_numpy(np.hstack([vectors, np.array(numbers, np.float32)])),
            vectors.shape[1],
        )

    def __len__(self) -> int:
        return len(self.dense)


class FeedForward(nn.Module):
    def __init__(self, inputs: Inputs, sizes: Sequence[int], *, dropout: float, vector_scale: float) -> None:
        """`vector_scale` sets how fast it learns from the sentence vector, whose components are tiny."""
        super().__init__()
        self.inputs, self.dropout, self.vector_scale = inputs, dropout, vector_scale
        self.embeddings = nn.Parameter(torch.zeros(BUCKETS, _EMBEDDING))
        widths = [len(FIELDS) * _EMBEDDING + inputs.dense.shape[1], *sizes]
        self.layers = nn.ModuleList(nn.Linear(*pair) for pair in pairwise(widths))

    def forward(self, rows: Tensor) -> Tensor:
        inputs = self.inputs
        bags = (rows[:, None] * len(FIELDS) + torch.arange(len(FIELDS))).flatten()
        sizes = inputs.starts[bags + 1] - inputs.starts[bags]
        offsets = sizes.cumsum(0) - sizes
        at = torch.arange(int(sizes.sum())) + (inputs.starts[bags] - offsets).repeat_interleave(sizes)
        weights = self._dropped(inputs.weights[at])
        sums = nn.functional.embedding_bag(
            inputs.grams[at], self.embeddings, offsets, mode="sum", per_sample_weights=weights, sparse=True
        )
        vector, numbers = inputs.dense[rows].tensor_split([inputs.vector_size], dim=1)
        state = torch.cat(
            [sums.view(len(rows), -1), self._dropped(self.vector_scale * vector), numbers], dim=1
        )
        *hidden, last = self.layers
        for layer in hidden:
            state = self._dropped(layer(state).relu())
        output: Tensor = last(state)
        return output

    def embedding_optimizer(self, rate: float) -> torch.optim.Optimizer:
        # From an empty accumulator, AdaGrad would give the rarest n-grams the largest steps.
        return torch.optim.Adagrad([self.embeddings], lr=rate, initial_accumulator_value=1e-3)

    def export(self) -> Network:
        arrays = [as_array(parameter) for parameter in self.layers.parameters()]
        start = len(FIELDS) * _EMBEDDING
        arrays[0][:, start : start + self.inputs.vector_size] *= self.vector_scale
        return Network(as_array(self.embeddings), tuple(zip(arrays[::2], arrays[1::2], strict=True)))

    def _dropped(self, values: Tensor) -> Tensor:
        return nn.functional.dropout(values, self.dropout, self.training)


def as_array(tensor: Tensor) -> Floats:
    return tensor.detach().numpy().copy()


@contextmanager
def repeatable(seed: int) -> Iterator[None]:
    unchecked = torch.sparse.check_sparse_tensor_invariants(False)  # type: ignore[no-untyped-call]
    with one_thread(), torch.random.fork_rng(devices=[]), unchecked:
        torch.manual_seed(seed)
        yield


def fit(
    loss: Callable[[Tensor], Tensor],
    optimizers: Sequence[torch.optim.Optimizer],
    *,
    examples: int,
    epochs: int,
    name: str,
    progress: Progress,
) -> None:
    """`loss` takes the rows of a batch. Learning rates fall in a straight line to zero."""
    epochs = max(epochs, -(-_FEWEST_STEPS * _BATCH // examples))
    batches = [rows for _ in range(epochs) for rows in torch.split(torch.randperm(examples), _BATCH)]
    schedules = [torch.optim.lr_scheduler.LinearLR(each, 1.0, 0.0, len(batches)) for each in optimizers]
    for rows in progress.track(batches, name):
        torch.autograd.backward(loss(rows))
        for optimizer, schedule in zip(optimizers, schedules, strict=True):
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
