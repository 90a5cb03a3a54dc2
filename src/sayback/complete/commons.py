"""How often the community uses each word, as far as that may be known to anyone."""

import numpy as np

from sayback.arrays import Bools, Floats, Ints
from sayback.complete.corpus import Corpus
from sayback.privacy import Sieve

# Whether a word has just become widespread is decided from this many of its newest uses.
_MOST_USES = 500


class Commons:
    """Kept up to date word by word, and counted afresh whenever something is taken away."""

    def __init__(self, corpus: Corpus, sieve: Sieve) -> None:
        self._corpus, self._sieve = corpus, sieve
        size = len(corpus.vocabulary)
        places = corpus.places_in(np.flatnonzero(corpus.alive.values))
        words, circles = corpus.words.values[places], corpus.circles_at(places)
        is_public = sieve.public[circles]
        self.public: Floats = np.bincount(words[is_public], minlength=size).astype(np.float32)
        self.private: Floats = np.bincount(words[~is_public], minlength=size).astype(np.float32)
        self.widespread: Bools = np.zeros(size, bool)
        self._mark_widespread(words[~is_public], circles[~is_public])

    def add(self, row: int) -> None:
        corpus = self._corpus
        self.grow()
        words = corpus.words.values[corpus.start.values[row] : corpus.end.values[row]]
        if self._sieve.public[corpus.circle.values[row]]:
            np.add.at(self.public, words, 1)
            return
        np.add.at(self.private, words, 1)
        if doubtful := set(words[~self.widespread[words] & (self.private[words] >= 3)].tolist()):
            places = np.concatenate([corpus.after([word], _MOST_USES) for word in doubtful]) - 1
            places = corpus.remaining(places)
            self._mark_widespread(corpus.words.values[places], corpus.circles_at(places))

    def grow(self) -> None:
        if more := len(self._corpus.vocabulary) - len(self.public):
            zeros = np.zeros(more, np.float32)
            self.public, self.private = np.append(self.public, zeros), np.append(self.private, zeros)
            self.widespread = np.append(self.widespread, zeros > 0)

    def _mark_widespread(self, words: Ints, circles: Ints) -> None:
        self.widespread |= self._sieve.widespread(words, circles, len(self.widespread))
