"""Scores routing on the newest part of a history: TF-IDF cosine, Word Mover's Distance and the blend."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from time import perf_counter
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.linalg import norm

from sayback.arrays import Bools, Ints, evenly, unit
from sayback.community.history import History
from sayback.community.privacy import Privacy
from sayback.engine.component import Training
from sayback.engine.split import Split
from sayback.evaluate.estimates import bootstrap, difference, latency, means
from sayback.evaluate.quoting import hits_and_misses, is_quotable
from sayback.evaluate.report import Estimate, RoutedExample, RoutingReport, Section, Unscorable
from sayback.events import Channel
from sayback.message import Message
from sayback.models.encoder import Encoder
from sayback.models.pretrained import load_encoder
from sayback.route import signals
from sayback.route.directory import ChannelDirectory
from sayback.route.fitting import fingerprints
from sayback.route.fitting.pipeline import Case, ahead, choose_cases
from sayback.route.maestro import Maestro
from sayback.route.nudge import odds
from sayback.route.router import Router
from sayback.route.state import RoutingState, is_learnable
from sayback.route.words import TextFeatures
from sayback.text.prepare import prepare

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


def evaluate_routing(router: Router, split: Split, training: Training) -> RoutingReport:
    state, future, options, progress = router.state, split.future, split.options, training.progress
    router.resources.community.see_all(each.message for each in future)
    _check_for_channels(split.history, state.directory.privacy)
    loaded, false_nudges = load_encoder(router.resources.encoder, progress), training.settings.false_nudges
    state.flush()
    channels = _busiest(choose_cases(future, state, len(future)), state)
    most = min(options.limit, _MOST_CASES)
    cases = choose_cases([e for e in future if e.message.channel in channels], state, most)
    homes = np.array([channels.index(home) for home, _ in cases])
    sample = [(home, features) for (home, _), features in evenly(list(cases.items()), _MOST_CURVE_CASES)]
    by_size = fingerprints.guesses_by_size(sample, state, channels, progress)
    state.embed([prepare(each.message.text) for each in future if is_learnable(each)])

    verdicts: dict[str, list[_Verdict]] = {TFIDF: [], MOVERS: [], BLEND: []}
    seconds: list[float] = []
    with progress.step("Routing the test period", len(cases)) as advance:
        for block in ahead(future, state):
            asked = [each.message for each in block if each.message.key in cases]
            all_features = [cases[message.key] for message in asked]
            seconds += [_timed(each, router, loaded) for each in asked[: _MOST_TIMED - len(seconds)]]
            maestro = Maestro(state, channels, router.tuning.size)
            verdicts[TFIDF] += _by_cosine(all_features, channels, state)
            verdicts[MOVERS] += [_by_distance(each, channels, maestro, router) for each in all_features]
            verdicts[BLEND] += [_by_blend(each.text, channels, router, false_nudges) for each in asked]
            advance(len(asked))

    is_catch_all, seed = router.catch_alls(channels), options.training.seed
    names = [state.directory.listings[channel].name for channel in channels]
    curves = fingerprints.generic_curves(by_size[router.tuning.size])
    quotable = {each.message.key for each in future if each.message.key in cases and is_quotable(each)}
    examples = [
        RoutedExample(features.prepared, names[home], names[verdict.best])
        for (key, features), home, verdict in zip(cases.items(), homes, verdicts[BLEND], strict=True)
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
    directory = ChannelDirectory(privacy)
    records: list[Channel | Message] = [*history.channels, *history.messages]
    for record in records:
        directory.see(record, now=0)
    if sum(map(directory.is_channel, directory.listings)) < 2:
        raise Unscorable("Scoring routing needs two channels. Direct chats and mail threads do not count.")


def _busiest(cases: Iterable[Case], state: RoutingState) -> list[str]:
    counts = Counter(home for home, _ in cases if len(state.profile(home).window) >= _FEWEST_PER_CHANNEL)
    channels = [home for home, count in counts.most_common(_MOST_CHANNELS) if count >= _FEWEST_PER_CHANNEL]
    if len(channels) < 2:
        raise Unscorable(
            f"Scoring routing needs two channels with {_FEWEST_PER_CHANNEL} full sentences each, both before "
            "and in the test period. Import more history."
        )
    return channels


def _by_cosine(
    all_features: Sequence[TextFeatures], channels: Sequence[str], state: RoutingState
) -> list[_Verdict]:
    """The post's baseline: the nearest centroid of the same windows, over the same words."""
    if not all_features:
        return []
    windows = [state.profile(channel).window for channel in channels]
    asked = [state.lexicon.number(features.words) for features in all_features]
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


def _by_distance(
    features: TextFeatures, channels: Sequence[str], maestro: Maestro, router: Router
) -> _Verdict:
    found = router.state.lexicon.bag(features.words)
    if found is None or not (nearest := maestro.nearest(found[1])):
        return _Verdict(0, np.zeros(len(channels), bool))
    leads = np.array([maestro.lead(found[1], channel, nearest[0][1]) for channel in channels])
    return _Verdict(channels.index(nearest[0][0]), leads > router.tuning.generic)


def _by_blend(text: str, channels: Sequence[str], router: Router, budget: float) -> _Verdict:
    relative = router.likelihoods(
        signals.read(TextFeatures.of(text, router.state.empty_words), router.state),
        channels,
        router.state.in_use()[0],
    )[0]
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
