"""All that the training loop needs, in a form that can be hashed, and sent to other processes."""

import hashlib
import json
from dataclasses import asdict, dataclass
from typing import Any, Self

import safetensors.numpy
from numpy.typing import NDArray

from sayback.soc2seq.lexicon import Lexicon
from sayback.soc2seq.training.config import TrainingConfig, Variant
from sayback.soc2seq.training.examples import Pairs


@dataclass(frozen=True, eq=False)
class Plan:
    """`people` has a row for each person in "graph" (vectors) and "replies" (counts), and "walks" of rows."""

    config: TrainingConfig
    seed: int
    lexicon: Lexicon
    train: Pairs
    held_out: Pairs
    people: dict[str, NDArray[Any]]

    def to_bytes(self) -> list[bytes]:
        facts = {"config": asdict(self.config), "seed": self.seed, "lexicon": asdict(self.lexicon)}
        arrays = map(safetensors.numpy.save, (self.train, self.held_out, self.people))
        return [json.dumps(facts).encode("ascii"), *arrays]

    @classmethod
    def from_bytes(cls, parts: list[bytes]) -> Self:
        facts = json.loads(parts[0])
        config = TrainingConfig(**facts["config"] | {"variant": Variant(**facts["config"]["variant"])})
        return cls(
            config, facts["seed"], Lexicon(**facts["lexicon"]), *map(safetensors.numpy.load, parts[1:])
        )

    def fingerprint(self) -> str:
        return hashlib.sha256(b"".join(self.to_bytes())).hexdigest()
