"""Trains a home's models and switches to them."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict
from pathlib import Path

from sayback import soc2seq
from sayback.bundle import Bundles
from sayback.events import History
from sayback.library.home import Home
from sayback.library.optional_model import OptionalModel
from sayback.library.settings import read_settings
from sayback.progress import Progress
from sayback.route.saved import save_router
from sayback.training.completion import FEWEST_TO_FIT_PRIOR, train_completion
from sayback.training.options import TrainOptions
from sayback.training.pipeline import train
from sayback.training.routing import train_routing
from sayback.training.word_vectors import read_word_vectors


def build(
    home: Home, read: Callable[[], History], bundles: Bundles, options: TrainOptions, progress: Progress
) -> None:
    with _team() as leads:
        if leads:
            with bundles.locked(progress):
                _build(home, read(), bundles, options, progress)


def _team() -> AbstractContextManager[bool]:
    """Gives whether this process leads. Only torchrun starts others."""
    if int(os.environ.get("WORLD_SIZE", "1")) == 1 or "RANK" not in os.environ:
        return nullcontext(True)
    soc2seq.require("Training in several processes")
    from sayback.soc2seq.training.parallel import team

    return team()


def _build(home: Home, history: History, bundles: Bundles, options: TrainOptions, progress: Progress) -> None:

    if not history.messages:
        progress.note("There are no messages yet, so the starter bank answers alone. Try `sayback import`.")
    is_lite = read_settings(home.settings).lite or len(history.messages) < FEWEST_TO_FIT_PRIOR
    lexicon = read_word_vectors(Path(options.word_vectors), history) if options.word_vectors else None
    outcome = train(history, options, cache=home.vectors, checkpoints=home.checkpoints, progress=progress)
    router = train_routing(history, outcome.memory.privacy, outcome.vectors, lexicon, progress)
    model = OptionalModel(progress).get(lite=is_lite)
    learner, tuning = train_completion(history, model=model, seed=options.seed, progress=progress)
    with bundles.writing(history.position, options=asdict(options)) as folder:
        outcome.models.save(folder)
        outcome.memory.save(folder)
        learner.memory.corpus.save(folder)
        tuning.save(folder)
        save_router(router, folder)
    outcome.vectors.drop_unused()
    responses = outcome.models.responses
    learned = sum(response.stock is None for response in responses)
    intents = len({response.intent for response in responses})
    progress.note(
        f"Trained on {len(history.messages):,} messages: {len(responses):,} replies "
        f"({learned:,} learned from them) in {intents:,} intents."
    )
