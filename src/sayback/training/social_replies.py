"""Feeds a period of history to node2vec and to Soc2Seq."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from sayback.privacy import Witness
from sayback.progress import Progress
from sayback.reply.memory import Memory
from sayback.reply.wording import said_in
from sayback.social.graph import Graphs, interactions_of
from sayback.social.people import PeopleVectors
from sayback.training.lessons import Lesson, Period
from sayback.training.options import TrainOptions
from sayback.training.people import embed_people
from sayback.training.soc2seq import (
    MIN_EXAMPLES,
    Config,
    Example,
    Trained,
    example_of,
    preset,
    train_soc2seq,
    variant_named,
)

# Each optimizer needs a learning rate of its own.
_RATES = {"adam": 0.006, "adagrad": 0.5, "sgd": 1.0}


def graphs_of(period: Period, *, only_public: bool = False) -> Graphs:
    privacy = period.memory.privacy
    found = [
        each
        for each in period.interactions
        if not only_public
        or (each.kind in ("comment", "like") and each.channel and privacy.is_open(each.channel))
    ]
    for lesson in period.lessons:
        exchange = lesson.exchange
        seen = [exchange.message, *([exchange.parent] if exchange.parent else [])]
        if not only_public or all(privacy.is_public(Witness.of(message)) for message in seen):
            found += interactions_of(exchange)
    return Graphs.of(found)


def people_of(period: Period, options: TrainOptions, progress: Progress) -> PeopleVectors:
    public = graphs_of(period, only_public=True)
    graphs = graphs_of(period)
    return embed_people(graphs, public=public, p=options.p, q=options.q, seed=options.seed, progress=progress)


def examples_of(lessons: list[Lesson], memory: Memory) -> list[Example]:
    examples = []
    for lesson in lessons:
        if (prompt := lesson.prompt) is not None:
            reply = said_in(lesson.exchange, memory.names)
            earlier = prompt.texts[-2] if len(prompt.texts) > 1 else ""
            examples.append(example_of(lesson.exchange, prompt.texts[-1], reply, memory.places, earlier))
    return examples


def train_lstm(
    period: Period,
    held_out: list[Example],
    people: PeopleVectors,
    options: TrainOptions,
    *,
    checkpoints: Path | None,
    progress: Progress,
) -> Trained | None:
    if not options.soc2seq:
        return None
    examples = examples_of(period.lessons, period.memory)
    # Asking for a preset or a number of steps is asking for it to be trained.
    if len(examples) < MIN_EXAMPLES and options.preset == "default" and not options.steps:
        progress.note(
            f"Skipped Soc2Seq: it needs {MIN_EXAMPLES:,} replies to help, and has {len(examples):,}."
        )
        return None
    config = soc2seq_config(options, len(examples))
    graphs = graphs_of(period) if config.social_loss else None
    return train_soc2seq(
        examples,
        held_out,
        people,
        config,
        graphs=graphs,
        checkpoints=checkpoints,
        seed=options.seed,
        progress=progress,
    )


def soc2seq_config(options: TrainOptions, examples: int) -> Config:
    changes: dict[str, Any] = {
        "variant": None if options.variant is None else variant_named(options.variant),
        "optimizer": options.optimizer,
        "learning_rate": _RATES.get(options.optimizer or ""),
        "projection_size": options.projection,
        "social_loss": options.joint_loss,
    }
    return replace(
        preset(options.preset, examples, steps=options.steps),
        **{k: v for k, v in changes.items() if v is not None},
    )
