"""How often the community uses each word, as far as that may be known to anyone or to the team."""

import numpy as np

from sayback.arrays import Bools, Floats, Ints
from sayback.complete.corpus import Corpus
from sayback.privacy import Sieve

# Whether a word has just become one of the team's stock is decided from this many of its newest uses.
_MOST_USES = 500


class Commons:
    """Kept up to date word by word, and counted afresh whenever something is taken away."""

    def __init__(self, corpus: Corpus, sieve: Sieve) -> None:
        self._corpus, self._sieve = corpus, sieve
        size = len(corpus.vocabulary)
        alive, is_public = corpus.alive.values, sieve.public[corpus.circle.values]
        public = corpus.words.values[corpus.places_in(np.flatnonzero(alive & is_public))]
        self.public: Floats = np.bincount(public, minlength=size).astype(np.float32)
        by_team = corpus.places_in(np.flatnonzero(alive & ~is_public & self._is_teams(corpus.author.values)))
        # What the team wrote in private, and which of those words went to three unrelated audiences.
        self.team: Floats = np.bincount(corpus.words.values[by_team], minlength=size).astype(np.float32)
        self.is_stock: Bools = np.zeros(size, bool)
        self._mark_stock(by_team)

    def add(self, row: int) -> None:
        corpus = self._corpus
        self.grow()
        words = corpus.words.values[corpus.start.values[row] : corpus.end.values[row]]
        if self._sieve.public[corpus.circle.values[row]]:
            np.add.at(self.public, words, 1)
        elif self._is_teams(corpus.author.values[row : row + 1]).any():
            np.add.at(self.team, words, 1)
            if doubtful := set(words[~self.is_stock[words] & (self.team[words] >= 3)].tolist()):
                places = np.concatenate([corpus.after([word], _MOST_USES) for word in doubtful]) - 1
                places = corpus.remaining(places)
                self._mark_stock(places[self._is_teams(corpus.author.values[corpus.rows.values[places]])])

    def grow(self) -> None:
        if more := len(self._corpus.vocabulary) - len(self.public):
            zeros = np.zeros(more, np.float32)
            self.public, self.team = np.append(self.public, zeros), np.append(self.team, zeros)
            self.is_stock = np.append(self.is_stock, zeros > 0)

    def _is_teams(self, authors: Ints) -> Bools:
        return np.isin(authors, [self._corpus.label(each) for each in self._sieve.team])

    def _mark_stock(self, places: Ints) -> None:
        words, circles = self._corpus.words.values[places], self._corpus.circles_at(places)
        self.is_stock |= self._sieve.team_stock(words, circles, len(self.is_stock))
