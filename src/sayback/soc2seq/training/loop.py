"""The training loop: one process or several, on a GPU where there is one."""

import math
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count, islice

import numpy as np
import torch
from torch import Tensor, distributed, nn
from torch.nn import functional

from sayback.arrays import Ints
from sayback.errors import SaybackError
from sayback.soc2seq.training.config import TrainingConfig
from sayback.soc2seq.training.examples import PADDING, Pairs, batches
from sayback.soc2seq.training.network import Seq2Seq
from sayback.soc2seq.training.plan import Plan

_WALK_WINDOW = 5
# People's vectors are about as long as a unit vector, so their products alone would make a flat softmax.
_WALK_SHARPNESS = 5.0
_MEASURED_AT_ONCE = 256
_CATCH_UP_RATE = 0.15
_CATCH_UP_PERSON_RATE = 0.5


@dataclass
class LoopState:
    """With the network's weights and the optimizer's, all that a resumed run needs."""

    step: int = 0
    losses: list[float] = field(default_factory=list)  # On held-out pairs, at each check.
    best: dict[str, Tensor] = field(default_factory=dict)


class Trainer:
    """Every random choice depends on the seed and the step alone, so a run can resume at any step."""

    def __init__(self, plan: Plan, *, rank: int = 0, ranks: int = 1) -> None:
        self.plan, self.config = plan, plan.config
        self.rank, self.ranks = rank, ranks
        self.device = device()
        self.state = LoopState()
        torch.manual_seed(plan.seed)
        self.network = Seq2Seq(plan.config, plan.lexicon, torch.from_numpy(plan.people["graph"]))
        self.network.personas.count_replies(torch.from_numpy(plan.people["replies"]))
        self.network.start_from_word_counts(torch.from_numpy(plan.train["replies"]))
        self.network.to(self.device)
        self._weights = [w for w in self.network.parameters() if w.requires_grad]
        # Every process must add up the same gradients, even one that gets no pair of a small batch.
        for weights in self._weights:
            weights.grad = torch.zeros_like(weights)
        self.optimizer = _optimizer(self.network, plan.config)

    def run(self) -> Iterator[bool]:
        """Train on from `state`. Yields after each step, saying whether it ended with a check."""
        config, state = self.config, self.state
        passes = (
            batches(self.plan.train, config.batch_size, np.random.default_rng([self.plan.seed, number]))
            for number in count()
        )
        for rows in islice((rows for one in passes for rows in one), state.step, config.steps):
            if state.losses and len(state.losses) - 1 - np.argmin(state.losses) >= config.patience:
                break
            done = (state.step + 0.5) / config.steps
            rate = done / config.warm_up if done < config.warm_up else (1 - done) / (1 - config.warm_up)
            self._learn(self.plan.train, rows, rate, rate)
            is_check = state.step % math.ceil(config.steps / config.checks) == 0 or state.step == config.steps
            if is_check and len(self.plan.held_out["posts"]):
                state.losses.append(self.mean_loss(self.plan.held_out))
                if state.losses[-1] == min(state.losses):
                    state.best = {name: value.clone() for name, value in self.network.state_dict().items()}
            yield is_check
        if state.best:
            self.network.load_state_dict(state.best)

    def catch_up(self, pairs: Pairs) -> None:
        """One gentle pass, in this process alone. People learn faster in it, as many are new."""
        self.rank, self.ranks = 0, 1
        found = batches(pairs, self.config.batch_size, np.random.default_rng(self.plan.seed))
        for at, rows in enumerate(found):
            self._learn(pairs, rows, _CATCH_UP_RATE * (1 - at / len(found)), _CATCH_UP_PERSON_RATE)

    @torch.no_grad()
    def mean_loss(self, pairs: Pairs) -> float:
        """Per token."""
        self.network.eval()
        total = torch.zeros(1, device=self.device)
        for rows in batches(pairs, _MEASURED_AT_ONCE, np.random.default_rng(0))[self.rank :: self.ranks]:
            total += self._losses(pairs, rows).sum()
        if self.ranks > 1:
            distributed.all_reduce(total)
        return total.item() / int((pairs["replies"] != PADDING).sum())

    def _learn(self, pairs: Pairs, rows: Ints, rate: float, person_rate: float) -> None:
        config = self.config
        random = np.random.default_rng([self.plan.seed, self.state.step, self.rank, 1])
        torch.manual_seed(int(random.integers(2**63)))
        self.network.train()
        self.optimizer.zero_grad(set_to_none=False)
        loss = torch.zeros((), device=self.device)
        if len(mine := rows[self.rank :: self.ranks]):
            loss = self._losses(pairs, mine).sum()
            if config.social_loss:
                loss = loss + config.social_loss * self._social_loss(len(mine), random)
            torch.autograd.backward(loss / config.batch_size)
        if not loss.isfinite():
            raise SaybackError(
                f"Soc2Seq's training diverged at step {self.state.step}. "
                f"Use a learning rate below {config.learning_rate}."
            )
        if self.ranks > 1:
            for weights in self._weights:
                distributed.all_reduce(weights.grad)
        nn.utils.clip_grad_norm_(self._weights, config.clip, foreach=True)
        rest, people = self.optimizer.param_groups
        rest["lr"] = config.learning_rate * rate
        people["lr"] = config.learning_rate * config.person_rate * person_rate
        self.optimizer.step()
        self.state.step += 1

    def _losses(self, pairs: Pairs, rows: Ints) -> Tensor:
        batch = {name: values[rows] for name, values in pairs.items()}
        for name in ("posts", "replies"):
            batch[name] = batch[name][:, (batch[name] != PADDING).any(axis=0)]
        losses: Tensor = self.network(**{name: self._tensor(values) for name, values in batch.items()})
        return losses

    def _social_loss(self, size: int, random: np.random.Generator) -> Tensor:
        """The paper's equation 4: tell who came soon after a person on a walk from who came on others."""
        walks = self.plan.people["walks"]
        if not len(walks):
            return torch.zeros((), device=self.device)
        chosen = random.integers(len(walks), size=size)
        here = random.integers(walks.shape[1] - _WALK_WINDOW, size=size)
        near = here + random.integers(1, _WALK_WINDOW + 1, size=size)
        one, other = (self.network.personas.people(self._tensor(walks[chosen, at])) for at in (here, near))
        scores = _WALK_SHARPNESS * one @ other.T
        return functional.cross_entropy(scores, torch.arange(size, device=self.device), reduction="sum")

    def _tensor(self, values: Ints) -> Tensor:
        return torch.from_numpy(values).to(self.device, torch.int64)


def device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda", int(os.environ.get("LOCAL_RANK", "0")) % torch.cuda.device_count())
    return torch.device("cpu")


def _optimizer(network: Seq2Seq, config: TrainingConfig) -> torch.optim.Optimizer:
    own = network.personas.own
    groups = [
        {"params": [weights for weights in network.parameters() if weights is not own]},
        {"params": [own]},
    ]
    if config.optimizer == "sgd":
        return torch.optim.SGD(groups)
    if config.optimizer == "adagrad":
        return torch.optim.Adagrad(groups, initial_accumulator_value=0.1)
    return torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=config.weight_decay, fused=True)
