"""A corpus cut into a past and a future, and a home that has learned exactly that past."""

import argparse
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path

from benchmarks.processes import cores
from benchmarks.reporting import absolute, say
from sayback import EvalOptions, Sayback
from sayback.community.history import History
from sayback.community.pairs import Exchange, exchanges
from sayback.engine.split import Split
from sayback.events import Channel, Person
from sayback.message import Message
from sayback.sources import open_export


def read_history(path: Path) -> History:
    """An export's people and channels, and its messages, oldest first."""
    with open_export(path) as export:
        records = list(export.records())
    by_key = {each.key: each for each in records if isinstance(each, Message)}
    messages = [message for message in by_key.values() if not message.deleted]
    return History(
        messages=sorted(messages, key=lambda message: message.time.timestamp() if message.time else 0),
        people=[each for each in records if isinstance(each, Person)],
        channels=[each for each in records if isinstance(each, Channel)],
    )


def copy_home(home: Path, copy: Path) -> Path:
    """Even opening a home may change it, so only copies are measured. Training's cache is left out."""
    if not (home / "store.sqlite").is_file():
        raise SystemExit(f"{home} is not a home with a SQLite store.")
    return Path(shutil.copytree(home, copy, ignore=shutil.ignore_patterns("*vectors.sqlite*")))


@dataclass(frozen=True)
class Corpus:
    name: str
    past: list[Exchange]
    future: list[Exchange]
    people: Sequence[Person]
    channels: Sequence[Channel]

    @classmethod
    def read(cls, path: Path) -> "Corpus":
        history = read_history(path)
        first, everything = (
            len(Split.of(history, EvalOptions()).past.messages),
            list(exchanges(history.messages)),
        )
        return cls(
            f"{path.parent.name}/{path.name}",
            everything[:first],
            everything[first:],
            history.people,
            history.channels,
        )

    @property
    def description(self) -> str:
        return f"{self.name}: {len(self.past):,} learned, {len(self.future):,} held out; {cores()} cores."

    @cached_property
    def digest(self) -> str:
        """Names what has been trained on this past."""
        past = "\n".join(f"{each.message.key} {each.message.text}" for each in self.past)
        return sha256(past.encode("utf-8", "replace")).hexdigest()[:12]

    def train(self, home: Path) -> None:
        with Sayback(home) as sayback:
            if sayback.counts().messages and not sayback.backlog:
                return
            say(f"Training Sayback on {len(self.past):,} messages in {home}")
            sayback.add([*self.people, *self.channels, *(each.message for each in self.past)])
            sayback.train()

    def check(self, home: Path) -> None:
        with Sayback(home) as sayback:
            stored, backlog = {message.key for message in sayback.messages()}, sayback.backlog
        past = {each.message.key for each in self.past}
        if stored != past:
            raise SystemExit(
                f"The home must hold just the corpus's oldest {len(past):,} messages. "
                f"It lacks {len(past - stored):,} of them, and has {len(stored - past):,} others."
            )
        if backlog:
            raise SystemExit(
                f"The home has {backlog:,} events that it was not trained on. Run `sayback train`."
            )


def add_corpus_options(parser: argparse.ArgumentParser, *, optional: bool = False) -> None:
    parser.add_argument(
        "corpus", type=absolute, nargs="?" if optional else None, help="an export that `sayback import` reads"
    )
    parser.add_argument(
        "--trained", type=absolute, metavar="HOME", help="a home trained on just the oldest 90%%"
    )


def corpus_and_home(options: argparse.Namespace, scratch: Path) -> tuple[Corpus, Path]:
    """Without `--trained`, a home is trained once and kept in the work folder."""
    say(f"Reading {options.corpus}")
    corpus, trained = Corpus.read(options.corpus), options.trained
    if not trained:
        corpus.train(trained := options.work / f"home-{corpus.digest}")
    corpus.check(home := copy_home(trained, scratch / "home"))
    return corpus, home
