"""Tables 1 and 2 of the Soc2Seq paper, perplexity and ROUGE, on the user's own history."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from sayback.community.history import History
from sayback.errors import SaybackError
from sayback.metrics import rouge_l, rouge_n
from sayback.progress import SILENT, Progress
from sayback.soc2seq.evaluation.ngram import KneserNey
from sayback.soc2seq.evaluation.split import split_history
from sayback.soc2seq.model import Soc2Seq
from sayback.soc2seq.node2vec.embedding import embed_people
from sayback.soc2seq.search import EncodedPost
from sayback.soc2seq.training import config as presets
from sayback.soc2seq.training.config import VARIANTS, TrainingConfig, variant_named
from sayback.soc2seq.training.examples import Example, build_lexicon, targets_of, usable
from sayback.soc2seq.training.train import train_soc2seq

NGRAM = "5-gram"
# Someone has little history with fewer replies than this before the test period.
LITTLE_HISTORY = 20
_HELD_OUT_SHARE = 0.05
_FEWEST_PAIRS = 50
_N_BEST = 10


@dataclass(frozen=True, slots=True, kw_only=True)
class ByHistory:
    """A figure for each group of repliers: no reply before the test period, a few, and the rest."""

    none: float | None
    little: float | None
    more: float | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Row:
    """ROUGE is mean F1 from 0 to 100. The 5-gram model has none, as it cannot answer a post."""

    model: str
    perplexity: float
    perplexity_by_history: ByHistory
    rouge_1: float | None = None
    rouge_2: float | None = None
    rouge_l: float | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Soc2SeqReport:
    rows: list[Row]
    train_pairs: int
    test_pairs: int
    test_share_by_history: ByHistory
    generated_pairs: int
    reply_words: int
    reply_tokens: int
    steps: int


def soc2seq_tables(
    history: History,
    *,
    variants: Sequence[str] = (),
    preset: str = "default",
    test_share: float = 0.1,
    steps: int | None = None,
    generated: int = 1_000,
    beam: int = 10,
    seed: int = 0,
    progress: Progress = SILENT,
) -> Soc2SeqReport:
    """Train each variant, or those named, on the same pairs and vocabulary, and test on the newest.

    `steps` replaces the preset's budget. ROUGE is measured on `generated` evenly spaced test pairs.
    """
    chosen = [(name, variant_named(name)) for name in variants or VARIANTS]
    rules = presets.preset(preset, 1)
    split = split_history(history, test_share, progress)
    past, test = usable(split.past, rules), usable(split.test, rules)
    if len(past) < _FEWEST_PAIRS or not test:
        raise SaybackError(
            f"This history has {len(past)} replies to train on and {len(test)} to test on. "
            f"The tables need at least {_FEWEST_PAIRS} and 1: import more history."
        )
    cut = int(len(past) * (1 - _HELD_OUT_SHARE))
    train, held_out = past[:cut], past[cut:]
    config = presets.preset(preset, len(train), steps=steps)
    people = embed_people(split.graphs, seed=seed, progress=progress)
    replies = Counter(example.replier.person for example in past if example.replier.person)
    groups = [_group(replies[example.replier.person or ""]) for example in test]
    sample = [test[at * len(test) // min(generated, len(test))] for at in range(min(generated, len(test)))]

    lexicon = build_lexicon(train, config)
    ngram = KneserNey((targets_of(example.reply, lexicon, config) for example in past), lexicon.reply_words)
    rows = [_row(NGRAM, [ngram.log_probs(targets_of(e.reply, lexicon, config)) for e in test], groups)]
    for name, variant in chosen:
        progress.note(f"Soc2Seq variant: {name}")
        its_config = replace(config, variant=variant)
        trained = train_soc2seq(train, held_out, people, its_config, seed=seed, progress=progress)
        trained.catch_up(held_out)
        model = trained.model()
        log_probs = [_log_probs(model, example, config) for example in progress.track(test, "Scoring")]
        answers = [
            (_answer(_read(model, example), config, beam), example.reply[: config.reply_tokens])
            for example in progress.track(sample, "Generating")
        ]
        rows.append(_with_rouge(_row(name, log_probs, groups), answers))
    return Soc2SeqReport(
        rows=rows,
        train_pairs=len(past),
        test_pairs=len(test),
        test_share_by_history=ByHistory(**{name: groups.count(name) / len(test) for name in _GROUPS}),
        generated_pairs=len(sample),
        reply_words=lexicon.reply_words,
        reply_tokens=config.reply_tokens,
        steps=config.steps,
    )


_GROUPS = ("none", "little", "more")


def _group(replies: int) -> str:
    return _GROUPS[(replies > 0) + (replies >= LITTLE_HISTORY)]


def _read(model: Soc2Seq, example: Example) -> EncodedPost:
    return model.read(example.post, example.poster, example.replier, example.earlier)


def _log_probs(model: Soc2Seq, example: Example, config: TrainingConfig) -> list[float]:
    scores = _read(model, example).word_log_probs(example.reply[: config.reply_tokens])
    return [float(score) for score in scores[: config.reply_tokens]]


def _answer(reading: EncodedPost, config: TrainingConfig, beam: int) -> list[str]:
    """The best of the N-best by log probability per token, since the likeliest is nearly always one word."""
    found = reading.generate(beam=beam, max_tokens=min(config.reply_tokens - 1, 20), count=_N_BEST * beam)
    text, _ = max(found, key=lambda reply: reply[1] / (len(reply[0].split()) + 1), default=("", 0.0))
    return text.split()


def _row(model: str, log_probs: list[list[float]], groups: list[str]) -> Row:
    def perplexity(wanted: Sequence[str]) -> float:
        chosen = (scores for scores, group in zip(log_probs, groups, strict=True) if group in wanted)
        return math.exp(-fmean(score for scores in chosen for score in scores))

    by_history = ByHistory(**{name: perplexity([name]) if name in groups else None for name in _GROUPS})
    return Row(model=model, perplexity=perplexity(_GROUPS), perplexity_by_history=by_history)


def _with_rouge(row: Row, answers: Sequence[tuple[Sequence[str], Sequence[str]]]) -> Row:
    if not answers:
        return row
    return replace(
        row,
        rouge_1=100 * fmean(rouge_n(made, real, 1) for made, real in answers),
        rouge_2=100 * fmean(rouge_n(made, real, 2) for made, real in answers),
        rouge_l=100 * fmean(rouge_l(made, real) for made, real in answers),
    )
