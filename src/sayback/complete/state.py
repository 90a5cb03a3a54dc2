"""What completion has learned. Training and serving fill it the same way."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from sayback.arrays import Ints
from sayback.community.access import AccessFilter
from sayback.community.community import Community
from sayback.community.decisions import Decisions
from sayback.community.pairs import Exchange
from sayback.complete.answer import CompletionRequest, LearnedWord
from sayback.complete.corpus import Corpus, Field
from sayback.complete.screen import said
from sayback.complete.view import View
from sayback.events import Removal
from sayback.index.growable import GrowableArray
from sayback.text.spellings import REMOVED, key_of, split

_MOST_WORDS = 2_000
_SMALL_GROUP = 8
_FEW = 200


class CompletionState:
    def __init__(self, community: Community, corpus: Corpus | None = None) -> None:
        self.community, self.corpus = community, corpus or Corpus()
        self._decisions, self._removed = Decisions(), set[tuple[str | None, str]]()
        self._changes = self._counted = 0
        self._flushed: object = None
        self._reset()

    @property
    def revision(self) -> object:
        """It changes whenever what was worked out from the counts may be out of date."""
        return self._changes, self.community.privacy.revision

    def observe(self, exchange: Exchange, *, again: bool = False) -> None:
        message = exchange.message
        self._follow_decisions()
        spellings = self.spellings_of(exchange)
        contact = self.contact(message.author, message.channel, message.to)
        readers = self.community.privacy.witness(message)._replace(author=None)
        if again:
            if self.corpus.holds(message, spellings, contact, readers):
                return
            self.remove(Removal((message.key,)))
        if spellings:
            self.corpus.add(message, spellings, contact, readers)
            self._changes += 1

    def spellings_of(self, exchange: Exchange) -> list[str]:
        message = exchange.message
        found = split(said(exchange))[:_MOST_WORDS] if message.learn else []
        if not self._removed:
            return found
        return [REMOVED if self.is_removed(key_of(each), message.author) else each for each in found]

    def remove(self, removal: Removal) -> None:
        rows = self.corpus.covered_by(removal)
        self._count(self._public_among(rows[rows < self._counted]), -1)
        self.corpus.messages.remove(rows)
        self._changes += 1

    def flush(self) -> None:
        self._follow_decisions()
        if self._access.team != self.community.privacy.team:
            self._reset()
        if self._flushed == self.revision:
            return
        corpus, self._flushed = self.corpus, self.revision
        corpus.flush()
        self._public.extend(np.zeros(len(corpus.vocabulary) - len(self._public)))
        flipped = self._access.update()
        for reader_set in flipped if self._counted else ():
            rows = corpus.messages.find(Field.READER_SET, reader_set)
            self._count(rows[rows < self._counted], 1 if self._access.public.values[reader_set] else -1)
        new = self._counted + np.flatnonzero(corpus.messages.alive.values[self._counted :])
        self._count(self._public_among(new), 1)
        self._counted = len(corpus.messages)

    def compact(self) -> None:
        self._follow_decisions()
        self.corpus.compact()
        self._reset()

    def is_removed(self, key: str, user: str | None) -> bool:
        return (None, key) in self._removed or (user, key) in self._removed

    def contact(self, user: str | None, channel: str | None, to: Iterable[str]) -> str:
        """Those addressed; or else the others in a private channel; or else the channel."""
        people, privacy = set(to) - {user}, self.community.privacy
        if (
            not people
            and not privacy.is_open(channel or "")
            and not (occasion := privacy.occasion(user, channel)).everyone
        ):
            people = set(occasion.people) - {user}
        return f"@{' @'.join(sorted(people))}" if 0 < len(people) <= _SMALL_GROUP else f"#{channel}"

    def view(self, request: CompletionRequest) -> View:
        user, channel = request.user, request.channel
        present = {*request.present, *(turn.author for turn in request.turns if turn.author)}
        occasion = self.community.privacy.occasion(user, channel, request.to, present)
        contacts = [self.contact(user, channel, request.to)]
        if not occasion.everyone:  # What they wrote here before anyone answered was for the same people.
            contacts.append(f"#{channel}")
        self.flush()
        visibility, public = self._access.visibility(occasion), self._public.values
        return View(
            self.corpus, self.community, visibility, public, user=user, channel=channel, contacts=contacts
        )

    def words_of(self, user: str) -> list[LearnedWord]:
        """Every word learned from a person's messages, the most used first."""
        corpus, vocabulary = self.corpus, self.corpus.vocabulary
        places = corpus.places_in(corpus.covered_by(Removal(people=frozenset([user]))))
        places = places[vocabulary.offerable.values[corpus.words.values[places]]]
        words, channels = corpus.words.values[places], corpus.field_at(Field.CHANNEL, places)
        spread = np.bincount(np.unique(np.stack([words, channels]), axis=1)[0])
        spelt = {
            int(vocabulary.word_of.values[spelling]): vocabulary.spellings[spelling]
            for spelling, _ in reversed(Counter(corpus.spellings.values[places].tolist()).most_common())
        }
        counted = Counter(words.tolist()).most_common()
        return [LearnedWord(spelt[word], uses, int(spread[word])) for word, uses in counted]

    def _reset(self) -> None:
        self._access = AccessFilter(self.community.privacy, self.corpus.reader_sets.values)
        # How often each word is used in the public messages among the first `_counted`.
        self._public, self._counted = GrowableArray(np.float64), 0
        self._changes += 1

    def _public_among(self, rows: Ints) -> Ints:
        public: Ints = rows[self._access.public.values[self.corpus.messages[Field.READER_SET][rows]]]
        return public

    def _count(self, rows: Ints, sign: int) -> None:
        if len(rows) > _FEW:
            self._public.values += sign * self.corpus.counts_in(rows)[: len(self._public)]
        elif len(rows):
            np.add.at(self._public.values, self.corpus.words.values[self.corpus.places_in(rows)], sign)

    def _follow_decisions(self) -> None:
        if (decisions := self.community.decisions) is self._decisions:
            return
        removed = {(user, key_of(word)) for user, word in decisions.removed_words}
        for user, key in removed - self._removed:
            if (word := self.corpus.vocabulary.ids.get(key)) is not None:
                self.corpus.remove_word(word, user)
                self._reset()
        self._decisions, self._removed = decisions, removed
        self._changes += 1
