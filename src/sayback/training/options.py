"""What can be chosen about a training run. The defaults suit the amount of data by themselves."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True, kw_only=True)
class TrainOptions:
    seed: int = 0
    # None chooses by the languages of the history.
    encoder: Literal["english", "multilingual"] | None = None
    # A spaCy model, to merge replies by their dependency parse rather than by rules.
    parser: str | None = None
    # A word2vec or GloVe file for routing's fingerprints. None takes word vectors from the encoder.
    word_vectors: str | None = None

    # The rest count only with the extra `soc2seq`.
    soc2seq: bool = True
    # node2vec's return and in-out parameters.
    p: float = 1.0
    q: float = 1.0
    preset: Literal["default", "paper"] = "default"
    # Each of these, if given, replaces the preset's value.
    variant: str | None = None
    steps: int | None = None
    optimizer: Literal["adam", "sgd", "adagrad"] | None = None
    projection: int | None = None
    joint_loss: float | None = None

    def without_extra(self) -> "TrainOptions":
        """With the default for each choice that needs the extra `soc2seq`."""
        return TrainOptions(
            seed=self.seed,
            encoder=self.encoder,
            parser=self.parser,
            word_vectors=self.word_vectors,
            soc2seq=self.soc2seq,
        )
