"""All that completion fits on held-out history. The defaults serve a home that has too little."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from sayback.arrays import Floats, load_part, save_part
from sayback.complete.blend import DEFAULT_POWERS
from sayback.complete.mixture import Gate

_PART = "completion-tuning"


@dataclass(frozen=True, slots=True, kw_only=True)
class CompletionWeights:
    gate: Gate | None = None
    powers: Floats = field(default_factory=DEFAULT_POWERS.copy)
    # A phrase is offered if the chance that all of it is right is at least this.
    phrase_threshold: float = 0.65

    def save(self, folder: Path) -> None:
        arrays = {"hidden": self.gate.hidden, "output": self.gate.output} if self.gate else {}
        save_part(
            folder, _PART, arrays | {"powers": self.powers}, {"phrase_threshold": self.phrase_threshold}
        )

    @classmethod
    def load(cls, folder: Path) -> Self:
        arrays, facts = load_part(folder, _PART)
        powers = arrays.pop("powers")
        return cls(gate=Gate(**arrays) if arrays else None, powers=powers, **facts)
