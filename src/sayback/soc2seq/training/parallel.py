"""Data-parallel training under torchrun. The first process leads; the others only help with the LSTM."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

import torch
from torch import distributed

from sayback.soc2seq.training.checkpoints import restore, snapshot
from sayback.soc2seq.training.loop import Trainer, device
from sayback.soc2seq.training.plan import Plan

# The others wait while the leader trains every other model.
_PATIENCE = timedelta(days=7)


@contextmanager
def team() -> Iterator[bool]:
    """Yields whether this process leads, and so should do the work: `with team() as leads: if leads: ...`.

    The others share in each `train_soc2seq` that the leader calls, and get False when it has finished.
    They need no data of their own. Call this only under torchrun.
    """
    if distributed.is_initialized():
        yield True
        return
    on_gpu = device().type == "cuda"
    if on_gpu:
        torch.cuda.set_device(device())
    distributed.init_process_group("cpu:gloo,cuda:nccl" if on_gpu else "gloo", timeout=_PATIENCE)
    # If the leader fails, it sends nothing: torchrun then ends the others.
    try:
        if distributed.get_rank() == 0:
            yield True
            _share([])
        else:
            while parts := _share([]):
                _help(Plan.from_bytes(parts[1:]), parts[0])
            yield False
    finally:
        distributed.destroy_process_group()


def enlist(trainer: Trainer) -> None:
    """Start the rest of the team, if there is one, from where the leader's trainer stands."""
    if distributed.is_available() and distributed.is_initialized():
        trainer.ranks = distributed.get_world_size()
        _share([snapshot(trainer), *trainer.plan.to_bytes()])


def _help(plan: Plan, saved: bytes) -> None:
    trainer = Trainer(plan, rank=distributed.get_rank(), ranks=distributed.get_world_size())
    restore(trainer, saved)
    deque(trainer.run(), maxlen=0)


def _share(parts: list[bytes]) -> list[bytes]:
    """Every process gets the leader's `parts`. Plain bytes: `broadcast_object_list` would pickle them."""
    count = _broadcast(torch.tensor([len(parts)]))
    if not count:
        return []
    sizes = _broadcast(torch.tensor([len(part) for part in parts] or [0] * int(count)))
    buffers = [bytearray(part) for part in parts] or [bytearray(size) for size in sizes.tolist()]
    for buffer in buffers:
        _broadcast(torch.frombuffer(buffer, dtype=torch.uint8))
    return [bytes(buffer) for buffer in buffers]


def _broadcast(values: torch.Tensor) -> torch.Tensor:
    distributed.broadcast(values, src=0)
    return values
