"""Trains routing.

Its classifiers are counts, which a server keeps up to date. Training fits how they are joined, by
replaying the newest tenth of the history.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np
from spellchecker import SpellChecker
from threadpoolctl import threadpool_limits

from sayback.arrays import Floats, Ints, log_softmax
from sayback.events import History
from sayback.privacy import Privacy
from sayback.progress import SILENT, Progress
from sayback.route import signals
from sayback.route.lexicon import Embed, Lexicon
from sayback.route.memory import Memory, is_lesson
from sayback.route.nudge import Cases
from sayback.route.router import Router
from sayback.route.saved import blank_memory
from sayback.route.space import Space
from sayback.route.tuning import QUICK, SLOW, Tuning
from sayback.route.words import EMPTY_WORDS, Reading
from sayback.social.pairs import Exchange, exchanges
from sayback.text.language import detect_language
from sayback.text.prepare import prepare
from sayback.training import fingerprints
from sayback.training.fitting import minimise
from sayback.training.vectors import Vectors

_HELD_OUT_SHARE = 0.1
_MOST_HELD_OUT = 10_000
_FEWEST_CASES = 100
_MOST_CASES = 5_000
_MOST_SIZE_CASES = 500
# A case is asked up to this many messages ahead, so that its own conversation cannot vouch for it.
_AHEAD = 500
_MOST_ENCODED = 40_000
_MOST_WORD_VECTORS = 15_000
_PULL = 10.0
_LANGUAGE_SAMPLE = 500
_GRAMMAR_WORDS = 200

T = TypeVar("T")
# A message's channel and id.
Case = tuple[str, str]


@threadpool_limits.wrap(limits=1, user_api="blas")  # type: ignore[untyped-decorator]
def train_routing(
    history: History,
    privacy: Privacy,
    vectors: Vectors,
    lexicon: Lexicon | None = None,
    progress: Progress = SILENT,
) -> Router:
    """`privacy` has seen the whole history. Without a `lexicon`, word vectors come from the encoder."""
    found = list(exchanges(history.messages))
    cut = len(found) - min(int(_HELD_OUT_SHARE * len(found)), _MOST_HELD_OUT)
    memory = _study(history, found[:cut], privacy, _embedder(vectors), lexicon, progress)
    tuning = _tune(memory, found[cut:], progress)
    for exchange in found[cut:]:
        memory.learn(exchange)
    memory.settle(_MOST_HELD_OUT)
    for channel in history.channels:  # Again, as messages carry the names that their channels had then.
        memory.see(channel)
    for placement in history.placements:
        memory.confirm(placement)
    _embed_common_words(memory)
    router = Router(memory, tuning)
    router.warm_up()  # Every fingerprint's words then have their vectors in the bundle.
    return router


def choose_cases(found: Sequence[Exchange], memory: Memory, most: int) -> dict[Case, Reading]:
    """Messages with a subject, in channels that can be proposed, evenly spread."""
    channels = set(memory.in_use()[0])
    messages = [each.message for each in found if each.message.channel in channels and is_lesson(each)]
    readings = ((message.key, Reading.of(message.text, memory.empty_words)) for message in messages)
    fit = [(key, reading) for key, reading in readings if reading.has_subject]
    return dict(evenly(fit, most))


def ahead(found: Sequence[Exchange], memory: Memory) -> Iterator[Sequence[Exchange]]:
    """Each block of messages, which `memory` learns only once the caller has done with it."""
    size = max(min(_AHEAD, len(found) // 4), 1)
    for start in range(0, len(found), size):
        yield found[start : start + size]
        for exchange in found[start : start + size]:
            memory.learn(exchange)
        memory.settle()


def _embedder(vectors: Vectors) -> Embed:
    return lambda texts: vectors.of(texts, "Encoding for routing")


def _study(
    history: History,
    found: list[Exchange],
    privacy: Privacy,
    embed: Embed,
    lexicon: Lexicon | None,
    progress: Progress,
) -> Memory:
    memory = blank_memory(privacy, embed)
    texts = [message.text for message in evenly(history.messages, _LANGUAGE_SAMPLE)]
    memory.empty_words = EMPTY_WORDS | _grammar_words(texts)
    memory.lexicon = lexicon or memory.lexicon
    for channel in history.channels:
        memory.see(channel)
    for exchange in progress.track(found, "Reading channels"):
        memory.learn(exchange)
    memory.settle(_MOST_ENCODED)
    _embed_common_words(memory)
    points = [window.vectors for window in memory.windows.values()]
    channels = np.repeat(np.arange(len(points)), list(map(len, points)))
    return memory.fork(Space.fitted(np.concatenate(points), channels)) if points else memory


def _grammar_words(texts: Iterable[str]) -> set[str]:
    """The commonest words of each language besides English that is much used here."""
    counts = Counter(filter(None, (detect_language([prepare(text)]) for text in texts)))
    used = {language for language, count in counts.items() if 20 * count >= counts.total()} - {"en"}
    lists = [SpellChecker(language).word_frequency for language in used & set(SpellChecker.languages())]
    return {word for each in lists for word, _ in Counter(each.dictionary).most_common(_GRAMMAR_WORDS)}


def _embed_common_words(memory: Memory) -> None:
    counts = np.bincount(np.concatenate([[0], *(each.words for each in memory.windows.values())]).astype(int))
    common = np.argsort(-counts, kind="stable")[:_MOST_WORD_VECTORS]
    memory.lexicon.rows(common[counts[common] > 2])


def _tune(memory: Memory, held_out: list[Exchange], progress: Progress) -> Tuning:
    channels = memory.in_use()[0]
    cases = choose_cases(held_out, memory, _MOST_CASES)
    if len(cases) < _FEWEST_CASES or len({home for home, _ in cases}) < 2:
        return Tuning()
    sample = [(home, reading) for (home, _), reading in evenly(list(cases.items()), _MOST_SIZE_CASES)]
    by_size = fingerprints.guesses_by_size(sample, memory, channels, progress)
    size = max(by_size, key=lambda each: fingerprints.accuracy(by_size[each]))
    memory.embed([reading.prepared for reading in cases.values()])
    homes = np.array([channels.index(home) for home, _ in cases])
    weights = fingerprints.case_weights(homes.tolist())

    def replay(step: str) -> Iterator[tuple[signals.Question, Memory]]:
        fork = memory.fork()
        with progress.step(step, len(cases)) as advance:
            for block in ahead(held_out, fork):
                for message in (each.message for each in block if each.message.key in cases):
                    yield signals.read(message.text, fork), fork
                    advance(1)

    rows = np.array(
        [signals.quick_signals(q, channels, fork) for q, fork in replay("Weighing channels")], "f"
    )
    quick = _fit(rows, homes, weights, QUICK)
    firsts = log_softmax(rows @ np.array(list(quick.values())))
    asked = zip(replay("Weighing the best few channels"), rows, firsts, strict=True)
    bests = [signals.shortlist(q, channels, row, first, fork, size) for (q, fork), row, first in asked]
    is_home = np.array([best.places for best in bests]) == homes[:, None]
    hit = is_home.any(axis=1)
    slow_rows = np.array([best.signals for best in bests])
    slow = _fit(slow_rows[hit], is_home[hit].argmax(axis=1), weights[hit], SLOW)
    slow_weights = np.array(list(slow.values()))
    finals = [signals.resorted(first, best, slow_weights) for first, best in zip(firsts, bests, strict=True)]
    tuning = Tuning(quick, slow, size, fingerprints.crossing(by_size[size]))
    return replace(tuning, cases=Cases(channels, np.array(finals, np.float16), homes.astype(np.int32)))


def _fit(rows: Floats, truth: Ints, weights: Floats, start: dict[str, float]) -> dict[str, float]:
    """Conditional logit, whose chances are calibrated. `rows` is by case, then channel, then signal."""
    cases = np.arange(len(truth))

    def loss(values: Floats) -> tuple[float, Floats]:
        log_chances = log_softmax((rows @ values.astype(rows.dtype)).astype(np.float64))
        errors = np.exp(log_chances)
        errors[cases, truth] -= 1
        slope = (errors * weights[:, None]).astype(rows.dtype).ravel() @ rows.reshape(-1, len(start))
        return -float(weights @ log_chances[cases, truth]), slope.astype(np.float64)

    return minimise(loss, start, _PULL)


def evenly(items: Sequence[T], most: int) -> list[T]:
    return [items[at] for at in np.linspace(0, len(items) - 1, min(most, len(items))).astype(int).tolist()]
