"""What completion has learned. Training and serving fill it the same way."""

from collections import Counter
from collections.abc import Collection, Iterable

import numpy as np

from sayback.arrays import Ints
from sayback.complete.answer import LearnedWord, Scene
from sayback.complete.commons import Commons
from sayback.complete.corpus import Corpus
from sayback.complete.screen import said
from sayback.complete.view import View
from sayback.complete.words import REMOVED, key_of, split
from sayback.events import Erasure, Review
from sayback.privacy import Privacy, Sieve
from sayback.social.names import Names
from sayback.social.pairs import Exchange

_MOST_WORDS = 2_000
_SMALL_GROUP = 8


class Memory:
    """Its owner keeps `privacy` and `names` up to date, before passing each event on."""

    def __init__(self, privacy: Privacy, names: Names, corpus: Corpus | None = None) -> None:
        self.privacy, self.names, self.corpus = privacy, names, corpus or Corpus()
        # Rises with every change, so that what was worked out before it can be dropped.
        self.revision = 0
        self._sieve = Sieve(privacy, self.corpus.circles)
        self._commons: Commons | None = None
        self._removed: set[tuple[str | None, str]] = set()
        self.blocked: set[str] = set()

    def learn(self, exchange: Exchange, *, again: bool = False) -> None:
        """Learn from one message, or `again` from its edited self."""
        message = exchange.message
        self.see(message.channel)
        spellings = self.spellings_of(exchange)
        contact = self.contact(message.author, message.channel, message.to)
        circle = self.privacy.witness(message)._replace(author=None)
        if again:
            if self.corpus.holds(message, spellings, contact, circle):
                return
            self.forget(Erasure(channel=message.channel, message=message.id))
        if spellings:
            row = self.corpus.add(message, spellings, contact, circle)
            self._sieve.take_up(self.corpus.circles)
            if self._commons:
                self._commons.add(row)

    def spellings_of(self, exchange: Exchange) -> list[str]:
        message = exchange.message
        found = split(said(exchange))[:_MOST_WORDS] if message.learn else []
        if not self._removed:
            return found
        return [REMOVED if self.is_removed(key_of(each), message.author) else each for each in found]

    def see(self, channel: str | None) -> None:
        """Note that the readers of a channel, or else who is a guest, may have changed."""
        self.revision += 1
        if channel and self._sieve.revise(channel):
            self._commons = None

    def forget(self, erasure: Erasure) -> None:
        self.see(erasure.channel)
        self._drop(self.corpus.covered_by(erasure))

    def withdraw(self, messages: Collection[tuple[str, str]]) -> None:
        """Forget many messages in one pass."""
        for channel in {channel for channel, _ in messages}:
            self.see(channel)
        self._drop(self.corpus.rows_of(messages))

    def review(self, reviews: Iterable[Review]) -> None:
        removed = {(each.user, key_of(each.reply)) for each in reviews if each.action == "remove_word"}
        for user, key in removed - self._removed:
            if (word := self.corpus.vocabulary.ids.get(key)) is not None:
                self.corpus.remove_word(word, user)
                self._commons = None
        self._removed = removed
        self.revision += 1

    def is_removed(self, key: str, user: str | None) -> bool:
        return (None, key) in self._removed or (user, key) in self._removed

    def contact(self, user: str | None, channel: str | None, to: Iterable[str]) -> str:
        """Those addressed; or else the others in a private channel; or else the channel."""
        people = set(to) - {user}
        if not people and not (occasion := self.privacy.occasion(user, channel)).everyone:
            people = set(occasion.people) - {user}
        return f"@{' @'.join(sorted(people))}" if 0 < len(people) <= _SMALL_GROUP else f"#{channel}"

    def view(self, scene: Scene) -> View:
        user, channel = scene.user, scene.channel
        present = {*scene.present, *(turn.author for turn in scene.turns if turn.author)}
        occasion = self.privacy.occasion(user, channel, scene.to, present)
        contacts = [self.contact(user, channel, scene.to)]
        if not occasion.everyone:  # What they wrote here before anyone answered was for the same people.
            contacts.append(f"#{channel}")
        commons = self.settle()
        return View(
            self.corpus,
            commons,
            self._sieve.sight(occasion),
            self.names,
            user=user,
            writers=self.privacy.writers(user),
            in_team=user in self.privacy.team,
            channel=channel,
            contacts=contacts,
        )

    def settle(self) -> Commons:
        """Do now whatever the next answer would otherwise wait for."""
        if self._sieve.team != self.privacy.team:
            self._sieve, self._commons = Sieve(self.privacy, self.corpus.circles), None
            self.revision += 1
        self.corpus.settle()
        self.corpus.vocabulary.sort()
        self._commons = self._commons or Commons(self.corpus, self._sieve)
        self._commons.grow()
        return self._commons

    def words_of(self, user: str) -> list[LearnedWord]:
        """Every word learned from a person's messages, the most used first."""
        corpus, vocabulary = self.corpus, self.corpus.vocabulary
        places = corpus.places_in(corpus.covered_by(Erasure(user=user)))
        places = places[vocabulary.offerable.values[corpus.words.values[places]]]
        words = corpus.words.values[places]
        channels = corpus.channel.values[corpus.rows.values[places]]
        spread = np.bincount(np.unique(np.stack([words, channels]), axis=1)[0])
        spelt = {
            int(vocabulary.word_of.values[spelling]): vocabulary.spellings[spelling]
            for spelling, _ in reversed(Counter(corpus.spellings.values[places].tolist()).most_common())
        }
        counted = Counter(words.tolist()).most_common()
        return [LearnedWord(spelt[word], uses, int(spread[word])) for word, uses in counted]

    def _drop(self, rows: Ints) -> None:
        if len(rows):
            self.corpus.alive.values[rows] = False
            self._commons = None
