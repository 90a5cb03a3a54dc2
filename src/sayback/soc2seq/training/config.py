"""What to train: the paper's variants, every setting, and the two presets."""

import math
from dataclasses import dataclass
from typing import Literal

from sayback.errors import SaybackError

# With fewer pairs than this, the LSTM predicts replies no better than an n-gram model.
MIN_EXAMPLES = 2_000

_BATCH = 64
_PASSES = 7
_FEWEST_STEPS = 50
_MOST_STEPS = 5_000


@dataclass(frozen=True, slots=True, kw_only=True)
class Variant:
    """What the network is told besides the post.

    A person's vector is `learned` from replies alone, `frozen` as node2vec made it, or `tuned` from there.
    The decoder gets the replier's vectors; with `both_sides`, the encoder also gets the poster's.
    """

    attention: bool = True
    place: bool = False
    person: Literal["none", "learned", "frozen", "tuned"] = "none"
    both_sides: bool = False

    @property
    def social(self) -> bool:
        return self.person in ("frozen", "tuned")


# The rows of the paper's Table 1.
VARIANTS = {
    "plain": Variant(attention=False),
    "attention": Variant(),
    "location-decoder": Variant(place=True),
    "location-both": Variant(place=True, both_sides=True),
    "user-decoder": Variant(person="learned"),
    "user-both": Variant(person="learned", both_sides=True),
    "social-frozen": Variant(person="frozen", both_sides=True),
    "social-tuned": Variant(person="tuned", both_sides=True),
}
_EVERYTHING = Variant(person="tuned", place=True, both_sides=True)


@dataclass(frozen=True, slots=True, kw_only=True)
class TrainingConfig:
    """Start from a `preset` and change it with `dataclasses.replace`."""

    steps: int
    variant: Variant = _EVERYTHING

    # The pairs and their words.
    paper_filter: bool = False  # Keep only posts of five words or more, and no explicit language.
    words: int = 8_000
    reply_words: int = 2_500
    post_tokens: int = 16
    earlier_tokens: int = 8
    reply_tokens: int = 9

    # The network.
    layers: int = 1
    hidden_size: int = 128
    projection_size: int = 0  # Smart Reply's recurrent projection; 0 is none.
    word_size: int = 128
    place_size: int = 8  # For each of the three levels.
    persona_size: int = 32  # Person and place are narrowed to this before they join each step's input.
    persona_output: bool = True  # They also shift the output layer directly.
    uniform_start: float = 0.0  # Draw every weight from ± this; 0 starts each in its own way.

    # Learning.
    optimizer: Literal["adam", "sgd", "adagrad"] = "adam"
    learning_rate: float = 0.006  # At its peak: it then falls in a straight line to 0.
    warm_up: float = 0.03  # The share of the steps over which it rises.
    weight_decay: float = 0.01  # Adam only.
    batch_size: int = _BATCH  # Over all processes together.
    clip: float = 5.0
    dropout: float = 0.1
    persona_dropout: float = 0.1  # How often a person, or a level of a place, is shown as unknown.
    person_rate: float = 0.5  # People's learning rate, as a multiple of the rest's.
    shrinkage: float = 10.0  # After this many replies, what is learned of a person counts by half.
    social_loss: float = 0.0  # The weight of node2vec's loss in the paper's equation 5.

    # Held-out loss is measured, and a checkpoint saved, `checks` times in all.
    checks: int = 10
    patience: int = 3  # Stop after this many checks in a row with no gain.

    @property
    def is_small(self) -> bool:
        return self.hidden_size <= 256

    def __post_init__(self) -> None:
        for name in ("steps", "batch_size", "checks", "patience", "layers", "post_tokens", "reply_tokens"):
            if (value := getattr(self, name)) < 1:
                raise SaybackError(f"Soc2Seq's {name} is {value}. Make it at least 1.")
        if not 0 <= self.projection_size < self.hidden_size:
            raise SaybackError(
                f"Soc2Seq's projection_size is {self.projection_size}. "
                f"Make it smaller than hidden_size, {self.hidden_size}, or 0 for no projection."
            )
        if self.social_loss and self.variant.person != "tuned":
            raise SaybackError("The joint loss moves people's vectors, so it needs the social-tuned variant.")


def variant_named(name: str) -> Variant:
    if name not in VARIANTS:
        raise SaybackError(f"There is no variant called {name!r}. Choose from: {', '.join(VARIANTS)}.")
    return VARIANTS[name]


def preset(name: str, examples: int, *, steps: int | None = None) -> TrainingConfig:
    """`default` is sized to the number of pairs and to one CPU core; `paper` is as published.

    `steps` replaces the preset's own budget.
    """
    if name == "default":
        if steps is None:
            steps = min(max(math.ceil(_PASSES * examples / _BATCH), _FEWEST_STEPS), _MOST_STEPS)
        # Dropout only slows a first pass down; it pays as the same pairs come round again.
        repeats = steps * _BATCH / max(examples, 1) - 1
        return TrainingConfig(steps=steps, dropout=min(max(0.06 * repeats, 0.0), 0.4))
    if name == "paper":
        return TrainingConfig(
            steps=max(math.ceil(20 * examples / 128), 1) if steps is None else steps,
            variant=VARIANTS["social-tuned"],
            paper_filter=True,
            words=100_000,
            reply_words=100_000,
            post_tokens=50,
            earlier_tokens=0,
            reply_tokens=50,
            layers=4,
            hidden_size=1_000,
            word_size=1_000,
            place_size=100,
            persona_size=300,
            persona_output=False,
            uniform_start=0.1,
            optimizer="sgd",
            learning_rate=1.0,
            warm_up=0.0,
            batch_size=128,
            dropout=0.25,
            person_rate=1.0,
            shrinkage=0.0,
            checks=20,
        )
    raise SaybackError(f"There is no preset called {name!r}. Use default or paper.")
