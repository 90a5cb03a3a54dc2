"""A made-up community whose replies depend on the post, the person and the place."""

import random
from dataclasses import replace
from functools import cache

from sayback.events import Interaction
from sayback.soc2seq.graph import Graphs
from sayback.soc2seq.lexicon import Persona
from sayback.soc2seq.node2vec.embedding import embed_people
from sayback.soc2seq.training.config import TrainingConfig
from sayback.soc2seq.training.examples import Example
from sayback.soc2seq.training.train import train_soc2seq

PLACES = {"cheers": ("gb", "gb/leeds", ""), "thanks": ("us", "us/austin", "us/austin/travis")}
CLUBS = {"yep": [f"y{n}" for n in range(6)], "indeed": [f"i{n}" for n in range(6)]}
QUESTION, GIFT, PARTING = "is the build green ?", "here is your fix", "i am off now , see you"
TINY = TrainingConfig(steps=12, hidden_size=24, word_size=16, persona_size=8, batch_size=16)


def examples(count, seed=0):
    """Each club has its own yes, each place its own thanks, and everyone says goodbye alike."""
    pick = random.Random(seed).choice
    made = []
    for _ in range(count):
        yes, thanks = pick(list(CLUBS)), pick(list(PLACES))
        replies = {QUESTION: (yes,), GIFT: (thanks, "mate"), PARTING: ("see", "you", pick(["soon", "later"]))}
        post = pick(list(replies))
        poster, replier = (Persona(pick(CLUBS[yes]), PLACES[thanks]) for _ in range(2))
        made.append(Example(post, replies[post], poster, replier))
    return made


@cache
def graphs():
    pairs = [(one, other) for club in CLUBS.values() for one in club for other in club]
    return Graphs.of(Interaction(kind="comment", user=one, target=other) for one, other in pairs)


@cache
def people():
    return embed_people(graphs(), dimensions=8)


def train_without_dropout():
    """The lone long post makes a batch too small to share between two processes."""
    pairs = [*examples(100), Example("a b c d e f g h i j k", ("yep",), Persona(), Persona())]
    config = replace(TINY, dropout=0.0, persona_dropout=0.0, optimizer="sgd", learning_rate=0.5)
    trained = train_soc2seq(pairs, examples(20, seed=1), people(), config)
    trained.catch_up(examples(20, seed=1))
    return trained.model()
