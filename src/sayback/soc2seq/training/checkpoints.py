"""A trainer's progress as one safetensors file, named after the plan that it belongs to."""

from collections import defaultdict
from pathlib import Path

import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor

from sayback.files import write_atomically
from sayback.soc2seq import checkpoints_in
from sayback.soc2seq.training.loop import LoopState, Trainer

_PREFIX = "soc2seq-"


def snapshot(trainer: Trainer) -> bytes:
    state = trainer.state
    groups = {
        "state": {
            "step": torch.tensor(state.step),
            "losses": torch.tensor(state.losses, dtype=torch.float64),
        },
        "best": state.best,
        "network": trainer.network.state_dict(),
        **{str(at): values for at, values in trainer.optimizer.state_dict()["state"].items()},
    }
    # Copied one by one: cuDNN keeps an LSTM's weights in one buffer, which safetensors refuses.
    return safetensors.torch.save(
        {
            f"{group}/{name}": value.to("cpu", copy=True)
            for group, values in groups.items()
            for name, value in values.items()
        }
    )


def restore(trainer: Trainer, saved: bytes) -> None:
    groups: dict[str, dict[str, Tensor]] = defaultdict(dict)
    for key, value in safetensors.torch.load(saved).items():
        group, name = key.split("/")
        groups[group][name] = value
    trainer.state = LoopState(
        int(groups["state"]["step"]), groups["state"]["losses"].tolist(), groups["best"]
    )
    trainer.network.load_state_dict(groups["network"])
    moments = {int(group): values for group, values in groups.items() if group.isdigit()}
    trainer.optimizer.load_state_dict(trainer.optimizer.state_dict() | {"state": moments})


class Checkpoints:
    """Keeps the newest checkpoint in a folder. One from other data or settings is removed unread."""

    def __init__(self, folder: Path, trainer: Trainer) -> None:
        self._trainer = trainer
        self._path = folder / f"{_PREFIX}{trainer.plan.fingerprint()[:32]}.safetensors"
        folder.mkdir(parents=True, exist_ok=True)
        for stale in set(checkpoints_in(folder)) - {self._path}:
            stale.unlink()

    def resume(self) -> bool:
        try:
            restore(self._trainer, self._path.read_bytes())
        except (FileNotFoundError, SafetensorError):
            return False
        return True

    def save(self) -> None:
        write_atomically(self._path, snapshot(self._trainer))
