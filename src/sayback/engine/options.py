"""What can be chosen about a training run or an evaluation. The defaults suit any amount of data."""

from dataclasses import dataclass, field
from datetime import datetime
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


@dataclass(frozen=True, slots=True, kw_only=True)
class EvalOptions:
    """The test period starts at `split` or, without one, holds the newest `test_share` of the messages."""

    test_share: float = 0.1
    split: datetime | None = None
    # At most this many test messages are asked about, evenly spread. All are learned from, in order.
    limit: int = 10_000
    # Smart Reply as published: a plain LSTM, trie search, the specificity penalty and its diversity rules.
    bare: bool = False
    training: TrainOptions = field(default_factory=TrainOptions)
