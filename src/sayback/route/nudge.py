"""When a message is clearly in the wrong channel."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import NormalDist

import numpy as np

from sayback.arrays import Bools, Floats, Ints, softmax

# The share of messages taken to be posted in the wrong channel.
_MISPLACED = 0.02
# The least case for a nudge: whatever the budget allows, and with too few cases to measure it.
LEAST_ODDS = 3.0
_UNMEASURED_ODDS = 30.0
# The budget is to hold for messages yet to come. Part of it is kept back for chance among the cases or, if
# that is less, for the way in which a community changes from one month to the next.
_CHANCE = NormalDist().inv_cdf(0.8)
_DRIFT = 0.2
_REMEMBERED = 256


def odds(chances: Floats, homes: Ints, is_catch_all: Bools) -> Floats:
    """For each row, how much likelier the best channel is than the one that it was posted in.

    Past a point, a lower chance for that one says nothing more about where the message does belong.
    """
    posted = chances[np.arange(len(homes)), homes]
    found: Floats = chances.max(axis=1) / (posted + _MISPLACED / chances.shape[1])
    return np.where(is_catch_all[chances.argmax(axis=1)], 0, found)


@dataclass(eq=False)
class Cases:
    """Held-out messages: each one's log chance for each of `channels`, and the place of its own."""

    channels: list[str] = field(default_factory=list)
    log_chances: Floats = field(default_factory=lambda: np.zeros((0, 0), np.float16))
    homes: Ints = field(default_factory=lambda: np.zeros(0, np.int32))
    _thresholds: dict[object, float] = field(default_factory=dict)

    def threshold(self, channels: Sequence[str], is_catch_all: Bools, budget: float) -> float:
        """The odds that at most `budget` of well-placed messages exceed.

        More channels give more chances to be wrong, so it is measured among the ones that this user has.
        """
        key = (*channels, is_catch_all.tobytes(), budget)
        if key not in self._thresholds:
            if len(self._thresholds) >= _REMEMBERED:
                self._thresholds.clear()
            self._thresholds[key] = _threshold(self._odds_among(channels, is_catch_all), budget)
        return self._thresholds[key]

    def _odds_among(self, channels: Sequence[str], is_catch_all: Bools) -> Floats:
        columns = {channel: at for at, channel in enumerate(self.channels)}
        known = [at for at, channel in enumerate(channels) if channel in columns]
        if len(known) < 2:
            return np.zeros(0)
        kept, is_catch_all = [columns[channels[at]] for at in known], is_catch_all[known]
        places = np.full(len(self.channels), -1)
        places[kept] = np.where(is_catch_all, -1, np.arange(len(kept)))
        rows = np.flatnonzero(places[self.homes] >= 0)
        chances = softmax(self.log_chances[np.ix_(rows, np.array(kept))].astype(np.float32))
        return odds(chances, places[self.homes[rows]], is_catch_all)


def _threshold(found: Floats, budget: float) -> float:
    if budget <= 0:
        return np.inf
    expected = budget * len(found)
    allowed = int(expected - max(_CHANCE * np.sqrt(expected * (1 - budget)), _DRIFT * expected))
    if allowed < 1:
        # Too few cases for a margin against chance, so the odds must also be high in themselves.
        highest = np.sort(np.append(found, 0))[-1 - int((1 - _DRIFT) * expected)]
        return max(_UNMEASURED_ODDS, float(highest))
    return max(LEAST_ODDS, float(np.sort(found)[-1 - allowed]))
