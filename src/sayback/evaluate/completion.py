"""Types the newest messages again, key by key. Each is asked about first, and learned afterwards."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from sayback.arrays import Bools
from sayback.complete.answer import Scene
from sayback.complete.completer import Completer
from sayback.complete.draft import Draft
from sayback.complete.screen import said
from sayback.complete.vocabulary import EDGE_ID
from sayback.complete.words import folded, is_offerable, key_of, located, split
from sayback.evaluate.estimates import bootstrap
from sayback.evaluate.report import CompletionReport, Estimate, EvalOptions, Section
from sayback.evaluate.split import first_test_message
from sayback.events import History
from sayback.progress import Progress
from sayback.social.pairs import Exchange, exchanges
from sayback.text.language_model import LanguageModel
from sayback.text.pretrained import ENGLISH, load_encoder
from sayback.text.sensitive import sensitivity_test
from sayback.training.completion import Learner, scene_of, spread, train_completion

MOST_TYPED = 400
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


def evaluate_completion(
    history: History,
    options: EvalOptions,
    *,
    model: LanguageModel | None,
    progress: Progress,
) -> CompletionReport:
    first, seed = first_test_message(history, options), options.training.seed
    past = replace(history, messages=history.messages[:first])
    learner, tuning = train_completion(past, model=model, seed=seed, progress=progress)
    known = words_learned(learner)
    is_sensitive = sensitivity_test(load_encoder(options.training.encoder or ENGLISH, progress), progress)
    completers = {"lite": Completer(learner.memory, tuning, is_sensitive=is_sensitive)}
    if model:
        completers["default"] = Completer(learner.memory, tuning, is_sensitive=is_sensitive)
        completers["default"].use(model)
    tallies: dict[str, list[dict[str, int]]] = {name: [] for name in completers}
    logs: list[float] = []
    future = list(exchanges(history.messages))[first:]
    for exchange in tested(learner, future, min(options.limit, MOST_TYPED), progress):
        logs += log_chances(Draft(scene_of(exchange), learner.memory, tuning), scored_tokens(exchange), known)
        if len(text := said(exchange)) <= _LONGEST_TYPED:
            for name, completer in completers.items():
                tallies[name].append(_type(completer, text, scene_of(exchange)))
    words = sum(each["words"] for each in tallies["lite"])
    return CompletionReport(
        typing=Section(words, {name: _figures(each, seed) for name, each in tallies.items()}),
        perplexity=math.exp(-float(np.mean(logs))) if logs else None,
        tokens=len(logs),
    )


def tested(learner: Learner, future: list[Exchange], most: int, progress: Progress) -> Iterator[Exchange]:
    chosen = spread(len(future), most)
    for at, exchange in enumerate(progress.track(future, "Typing the test period")):
        if at in chosen and exchange.message.learn:
            yield exchange
        learner.learn(exchange)


def words_learned(learner: Learner) -> Bools:
    corpus = learner.memory.corpus
    return np.bincount(corpus.words.values, minlength=len(corpus.vocabulary)) > 0


def scored_tokens(exchange: Exchange) -> list[str]:
    return split(said(exchange))[:_LONGEST_SCORED]


def log_chances(draft: Draft, spellings: list[str], known: Bools) -> Iterator[float]:
    """Of each `known` token and of the end, by the counts, among the known tokens alone."""
    words, size = [EDGE_ID, *draft.screen.number(spellings), EDGE_ID], int(known.sum())
    for at in range(1, len(words) if spellings else 0):
        if words[at] < len(known) and known[words[at]]:
            chances = draft.counted(words[:at])[: len(known)]
            share = float(chances[words[at]]) / max(float(chances @ known), 1e-20)
            yield math.log((1 - EVEN_SHARE) * share + EVEN_SHARE / size)


def _type(completer: Completer, text: str, scene: Scene) -> dict[str, int]:
    """The typist takes a word as soon as it is offered. That costs one key, and adds the space."""
    tally: dict[str, int] = defaultdict(int)
    for start, spelling in located(text):
        if not is_offerable(key := key_of(spelling)) or text[start - 1 : start].strip():
            continue
        saved, phrases = 0, {}
        for typed in range(len(spelling)):
            answer = completer.complete(text[: start + typed], scene)
            if answer.phrase:
                whole = [*map(folded, split(spelling[:typed] + answer.phrase))]
                phrases[tuple(whole)] = whole == [*map(folded, split(text[start:]))][: len(whole)]
            if key in (folded(word.text) for word in answer.words):
                saved = len(spelling) - typed
                break
        tally["words"] += 1
        tally["first keys right"] += saved == len(spelling)
        tally["keys"] += len(spelling) + 1
        tally["keys saved"] += saved
        tally["words with a phrase"] += bool(phrases)
        tally["phrases"] += len(phrases)
        tally["phrases right"] += sum(phrases.values())
    return tally


def _figures(tallies: list[dict[str, int]], seed: int) -> dict[str, Estimate]:
    def ratio(part: str, whole: str) -> Estimate:
        parts, wholes = (np.array([each[name] for each in tallies]) for name in (part, whole))
        return bootstrap(
            lambda drawn: float(parts[drawn].sum() / max(wholes[drawn].sum(), 1)), len(tallies), seed
        )

    return {name: ratio(*pair) for name, pair in _FIGURES.items() if any(each[pair[1]] for each in tallies)}
