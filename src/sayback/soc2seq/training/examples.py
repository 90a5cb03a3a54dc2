"""Pairs of a post and its reply, and how they become batches of numbers."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from sayback.arrays import Ints
from sayback.community.pairs import Exchange
from sayback.message import Location, Message
from sayback.soc2seq.lexicon import END, RESERVED, Lexicon, Persona
from sayback.soc2seq.places import place_of
from sayback.soc2seq.training.config import TrainingConfig
from sayback.text.profanity import is_profane
from sayback.text.tokens import NAME, tokens, words

PADDING = -1
_MIN_WORD_COUNT = 2
_MIN_PLACE_COUNT = 10
_PAPER_MIN_POST_WORDS = 5

# Equal rows of "posts" and "replies" (padded), "people" (poster, replier) and "places" (the same, by level).
Pairs = dict[str, Ints]


@dataclass(frozen=True, slots=True)
class Example:
    """`post` and `earlier`, the turn before it, are prepared texts; `reply` is words."""

    post: str
    reply: tuple[str, ...]
    poster: Persona
    replier: Persona
    earlier: str = ""


def example_of(
    exchange: Exchange, post: str, reply: str, places: Mapping[str, Location], earlier: str = ""
) -> Example:
    """From prepared texts. `places` says where people are, for messages that do not."""

    def persona(message: Message) -> Persona:
        here, usual = place_of(message.location), places.get(message.author or "", ())
        return Persona(message.author, here if any(here) else place_of(usual))

    poster = persona(exchange.context[-1]) if exchange.context else Persona()
    said = tuple(word for word in words(reply) if word != NAME)
    return Example(post, said, poster, persona(exchange.message), earlier)


def usable(examples: Sequence[Example], config: TrainingConfig) -> list[Example]:
    return [e for e in examples if e.reply and (not config.paper_filter or _passes_paper_filter(e))]


def _passes_paper_filter(example: Example) -> bool:
    is_long_enough = len(words(example.post)) >= _PAPER_MIN_POST_WORDS
    return is_long_enough and not is_profane(example.post) and not is_profane(" ".join(example.reply))


def build_lexicon(examples: Sequence[Example], config: TrainingConfig) -> Lexicon:
    """The same for every variant. Each reply has one vote, so the words of short replies come first."""
    written = Counter(word for example in examples for word in example.reply[: config.reply_tokens])
    votes: dict[str, float] = defaultdict(float)
    for example in examples:
        for word in example.reply[: config.reply_tokens]:
            votes[word] += 1 / min(len(example.reply), config.reply_tokens)
    repeated = [word for word, count in written.items() if count >= _MIN_WORD_COUNT]
    writable = [*RESERVED, *sorted(repeated, key=lambda word: -votes[word])][: config.reply_words]

    read = Counter(token for post in dict.fromkeys(e.post for e in examples) for token in tokens(post))
    for word in writable:
        del read[word]
    readable = [token for token, count in read.most_common() if count >= _MIN_WORD_COUNT]

    levels = [Counter(example.replier.place[level] for example in examples) for level in range(3)]
    return Lexicon(
        words=writable + readable[: max(config.words - len(writable), 0)],
        reply_words=len(writable),
        unknown_words=len(written.keys() - set(writable)),
        places=[[key for key, n in level.items() if key and n >= _MIN_PLACE_COUNT] for level in levels],
        post_tokens=config.post_tokens,
        earlier_tokens=config.earlier_tokens,
    )


def targets_of(reply: Sequence[str], lexicon: Lexicon, config: TrainingConfig) -> list[int]:
    """What the decoder must write. A long reply is cut short, and then has no end."""
    return [*lexicon.reply_ids(reply[: config.reply_tokens]), END][: config.reply_tokens]


def encode(
    examples: Sequence[Example], lexicon: Lexicon, people: Sequence[str], config: TrainingConfig
) -> Pairs:
    rows: dict[str | None, int] = {person: row for row, person in enumerate(people, 1)}
    pairs: Pairs = {
        "posts": np.full((len(examples), config.post_tokens + config.earlier_tokens + 2), PADDING, np.int32),
        "replies": np.full((len(examples), config.reply_tokens), PADDING, np.int32),
        "people": np.zeros((len(examples), 2), np.int32),
        "places": np.zeros((len(examples), 2, 3), np.int32),
    }
    for at, example in enumerate(examples):
        post = lexicon.post_ids(example.post, example.earlier)
        reply = targets_of(example.reply, lexicon, config)
        pairs["posts"][at, : len(post)] = post
        pairs["replies"][at, : len(reply)] = reply
        pairs["people"][at] = [rows.get(side.person, 0) for side in (example.poster, example.replier)]
        pairs["places"][at] = [lexicon.place_rows(side.place) for side in (example.poster, example.replier)]
    return pairs


def batches(pairs: Pairs, size: int, random: np.random.Generator) -> list[Ints]:
    """One shuffled pass. The posts of a batch are equally long, so the encoder needs no masks."""
    lengths = (pairs["posts"] != PADDING).sum(axis=1)
    found: list[Ints] = []
    for length in np.unique(lengths):
        rows = random.permutation(np.flatnonzero(lengths == length))
        found += np.array_split(rows, -(-len(rows) // size))
    return [found[at] for at in random.permutation(len(found))]
