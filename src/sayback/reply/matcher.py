"""Scores how much more likely than usual each reply is in this conversation."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from sayback.arrays import Floats, load_part, save_part
from sayback.reply.dialogue import Dialogue
from sayback.reply.network import Network
from sayback.reply.wording import Kind


def matcher_bags(dialogue: Dialogue, user: str | None) -> list[list[int]]:
    return [*dialogue.bags(), *dialogue.earlier_bags(user)]


def matcher_numbers(dialogue: Dialogue, user: str | None, kind: Kind) -> list[float]:
    return [*dialogue.shape(), *dialogue.standing(user), kind == Kind.OPENER]


@dataclass(frozen=True, slots=True)
class Matcher:
    """Two towers over the frozen encoder. The score is the dot product of their outputs."""

    network: Network
    # One key for each reply that it was trained on, and what makes a key for any other.
    keys: Floats
    projection: Floats
    intent_keys: dict[str, Floats]

    def query(self, dialogue: Dialogue, vector: Floats, user: str | None, kind: Kind) -> Floats:
        """`vector` is that of the dialogue's focus."""
        return self.network(matcher_bags(dialogue, user), vector, matcher_numbers(dialogue, user, kind))

    def key_for(self, vector: Floats, intent: str) -> Floats:
        return self.projection @ vector + self.intent_keys.get(intent, 0.0)

    def save(self, folder: Path, name: str) -> None:
        self.network.save(folder, f"{name}-network")
        arrays = {"keys": self.keys, "projection": self.projection}
        arrays |= {f"intent{at}": key for at, key in enumerate(self.intent_keys.values())}
        save_part(folder, name, arrays, {"intents": list(self.intent_keys)})

    @classmethod
    def load(cls, folder: Path, name: str) -> Self:
        arrays, facts = load_part(folder, name)
        intent_keys = {intent: arrays[f"intent{at}"] for at, intent in enumerate(facts["intents"])}
        return cls(Network.load(folder, f"{name}-network"), arrays["keys"], arrays["projection"], intent_keys)
