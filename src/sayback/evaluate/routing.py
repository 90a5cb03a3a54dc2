"""Scores routing on the newest part of a history: TF-IDF cosine, Word Mover's Distance and the blend."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.linalg import norm
from threadpoolctl import threadpool_limits

from sayback.arrays import Bools, Ints, unit
from sayback.evaluate.estimates import bootstrap, difference, latency, means
from sayback.evaluate.quoting import hits_and_misses, is_quotable
from sayback.evaluate.report import Estimate, EvalOptions, RoutedExample, RoutingReport, Section, Unscorable
from sayback.evaluate.split import first_test_message
from sayback.events import Channel, History
from sayback.message import Message
from sayback.privacy import Privacy
from sayback.progress import Progress
from sayback.route import signals
from sayback.route.directory import Directory
from sayback.route.maestro import Maestro
from sayback.route.memory import Memory, is_lesson
from sayback.route.nudge import odds
from sayback.route.router import Router
from sayback.route.words import Reading
from sayback.social.pairs import exchanges
from sayback.text.encoder import Encoder
from sayback.text.prepare import prepare
from sayback.text.pretrained import load_encoder
from sayback.training import fingerprints
from sayback.training.routing import Case, ahead, choose_cases, evenly, train_routing
from sayback.training.vectors import Vectors
from sayback.training.word_vectors import read_word_vectors

TFIDF, MOVERS, BLEND = "TF-IDF cosine", "WMD alone", "Sayback"
_MOST_CHANNELS = 10
_FEWEST_PER_CHANNEL = 5
_MOST_CASES = 2_500
_MOST_CURVE_CASES = 500
_MOST_TIMED = 200


class _Verdict(NamedTuple):
    best: int
    # For each channel, whether the message would be nudged if it were posted there.
    nudged: Bools | None


@threadpool_limits.wrap(limits=1, user_api="blas")  # type: ignore[untyped-decorator]
def evaluate_routing(
    history: History,
    options: EvalOptions,
    *,
    encoder: str,
    false_nudges: float,
    cache: Path | None,
    progress: Progress,
) -> RoutingReport:
    first = first_test_message(history, options)
    past, future = (
        replace(history, messages=history.messages[:first]),
        list(exchanges(history.messages))[first:],
    )
    privacy = Privacy.before_messages(history)
    for message in history.messages:
        privacy.see(message)
    _check_for_channels(history, privacy)
    file = options.training.word_vectors
    lexicon = read_word_vectors(Path(file), past) if file else None
    loaded = load_encoder(options.training.encoder or encoder, progress)
    vectors = Vectors(loaded, cache, progress)
    router = train_routing(past, privacy, vectors, lexicon, progress)
    memory = router.memory

    channels = _busiest(choose_cases(future, memory, len(future)), memory)
    most = min(options.limit, _MOST_CASES)
    cases = choose_cases([e for e in future if e.message.channel in channels], memory, most)
    homes = np.array([channels.index(home) for home, _ in cases])
    sample = [(home, reading) for (home, _), reading in evenly(list(cases.items()), _MOST_CURVE_CASES)]
    by_size = fingerprints.guesses_by_size(sample, memory, channels, progress)
    memory.embed([prepare(each.message.text) for each in future if is_lesson(each)])

    verdicts: dict[str, list[_Verdict]] = {TFIDF: [], MOVERS: [], BLEND: []}
    seconds: list[float] = []
    with progress.step("Routing the test period", len(cases)) as advance:
        for block in ahead(future, memory):
            asked = [each.message for each in block if each.message.key in cases]
            readings = [cases[message.key] for message in asked]
            seconds += [_timed(each, router, loaded) for each in asked[: _MOST_TIMED - len(seconds)]]
            maestro = Maestro(memory, channels, router.tuning.size)
            verdicts[TFIDF] += _by_cosine(readings, channels, memory)
            verdicts[MOVERS] += [_by_distance(each, channels, maestro, router) for each in readings]
            verdicts[BLEND] += [_by_blend(each.text, channels, router, false_nudges) for each in asked]
            advance(len(asked))

    is_catch_all, seed = router.catch_alls(channels), options.training.seed
    names = [memory.directory.listings[channel].name for channel in channels]
    curves = fingerprints.generic_curves(by_size[router.tuning.size])
    quotable = {each.message.key for each in future if each.message.key in cases and is_quotable(each)}
    examples = [
        RoutedExample(reading.prepared, names[home], names[verdict.best])
        for (key, reading), home, verdict in zip(cases.items(), homes, verdicts[BLEND], strict=True)
        if key in quotable
    ]
    return RoutingReport(
        scores=Section(len(cases), {m: _figures(v, homes, is_catch_all, seed) for m, v in verdicts.items()}),
        channels=names,
        confusion={method: _confusion(found, homes, len(names)) for method, found in verdicts.items()},
        size=router.tuning.size,
        accuracy_by_size={size: fingerprints.accuracy(found) for size, found in by_size.items()},
        generic=router.tuning.generic,
        generic_curves=[tuple(row) for row in np.column_stack([fingerprints.THRESHOLDS, *curves]).tolist()],
        examples=hits_and_misses(examples, lambda example: example.channel == example.routed_to),
        gain=_gain(verdicts[BLEND], verdicts[TFIDF], homes, seed),
        latency=latency(seconds),
    )


def _check_for_channels(history: History, privacy: Privacy) -> None:
    """Before any training, so that a mailbox is not studied for nothing."""
    directory = Directory(privacy)
    records: list[Channel | Message] = [*history.channels, *history.messages]
    for record in records:
        directory.see(record, now=0)
    if sum(map(directory.is_channel, directory.listings)) < 2:
        raise Unscorable("Scoring routing needs two channels. Direct chats and mail threads do not count.")


def _busiest(cases: Iterable[Case], memory: Memory) -> list[str]:
    counts = Counter(home for home, _ in cases if len(memory.profile(home).window) >= _FEWEST_PER_CHANNEL)
    channels = [home for home, count in counts.most_common(_MOST_CHANNELS) if count >= _FEWEST_PER_CHANNEL]
    if len(channels) < 2:
        raise Unscorable(
            f"Scoring routing needs two channels with {_FEWEST_PER_CHANNEL} full sentences each, both before "
            "and in the test period. Import more history."
        )
    return channels


def _by_cosine(readings: Sequence[Reading], channels: Sequence[str], memory: Memory) -> list[_Verdict]:
    """The post's baseline: the nearest centroid of the same windows, over the same words."""
    if not readings:
        return []
    windows = [memory.profile(channel).window for channel in channels]
    asked = [memory.lexicon.number(reading.words) for reading in readings]
    numbers = np.concatenate([*(window.words for window in windows), *asked])
    lengths = np.concatenate([*(window.word_counts for window in windows), list(map(len, asked))])
    counts = csr_array((np.ones(len(numbers)), numbers, np.r_[0, lengths.cumsum()]))
    counts.sum_duplicates()
    rows = tfidf(counts, known=counts.shape[0] - len(asked))
    edges = np.cumsum([0, *map(len, windows)])
    centroids = unit(np.array([rows[start:end].sum(axis=0) for start, end in pairwise(edges)]).squeeze())
    return [_Verdict(int(best), None) for best in (rows[-len(asked) :] @ centroids.T).argmax(axis=1)]


