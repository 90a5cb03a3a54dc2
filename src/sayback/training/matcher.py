"""Trains the matchers: one for replies, from the history and the starter bank, and one for reactions."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from sayback.arrays import Floats
from sayback.message import Turn
from sayback.progress import Progress
from sayback.reply.matcher import Matcher, matcher_numbers
from sayback.reply.responses import Response
from sayback.reply.scene import Scene
from sayback.reply.starter.bank import load_bank
from sayback.reply.wording import Kind, reaction_of
from sayback.text.encoder import DIMENSIONS
from sayback.training.lessons import Lesson
from sayback.training.network import FeedForward, Inputs, as_array, fit, repeatable
from sayback.training.vectors import Vectors

_FEWEST_EXAMPLES = 200
_MOST_EXAMPLES = 100_000
_BANK_MESSAGES = 12
_MOST_EMOJI = 100
_LAYERS = (256, 64)
_EPOCHS = 5


@dataclass(frozen=True, slots=True)
class _Example:
    scene: Scene
    user: str | None
    kind: Kind
    row: int
    is_from_bank: bool = False


def train_reply_matcher(
    lessons: list[Lesson], responses: Sequence[Response], vectors: Vectors, *, seed: int, progress: Progress
) -> Matcher | None:
    rows = {response.phrase: row for row, response in enumerate(responses)}
    examples = [
        _Example(lesson.prompt, lesson.exchange.message.author, wording.kind, rows[wording.phrase])
        for lesson in lessons
        for wording in lesson.wordings
        if lesson.prompt and wording.phrase in rows
    ][-_MOST_EXAMPLES:]
    if len(examples) < _FEWEST_EXAMPLES:
        return None
    encoded = vectors.of((response.phrase for response in responses), "Encoding replies")
    examples += _from_bank(responses, seed)
    intents = [response.intent for response in responses]
    return _train(examples, encoded, intents, vectors, seed=seed, name="replies", progress=progress)


def train_reaction_matcher(
    lessons: list[Lesson], vectors: Vectors, *, seed: int, progress: Progress
) -> tuple[Matcher | None, tuple[str, ...]]:
    """The matcher, and the emoji that its keys stand for."""
    reacted = [
        (lesson.scene, wording.phrase)
        for lesson in lessons
        for name in lesson.exchange.message.reactions
        if (wording := reaction_of(name))
    ][-_MOST_EXAMPLES:]
    if len(reacted) < _FEWEST_EXAMPLES:
        return None, ()
    emoji = tuple(each for each, _ in Counter(each for _, each in reacted).most_common(_MOST_EMOJI))
    rows = {each: row for row, each in enumerate(emoji)}
    examples = [_Example(scene, None, Kind.REACTION, rows[each]) for scene, each in reacted if each in rows]
    unread = np.zeros((len(emoji), DIMENSIONS), np.float32)  # The encoder cannot tell emoji apart.
    return _train(examples, unread, emoji, vectors, seed=seed, name="reactions", progress=progress), emoji


def _from_bank(responses: Sequence[Response], seed: int) -> list[_Example]:
    """These teach the replies that the history has too little of."""
    choices = random.Random(seed)
    wordings = defaultdict(list)
    for row, response in enumerate(responses):
        if response.stock is not None:
            wordings[response.intent].append(row)
    return [
        _Example(Scene.of([Turn(text=text)], None), None, Kind.REPLY, choices.choice(wordings[intent]), True)
        for situation in load_bank().situations
        if situation.replies
        for text in situation.messages[:_BANK_MESSAGES]
        if wordings[intent := choices.choice(situation.replies[:3])]
    ]


def _train(
    examples: list[_Example],
    encoded: Floats,
    intents: Sequence[str],
    vectors: Vectors,
    *,
    seed: int,
    name: str,
    progress: Progress,
) -> Matcher:
    inputs = Inputs.of(
        [example.scene.bags() for example in examples],
        vectors.of((example.scene.focus for example in examples), f"Encoding what got {name}"),
        [matcher_numbers(example.scene, example.user, example.kind) for example in examples],
    )
    targets = torch.tensor([example.row for example in examples])
    # Popularity is given, for each source apart, so that the towers learn only what the message adds.
    sources = torch.tensor([len(Kind) if example.is_from_bank else example.kind for example in examples])
    counts = torch.full((len(Kind) + 1, len(intents)), 0.05)
    popularity = counts.index_put_((sources, targets), torch.ones(len(targets)), accumulate=True).log()
    numbers = {intent: at for at, intent in enumerate(dict.fromkeys(intents))}
    with repeatable(seed):
        network = FeedForward(inputs, _LAYERS, dropout=0.5, vector_scale=5)
        tower = _ReplyTower(torch.from_numpy(encoded), torch.tensor([numbers[intent] for intent in intents]))

        def loss(rows: Tensor) -> Tensor:
            scores = network(rows) @ tower().T + popularity[sources[rows]]
            return nn.functional.cross_entropy(scores, targets[rows])

        optimizers = [
            network.embedding_optimizer(0.3),
            torch.optim.AdamW([*network.layers.parameters(), *tower.parameters()], lr=2e-3, weight_decay=0.3),
        ]
        fit(
            loss, optimizers, examples=len(inputs), epochs=_EPOCHS, name=f"Matching {name}", progress=progress
        )
    intent_keys = dict(zip(numbers, as_array(tower.intent_keys), strict=True))
    return Matcher(network.export(), as_array(tower()), as_array(tower.projection), intent_keys)


class _ReplyTower(nn.Module):
    """A reply's key comes from its meaning and its intent, so a rare reply learns from its kin."""

    def __init__(self, encoded: Tensor, intents: Tensor) -> None:
        super().__init__()
        self.encoded, self.intents = encoded, intents
        self.projection = nn.Parameter(0.02 * torch.randn(_LAYERS[-1], DIMENSIONS))
        self.intent_keys = nn.Parameter(torch.zeros(int(intents.max()) + 1, _LAYERS[-1]))

    def forward(self) -> Tensor:
        return self.encoded @ self.projection.T + self.intent_keys[self.intents]
