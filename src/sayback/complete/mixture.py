"""Mixes every source of counts into one distribution over the next word."""

from dataclasses import dataclass

import numpy as np

from sayback.arrays import Floats, softmax
from sayback.complete.screen import SCREEN_ORDERS, SCREEN_SCOPES, Screen
from sayback.complete.view import DISCOUNT, ORDERS, SCOPES, NgramCounts, View
from sayback.complete.vocabulary import EDGE_ID, Vocabulary

# Where each source stands among the weights. Two dense ones come first.
_DICTIONARY, _COMMUNITY, _NAMES, _SINGLE = 0, 1, 2, 3
_LONGER = _SINGLE + len(SCOPES) - 1
_SCREEN = _LONGER + (ORDERS - 1) * len(SCOPES)
_SCREEN_LONGER = _SCREEN + len(SCREEN_SCOPES)
SOURCES = _SCREEN + SCREEN_ORDERS * len(SCREEN_SCOPES)
FEATURES = 3 * SOURCES + 2

# What each source is worth before any fitting, once it has evidence. Longer contexts are worth more.
_SCOPE_WORTH = np.array([2.5, 0.2, 0.7, 0.3, 0.5, 1.5])
_WORTH = np.concatenate(
    [
        [0.3, 0.7, 0.05],
        0.3 * _SCOPE_WORTH[:-1],
        *(worth * _SCOPE_WORTH for worth in (1.0, 2.0, 3.0)),
        [0.25, 0.1, 1.0, 0.6, 3.0, 3.0],
    ]
)


@dataclass(frozen=True, slots=True)
class Gate:
    """A small network that corrects the built-in weights, given how much evidence each source has."""

    hidden: Floats
    output: Floats

    def __call__(self, features: Floats) -> Floats:
        correction: Floats = np.tanh(features @ self.hidden) @ self.output
        return correction


class Mixture:
    """All that is known about the word after a draft, which starts with an edge."""

    def __init__(self, draft: list[int], view: View, screen: Screen, vocabulary: Vocabulary) -> None:
        self._view, self._built_in = view, vocabulary.built_in
        self._size = len(vocabulary) + len(screen.extra)
        self._sparse: list[tuple[int, NgramCounts]] = [(_NAMES, screen.names), (_SINGLE, view.single)]
        self._sparse += zip(range(_LONGER, _SCREEN, len(SCOPES)), view.following(draft), strict=False)
        self._sparse += [(_SCREEN, screen.single), (_SCREEN + 1, screen.drafted(draft))]
        self._sparse += zip(
            range(_SCREEN_LONGER, SOURCES, len(SCREEN_SCOPES)), screen.following(draft), strict=False
        )
        totals, kinds = np.zeros((2, SOURCES))
        for first, counts in self._sparse:
            span = slice(first, first + len(counts.totals))
            totals[span], kinds[span] = counts.totals, counts.kinds
        totals[_DICTIONARY], totals[_COMMUNITY] = 1, view.community_total
        self._masses = totals - DISCOUNT * kinds
        # As in Witten-Bell smoothing, a source is trusted as far as its words repeat.
        trust = self._masses / (totals + kinds + 1)
        worth = _WORTH * trust
        # What this person writes to this contact comes first, and the other scopes get what it leaves.
        worth[_LONGER:_SCREEN].reshape(ORDERS - 1, -1)[:, 1:] *= (
            1 - trust[_LONGER : _SCREEN : len(SCOPES), None]
        )
        with np.errstate(divide="ignore"):
            self.log_weights: Floats = np.log(worth)
        self._masses[self._masses == 0] = 1
        self.features = np.concatenate(
            [np.log1p(totals) / 4, np.log1p(kinds) / 4, trust, [draft[-1] == EDGE_ID, 1]]
        )

    def weights(self, gate: Gate | None) -> Floats:
        return softmax(self.log_weights + gate(self.features) if gate else self.log_weights)

    def chances(self, weights: Floats) -> Floats:
        """Of every word, mark and stand-in, and of the message ending here."""
        scales = weights / self._masses
        chances = np.zeros(self._size, np.float32)
        np.multiply(
            self._view.community, np.float32(scales[_COMMUNITY]), out=chances[: len(self._view.community)]
        )
        chances[: len(self._built_in)] += self._built_in * np.float32(scales[_DICTIONARY])
        for first, counts in self._sparse:
            chances[counts.words] += scales[first : first + len(counts.totals)] @ counts.weights
        return chances

    def chances_of(self, word: int) -> Floats:
        """By each source alone."""
        found = np.zeros(SOURCES)
        for source, dense in (_DICTIONARY, self._built_in), (_COMMUNITY, self._view.community):
            found[source] = dense[word] if word < len(dense) else 0
        for first, counts in self._sparse:
            for at in (counts.words == word).nonzero()[0]:
                found[first : first + len(counts.totals)] = counts.weights[:, at]
        return found / self._masses

    def without_context(self) -> Floats:
        """The chances that the sources of single words would give by themselves."""
        log_weights = self.log_weights.copy()
        log_weights[_LONGER:_SCREEN] = log_weights[_SCREEN_LONGER:] = -np.inf
        return self.chances(softmax(log_weights))
