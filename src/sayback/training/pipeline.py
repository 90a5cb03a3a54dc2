"""From a history to every model.

The models are first built without the newest tenth of the history, which then fits the weights
that join them. After that they learn the newest part too.
"""

from dataclasses import dataclass, replace
from pathlib import Path

from threadpoolctl import threadpool_limits

from sayback.events import History
from sayback.progress import SILENT, Progress
from sayback.reply.memory import Memory
from sayback.reply.models import Models
from sayback.reply.replier import Replier
from sayback.reply.review import Decisions
from sayback.text.pretrained import ENGLISH, MULTILINGUAL, load_encoder
from sayback.training.lessons import Period, study
from sayback.training.matcher import train_reaction_matcher, train_reply_matcher
from sayback.training.options import TrainOptions
from sayback.training.responses import build_responses
from sayback.training.soc2seq import check_options, examples_of, people_of, train_lstm
from sayback.training.trigger import train_trigger
from sayback.training.tuning import Trial, tune
from sayback.training.vectors import Vectors

# The multilingual encoder is half as fast, and weaker in English.
_MOST_FOREIGN_FOR_ENGLISH = 0.3


@dataclass(frozen=True, slots=True)
class Outcome:
    models: Models
    memory: Memory
    vectors: Vectors
    # What the weights were fitted on, so that they can be fitted again without some part.
    trials: list[Trial]


# Replaying history makes many tiny matrix products, which a pool of threads only slows.
@threadpool_limits.wrap(limits=1, user_api="blas")  # type: ignore[untyped-decorator]
def train(
    history: History,
    options: TrainOptions,
    *,
    cache: Path | None = None,
    checkpoints: Path | None = None,
    progress: Progress = SILENT,
) -> Outcome:
    check_options(options)
    whole, earlier = study(history, progress)
    encoder = options.encoder or _encoder_for(whole.memory)
    vectors = Vectors(load_encoder(encoder, progress), cache, progress)
    decisions = Decisions.of(history.reviews)

    def light_models(period: Period, base: Models) -> Models:
        lessons, seed = period.lessons, options.seed
        with progress.step("Finding intents"):
            responses = build_responses(period.memory.habits, decisions, vectors, options)
        matcher = train_reply_matcher(lessons, responses, vectors, seed=seed, progress=progress)
        trigger = train_trigger(lessons, vectors, seed=seed, progress=progress)
        return replace(base, responses=responses, matcher=matcher, trigger=trigger)

    first = earlier or whole
    held_out = whole.lessons[len(first.lessons) :]
    people = people_of(first, options, progress)
    lstm = train_lstm(first, whole, people, options, checkpoints=checkpoints, progress=progress)
    models = light_models(
        first, Models(encoder=encoder, people=people, soc2seq=lstm.model() if lstm else None)
    )
    trials: list[Trial] = []
    if earlier:
        replier = Replier(models, earlier.memory, embed=vectors, progress=progress)
        tuning, trials = tune(replier, held_out, vectors, progress)
        if lstm:
            with progress.step("Catching Soc2Seq up"):
                lstm.catch_up(examples_of(held_out, whole.memory))
        models = light_models(whole, replace(models, tuning=tuning, soc2seq=lstm.model() if lstm else None))
    if models.matcher is None:
        progress.note("Skipped the matcher: there are few short replies. The starter bank and habits answer.")
    reactions, emoji = train_reaction_matcher(whole.lessons, vectors, seed=options.seed, progress=progress)
    vectors.of(whole.memory.precedents.waiting.values(), "Encoding the latest exchanges")
    whole.memory.precedents.settle(vectors)
    return Outcome(replace(models, reactions=reactions, emoji=emoji), whole.memory, vectors, trials)


def _encoder_for(memory: Memory) -> str:
    counts = memory.languages.get("")
    is_foreign = counts and 1 - counts["en"] / counts.total() > _MOST_FOREIGN_FOR_ENGLISH
    return MULTILINGUAL if is_foreign else ENGLISH
