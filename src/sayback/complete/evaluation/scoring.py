"""Types the newest messages again, key by key. Each is asked about first, and learned afterwards."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, pairwise

import numpy as np

from sayback.arrays import Bools, evenly
from sayback.community.names import Names
from sayback.community.pairs import Exchange
from sayback.complete.answer import Completions, Word
from sayback.complete.completer import Completer
from sayback.complete.draft import Draft
from sayback.complete.evaluation.recipients import Recipient, Recipients
from sayback.complete.evaluation.trigram import Trigram
from sayback.complete.evaluation.typist import Typed, retype
from sayback.complete.fitting.pipeline import request_of
from sayback.complete.screen import said
from sayback.complete.vocabulary import EDGE_ID
from sayback.engine.component import Training
from sayback.engine.reading import replay
from sayback.engine.split import Split
from sayback.evaluate.estimates import bootstrap, difference, latency
from sayback.evaluate.quoting import author_name, is_quotable
from sayback.evaluate.report import CompletionReport, ContactSaving, Estimate, Section, TypedExample
from sayback.progress import Progress
from sayback.text.spellings import split as split_words

BASELINE = "trigram"
MOST_TYPED = 400
_MOST_CONTACTS = 12
_FEWEST_PER_CONTACT = 5
_EXAMPLES = 8
_LONGEST_TYPED = 200
_LONGEST_SCORED = 100
# The privacy rule leaves some words no chance at all, so perplexities give this share evenly to all.
EVEN_SHARE = 0.005
# Each figure is one tally over another.
_FIGURES = {
    "next_word3": ("first keys right", "words"),
    "keys_saved": ("keys saved", "keys"),
    "phrase_precision": ("phrases right", "phrases"),
    "phrase_coverage": ("words with a phrase", "words"),
}


def evaluate_completion(completer: Completer, split: Split, training: Training) -> CompletionReport:
    state, tuning, history = completer.state, completer.tuning, split.history
    progress, seed, model = training.progress, training.options.seed, training.language_model()
    known = words_learned(completer)
    completers = {"lite": partial(completer.complete)}
    if model:
        completers["default"] = partial(Completer(completer.resources, state, tuning).complete, model=model)

    rows: dict[str, list[Typed]] = {name: [] for name in completers}
    cases: list[Exchange] = []
    logs: list[float] = []
    for exchange in tested(completer, split.future, min(split.options.limit, MOST_TYPED), progress):
        request = request_of(exchange)
        logs += log_chances(Draft(request, state, tuning), scored_tokens(exchange), known)
        if len(text := said(exchange)) <= _LONGEST_TYPED:
            found = {name: retype(text, partial(each, request=request)) for name, each in completers.items()}
            if found["lite"].tally["words"]:
                cases.append(exchange)
                for name, typed in found.items():
                    rows[name].append(typed)
    rows[BASELINE] = list(_by_trigram(history.exchanges, cases, progress))
    method, names = "default" if model else "lite", state.community.names
    ours, baseline, recipients = rows[method], rows[BASELINE], Recipients(history, names)
    quotable = [pair for pair in zip(cases, ours, strict=True) if is_quotable(pair[0])]
    words = sum(each.tally["words"] for each in ours)
    return CompletionReport(
        typing=Section(words, {name: _figures(each, seed) for name, each in rows.items()}),
        perplexity=math.exp(-float(np.mean(logs))) if logs else None,
        tokens=len(logs),
        messages=len(cases),
        method=method,
        gain=_gain(ours, baseline, seed) if cases else None,
        contacts=_by_contact([recipients.of(each.message) for each in cases], ours, baseline, seed),
        examples=[_example(*each, names) for each in evenly(quotable, _EXAMPLES)],
        latency=latency([seconds for each in ours for seconds in each.seconds]),
    )


def tested(completer: Completer, future: list[Exchange], most: int, progress: Progress) -> Iterator[Exchange]:
    chosen = set(evenly(range(len(future)), most))
    for at, exchange in enumerate(replay(completer, progress.track(future, "Typing the test period"))):
        if at in chosen and exchange.message.learn:
            yield exchange


def words_learned(completer: Completer) -> Bools:
    corpus = completer.state.corpus
    return np.bincount(corpus.words.values, minlength=len(corpus.vocabulary)) > 0


def scored_tokens(exchange: Exchange) -> list[str]:
    return split_words(said(exchange))[:_LONGEST_SCORED]


def log_chances(draft: Draft, spellings: list[str], known: Bools) -> Iterator[float]:
    """Of each `known` token and of the end, by the counts, among the known tokens alone."""
    words, size = [EDGE_ID, *draft.screen.number(spellings), EDGE_ID], int(known.sum())
    for at in range(1, len(words) if spellings else 0):
        if words[at] < len(known) and known[words[at]]:
            chances = draft.counted(words[:at])[: len(known)]
            share = float(chances[words[at]]) / max(float(chances @ known), 1e-20)
            yield math.log((1 - EVEN_SHARE) * share + EVEN_SHARE / size)


def _by_trigram(everything: list[Exchange], cases: list[Exchange], progress: Progress) -> Iterator[Typed]:
    """It too learns each message after being asked about it."""
    trigram, asked = Trigram(map(said, cases)), {each.message.key for each in cases}

    def complete(text: str) -> Completions:
        return Completions([Word(word, 0.0) for word in trigram.offers(text)])

    for exchange in progress.track(everything, "Typing with a plain trigram"):
        if exchange.message.key in asked:
            yield retype(said(exchange), complete)
        if exchange.message.learn:
            trigram.learn(said(exchange))


def _figures(found: Sequence[Typed], seed: int) -> dict[str, Estimate]:
    measurable = (name for name, (_, whole) in _FIGURES.items() if any(each.tally[whole] for each in found))
    return {name: _figure(found, name, seed) for name in measurable}


def _figure(found: Sequence[Typed], figure: str, seed: int) -> Estimate:
    parts, wholes = (np.array([each.tally[name] for each in found]) for name in _FIGURES[figure])
    return bootstrap(lambda drawn: float(parts[drawn].sum() / max(wholes[drawn].sum(), 1)), len(found), seed)


def _gain(ours: Sequence[Typed], baseline: Sequence[Typed], seed: int) -> Estimate:
    keys = [each.tally["keys"] for each in ours]
    more = [_saved(one) - _saved(other) for one, other in zip(ours, baseline, strict=True)]
    return difference(more, seed, weights=keys)


def _saved(typed: Typed) -> float:
    return typed.tally["keys saved"] / typed.tally["keys"]


def _by_contact(
    recipients: Sequence[Recipient], ours: Sequence[Typed], baseline: Sequence[Typed], seed: int
) -> list[ContactSaving]:
    places: dict[str, list[int]] = defaultdict(list)
    for at, recipient in enumerate(recipients):
        places[recipient.id].append(at)
    return [
        ContactSaving(
            contact=recipients[group[-1]].name,
            messages=len(group),
            saved=_figure([ours[at] for at in group], "keys_saved", seed),
            baseline=_figure([baseline[at] for at in group], "keys_saved", seed),
        )
        for group in sorted(places.values(), key=len, reverse=True)[:_MOST_CONTACTS]
        if len(group) >= _FEWEST_PER_CONTACT
    ]


def _example(exchange: Exchange, typed: Typed, names: Names) -> TypedExample:
    text, message = said(exchange), exchange.message
    edges = [0, *chain.from_iterable(typed.completed), len(text)]
    pieces = [
        (text[start:end], at % 2 == 1) for at, (start, end) in enumerate(pairwise(edges)) if end > start
    ]
    user = author_name(message, names)
    return TypedExample(user, pieces, _saved(typed))