def tfidf(counts: csr_array, *, known: int) -> csr_array:
    """Unit rows, weighted by each word's smoothed inverse frequency among the first `known` of them."""
    frequencies = (counts[:known] > 0).sum(axis=0)
    weighted = counts @ diags_array(1 + np.log((1 + known) / (1 + frequencies)))
    return diags_array(1 / np.maximum(norm(weighted, axis=1), 1e-9)) @ weighted


def _by_distance(reading: Reading, channels: Sequence[str], maestro: Maestro, router: Router) -> _Verdict:
    found = router.memory.lexicon.bag(reading.words)
    if found is None or not (nearest := maestro.nearest(found[1])):
        return _Verdict(0, np.zeros(len(channels), bool))
    leads = np.array([maestro.lead(found[1], channel, nearest[0][1]) for channel in channels])
    return _Verdict(channels.index(nearest[0][0]), leads > router.tuning.generic)


def _by_blend(text: str, channels: Sequence[str], router: Router, budget: float) -> _Verdict:
    relative = router.likelihoods(signals.read(text, router.memory), channels, router.memory.in_use()[0])[0]
    chances, is_catch_all = relative / relative.sum(), router.catch_alls(channels)
    found = odds(np.tile(chances, (len(channels), 1)), np.arange(len(channels)), is_catch_all)
    return _Verdict(
        int(chances.argmax()), found > router.tuning.cases.threshold(channels, is_catch_all, budget)
    )


def _timed(message: Message, router: Router, encoder: Encoder) -> float:
    """A whole request, among every channel that the author can read."""
    start = perf_counter()
    encoder.encode_all([prepare(message.text)])  # The replay has its vector, but a request would not.
    router.route(message.text, user=message.author, channel=message.channel)
    return perf_counter() - start


def _gain(ours: Sequence[_Verdict], baseline: Sequence[_Verdict], homes: Ints, seed: int) -> Estimate:
    right, also = (np.array([verdict.best for verdict in each]) == homes for each in (ours, baseline))
    return difference(
        (right.astype(int) - also).tolist(), seed, weights=(1 / np.bincount(homes)[homes]).tolist()
    )


def _figures(
    verdicts: Sequence[_Verdict], homes: Ints, is_catch_all: Bools, seed: int
) -> dict[str, Estimate]:
    """A message is `caught` if, had it been posted in another channel, it would be nudged to its own."""
    is_right = np.array([verdict.best for verdict in verdicts]) == homes
    false_nudges, caught = [], []
    for (best, nudged), home in zip(verdicts, homes.tolist(), strict=True):
        elsewhere = ~is_catch_all & (np.arange(len(is_catch_all)) != home)
        if nudged is not None and not is_catch_all[home] and elsewhere.any():
            false_nudges.append(bool(nudged[home] and best != home and not is_catch_all[best]))
            caught.append(float(nudged[elsewhere].mean()) * (best == home))

    def mean_recall(drawn: Ints) -> float:
        sizes, hits = np.bincount(homes[drawn]), np.bincount(homes[drawn], is_right[drawn])
        return float((hits[sizes > 0] / sizes[sizes > 0]).mean())

    others = means({"accuracy": is_right.tolist(), "false nudges": false_nudges, "caught": caught}, seed)
    return {"balanced accuracy": bootstrap(mean_recall, len(homes), seed), **others}


def _confusion(verdicts: Sequence[_Verdict], homes: Ints, size: int) -> list[list[int]]:
    counts = np.zeros((size, size), int)
    np.add.at(counts, (homes, np.array([verdict.best for verdict in verdicts])), 1)
    return [row.tolist() for row in counts]
