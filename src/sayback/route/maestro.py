"""Slack Maestro (Ficnar 2017) as published: the channel whose fingerprint is nearest."""

from collections.abc import Sequence
from itertools import combinations

from sayback.route.answer import Overlap
from sayback.route.movers import Bag, FingerprintSet, move
from sayback.route.profile import ChannelProfile
from sayback.route.state import RoutingState

_SHARED_WORDS = 6
# A fingerprint from fewer messages is mostly chance, and lies far from all others.
_FEWEST_TO_COMPARE = 5


class Maestro:
    """The fingerprints of some channels, as they stand. A channel with no words yet is left out."""

    def __init__(self, state: RoutingState, channels: Sequence[str], size: int) -> None:
        self.profiles: list[ChannelProfile] = [state.profile(channel) for channel in channels]
        prints = [profile.fingerprint(state.lexicon, size) for profile in self.profiles]
        kept = [(channel, each) for channel, each in zip(channels, prints, strict=True) if len(each[1])]
        self.channels = [channel for channel, _ in kept]
        rows, shares = [each[1] for _, each in kept], [each[2] for _, each in kept]
        self._index = FingerprintSet(state.lexicon.vectors, rows, shares) if kept else None

    def nearest(self, text: Bag, count: int = 1) -> list[tuple[str, float]]:
        found = self._index.nearest(text, count) if self._index else []
        return [(self.channels[at], distance) for at, distance in found]

    def lead(self, text: Bag, posted_in: str, nearest: float) -> float:
        """By what share the `nearest` distance beats that to where the text was posted."""
        if self._index is None or posted_in not in self.channels:
            return 0.0
        distance = self._index.distance(text, self.channels.index(posted_in))
        return (distance - nearest) / distance if distance else 0.0


def overlaps(state: RoutingState, channels: Sequence[str], size: int, count: int) -> list[Overlap]:
    """The closest `count` among the pairs of channels that share most words."""
    lexicon, names = state.lexicon, state.directory.listings
    profiles = {c: p for c in channels if len((p := state.profile(c)).window) >= _FEWEST_TO_COMPARE}
    bags = {channel: bag for channel, profile in profiles.items() if (bag := profile.bag(lexicon, size))}
    shares = {c: dict(zip(*profiles[c].fingerprint(lexicon, size)[::2], strict=True)) for c in bags}

    def shared(one: str, other: str) -> dict[int, float]:
        return {n: min(shares[one][n], shares[other][n]) for n in shares[one].keys() & shares[other].keys()}

    # With hundreds of channels, solving every pair would take minutes.
    likely = sorted(combinations(bags, 2), key=lambda pair: -sum(shared(*pair).values()))[: 4 * count]
    found = []
    for one, other in likely:
        both = sorted(shared(one, other).items(), key=lambda item: (-item[1], item[0]))[:_SHARED_WORDS]
        distance = round(move(bags[one], bags[other]).distance, 4)
        words = tuple(lexicon.words[number] for number, _ in both)
        found.append(Overlap((one, other), (names[one].name, names[other].name), distance, words))
    return sorted(found, key=lambda overlap: overlap.distance)[:count]
