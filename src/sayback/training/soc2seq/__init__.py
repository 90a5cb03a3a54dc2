"""Training Soc2Seq (Bhatia et al. 2017): an LSTM that replies as one person in one place would."""

from sayback.training.soc2seq.config import MIN_EXAMPLES, VARIANTS, Config, Variant, preset, variant_named
from sayback.training.soc2seq.examples import Example, example_of
from sayback.training.soc2seq.parallel import team
from sayback.training.soc2seq.train import Trained, train_soc2seq

__all__ = [
    "MIN_EXAMPLES",
    "VARIANTS",
    "Config",
    "Example",
    "Trained",
    "Variant",
    "example_of",
    "preset",
    "team",
    "train_soc2seq",
    "variant_named",
]
