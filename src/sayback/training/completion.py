"""Counts a history for completion, and fits its weights by typing the newest part again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from sayback.arrays import Floats
from sayback.complete import phrases
from sayback.complete.answer import Scene
from sayback.complete.draft import OFFERED, Draft
from sayback.complete.memory import Memory
from sayback.complete.prior import Prior
from sayback.complete.screen import said
from sayback.complete.tuning import Tuning
from sayback.complete.vocabulary import EDGE_ID
from sayback.complete.words import Head, is_offerable, key_of, located, split
from sayback.events import History
from sayback.privacy import Privacy
from sayback.progress import SILENT, Progress
from sayback.social.names import Names
from sayback.social.pairs import Exchange, exchanges
from sayback.text.language_model import LanguageModel
from sayback.training.completion_weights import (
    LOWEST_THRESHOLD,
    BlendCase,
    GateCase,
    fit_gate,
    fit_powers,
    fit_threshold,
)

FEWEST_TO_FIT = 1_000
FEWEST_TO_FIT_PRIOR = 5_000
_HELD_OUT_SHARE = 0.2
_MOST_HELD_OUT = 20_000
# Of the held-out messages, the older fit the gate. The newer then fit what rests on it.
_GATE_SHARE = 0.7
_GATE_MESSAGES, _PHRASE_MESSAGES, _PRIOR_MESSAGES = 2_500, 800, 120
_WORDS_PER_MESSAGE = 25
_MOST_CHARACTERS = 1_000
_RIVALS = 200


class Target(NamedTuple):
    """A word of a held-out message, with what came before it and the words from it on."""

    head: Head
    spelling: str
    words: list[int]


@dataclass
class Learner:
    """Reads a history in order, as a server would have."""

    memory: Memory = field(default_factory=lambda: Memory(Privacy(), Names()))

    def prepare(self, history: History) -> None:
        self.memory = Memory(Privacy.before_messages(history), Names())
        for person in history.people:
            self.memory.names.see(person)
        self.memory.review(history.reviews)

    def learn(self, exchange: Exchange) -> None:
        self.memory.privacy.see(exchange.message)
        self.memory.names.see(exchange.message)
        self.memory.learn(exchange)

    def drafts(
        self, found: Sequence[Exchange], tuning: Tuning, most: int, name: str, progress: Progress
    ) -> Iterator[tuple[Draft, Exchange]]:
        """Learn from them all, and stop just before a few, evenly spread."""
        chosen = spread(len(found), most)
        for at, exchange in enumerate(progress.track(found, name)):
            if at in chosen and exchange.message.learn:
                yield Draft(scene_of(exchange), self.memory, tuning), exchange
            self.learn(exchange)


def train_completion(
    history: History, *, model: LanguageModel | None, seed: int = 0, progress: Progress = SILENT
) -> tuple[Learner, Tuning]:
    learner, tuning = Learner(), Tuning()
    learner.prepare(history)
    found = list(exchanges(history.messages))
    held = min(int(_HELD_OUT_SHARE * len(found)), _MOST_HELD_OUT) if len(found) >= FEWEST_TO_FIT else 0
    first, second = len(found) - held, len(found) - held + int(_GATE_SHARE * held)
    for exchange in progress.track(found[:first], "Counting words"):
        learner.learn(exchange)
    if not held:
        return learner, tuning
    drafts = learner.drafts(
        found[first:second], tuning, min(len(found) // 12, _GATE_MESSAGES), "Weighing the counts", progress
    )
    tuning = replace(tuning, gate=fit_gate([case for each in drafts for case in _gate_cases(*each)], seed))

    prior = (
        Prior(model, learner.memory.corpus.vocabulary)
        if model and len(found) >= FEWEST_TO_FIT_PRIOR
        else None
    )
    typed = min(len(found) // 25, _PHRASE_MESSAGES)
    with_prior = spread(typed, min(len(found) // 150, _PRIOR_MESSAGES))
    blend_cases: list[BlendCase] = []
    phrase_cases: list[tuple[list[float], int]] = []
    drafts = learner.drafts(found[second:], tuning, typed, "Calibrating completion", progress)
    for at, (draft, exchange) in enumerate(drafts):
        targets = targets_of(draft, exchange)[:_WORDS_PER_MESSAGE]
        phrase_cases += _phrase_cases(draft, targets, learner.memory.names)
        if prior and targets and at in with_prior:
            blend_cases += _blend_cases(draft, targets, prior)
    threshold = fit_threshold(phrase_cases, default=tuning.phrase_threshold)
    return learner, replace(tuning, powers=fit_powers(blend_cases), phrase_threshold=threshold)


def spread(count: int, most: int) -> set[int]:
    return set(np.linspace(0, count - 1, min(count, most)).round().astype(int).tolist())


def scene_of(exchange: Exchange) -> Scene:
    message = exchange.message
    turns = (*exchange.context, *exchange.since)
    return Scene(user=message.author, channel=message.channel, to=message.to, turns=turns)


def targets_of(draft: Draft, exchange: Exchange) -> list[Target]:
    text = said(exchange)[:_MOST_CHARACTERS]
    found = located(text)
    spellings = [spelling for _, spelling in found]
    words = [EDGE_ID, *draft.screen.number(spellings)]
    return [
        Target(Head(text[:start], spellings[:at], words[: at + 1]), spelling, words[at + 1 :])
        for at, (start, spelling) in enumerate(found)
        if is_offerable(key_of(spelling))
    ]


def _gate_cases(draft: Draft, exchange: Exchange) -> Iterator[GateCase]:
    spellings = split(said(exchange)[:_MOST_CHARACTERS])
    words = [EDGE_ID, *draft.screen.number(spellings), EDGE_ID] if spellings else []
    for at in range(1, min(len(words), _WORDS_PER_MESSAGE)):
        evidence = draft.evidence(words[:at])
        if (chances := evidence.chances_of(words[at])).any():
            yield GateCase(evidence.features, evidence.log_weights, chances)


def _blend_cases(draft: Draft, targets: list[Target], prior: Prior) -> Iterator[BlendCase]:
    expectations = prior.expect_all(draft.screen, draft.scene.user, [target.head.text for target in targets])
    for target, expected in zip(targets, expectations, strict=True):
        chances, held, terms = draft.weigh(target.head, expected)
        if chances[target.words[0]] > 0:
            yield _sampled(draft.blended(target.head, expected), held, terms, target.words[0])


def _sampled(chances: Floats, held: Floats, terms: Floats, truth: int) -> BlendCase:
    """The true word, then a systematic sample of the others, each weighted for those that it stands for."""
    others = chances.astype(np.float64)
    others[truth] = 0
    tempered = others**0.7
    tempered /= tempered.sum()
    rivals = tempered.cumsum().searchsorted((np.arange(_RIVALS) + 0.5) / _RIVALS)
    return BlendCase(held[:, [truth, *rivals]], terms, np.array([0, *-np.log(_RIVALS * tempered[rivals])]))


def _phrase_cases(draft: Draft, targets: list[Target], names: Names) -> Iterator[tuple[list[float], int]]:
    """Each phrase on offer before the typist takes a word: its chances, and how much was right."""
    for head, spelling, words in targets:
        chances = draft.next_word(head, None)
        for letters in range(len(spelling)):
            best = draft.best(chances, spelling[:letters], count=OFFERED, mend=False)
            if not best:
                break
            if steps := phrases.extend(
                draft, head, phrases.Step(*best[0]), names, threshold=LOWEST_THRESHOLD
            ):
                wrong = (at for at, step in enumerate(steps) if [step.word] != words[at : at + 1])
                yield [step.chance for step in steps], next(wrong, len(steps))
            if words[0] in dict(best):
                break
