"""Answers a request: which channels a text fits, and whether to say that it is in the wrong one."""

from collections.abc import Collection, Sequence

import numpy as np

from sayback.arrays import Bools, Floats
from sayback.route import signals
from sayback.route.answer import ChannelSummary, Destination, Method, Overlap, Routes
from sayback.route.calibration import cross_validate
from sayback.route.directory import WOUND_UP
from sayback.route.maestro import Maestro, overlaps
from sayback.route.memory import Memory
from sayback.route.movers import Move, move
from sayback.route.nudge import LEAST_ODDS, Cases, odds
from sayback.route.signals import Question
from sayback.route.tuning import Tuning
from sayback.route.words import Reading

FALSE_NUDGES = 0.02
_LISTED = 5
_REASONS = 4
# A word points to a channel if it has this much less far to go there than to the others.
_SHORTER = 0.02
# Nobody is nudged out of a channel that has yet to show what it is for. Only encoded messages count, as
# the chances are far too sure when a long backlog leaves each channel with a few.
_FEWEST_TO_LEAVE = 20
# A message this like one that was said to belong in its channel belongs there too.
_ALIKE = 0.6
# The best of the channels asked about may only be the least bad, beside one that was left out.
_PLAUSIBLE = 0.05
# Before training, the nudge's threshold is measured again when the channels have grown by this factor.
_GROWTH = 1.3


class Router:
    """Not thread-safe: learning and answering share the memory."""

    def __init__(self, memory: Memory, tuning: Tuning) -> None:
        self.memory, self.tuning = memory, tuning
        self._maestro: Maestro | None = None
        self._measured, self._measured_size = Cases(), 0

    def route(
        self,
        text: str,
        *,
        user: str | None = None,
        channel: str | None = None,
        in_thread: bool = False,
        among: Collection[str] | None = None,
        method: Method = "blend",
        false_nudges: float = FALSE_NUDGES,
    ) -> Routes:
        self.memory.settle()
        in_use, is_wound_up = self.memory.in_use()
        readable = [c for c in in_use if self.memory.directory.privacy.may_read(user, c)]
        wanted = None if among is None else {*among, channel}
        channels = readable if wanted is None else [c for c in readable if c in wanted]
        if not channels or not text.strip():
            return Routes()
        # Where it was posted always competes, but is listed only if it was asked about.
        unlisted = channel if among is not None and channel not in among else None
        leaving = channel if channel in channels and not in_thread and self._may_leave(channel) else None
        if method == "wmd":
            ranked, is_clear = self._by_distance(text, channels, leaving)
        else:
            ranked, is_clear = self._by_blend(text, channels, readable, leaving, false_nudges)
        move_to = ranked[0].channel if leaving and is_clear and self._may_move(leaving, ranked[0]) else None
        listed = [each for each in ranked if each.channel != unlisted]
        return Routes(listed, move_to, _reason(listed), WOUND_UP if is_wound_up else None)

    def warm_up(self) -> None:
        for channel in self._shown_to(None):
            self.memory.profile(channel).fingerprint(self.memory.lexicon, self.tuning.size)

    def likelihoods(
        self, question: Question, channels: Sequence[str], readable: Sequence[str]
    ) -> tuple[Floats, dict[str, Move | None]]:
        """The chances of `channels` beside the best of `readable`, and the moves that were solved.

        All of the `readable` are scored, as they were when the nudge's threshold was measured.
        """
        final, best = signals.log_chances(question, readable, self.memory, self.tuning)
        places = {channel: at for at, channel in enumerate(readable)}
        moves = {readable[at]: each for at, each in zip(best.places.tolist(), best.moves, strict=True)}
        return np.exp(np.maximum(final[[places[channel] for channel in channels]] - final.max(), -700)), moves

    def catch_alls(self, channels: Sequence[str]) -> Bools:
        return np.array([self.memory.directory.listings[channel].is_catch_all for channel in channels])

    def summaries(self, user: str | None) -> list[ChannelSummary]:
        """Largest first. With no `user`, for the operator: private channels too."""
        lexicon, found = self.memory.lexicon, []
        for channel in self._shown_to(user):
            listing, profile = self.memory.directory.listings[channel], self.memory.profile(channel)
            numbers, counts = profile.top_words(self.tuning.size)
            shares = (counts / counts.sum()).round(4).tolist()
            words = [(lexicon.words[number], share) for number, share in zip(numbers, shares, strict=True)]
            found.append(
                ChannelSummary(channel, listing.name, len(profile.window), words, listing.is_catch_all)
            )
        return sorted(found, key=lambda summary: -summary.messages)

    def overlaps(self, user: str | None, count: int) -> list[Overlap]:
        return overlaps(self.memory, self._shown_to(user), self.tuning.size, count)

    def _shown_to(self, user: str | None) -> list[str]:
        self.memory.settle()
        privacy = self.memory.directory.privacy
        return [c for c in self.memory.in_use()[0] if user is None or privacy.may_read(user, c)]

    def _by_blend(
        self, text: str, channels: list[str], readable: list[str], leaving: str | None, budget: float
    ) -> tuple[list[Destination], bool]:
        question = signals.read(text, self.memory)
        relative, moves = self.likelihoods(question, channels, readable)
        chances = relative / relative.sum()
        if (first := channels[chances.argmax()]) not in moves and question.bag:
            fingerprint = self.memory.profile(first).bag(self.memory.lexicon, self.tuning.size)
            moves[first] = move(question.bag, fingerprint) if fingerprint else None
        pointers = dict(zip(moves, _pointers(question.words, list(moves.values())), strict=True))
        ranked = [
            self._destination(channels[at], float(chances[at]), pointers.get(channels[at], ()))
            for at in np.argsort(-chances, kind="stable")[:_LISTED].tolist()
        ]
        if leaving is None or not question.reading.has_subject or self._is_confirmed(question, leaving):
            return ranked, False
        if relative.max() < _PLAUSIBLE:
            return ranked, False
        is_catch_all = self.catch_alls(channels)
        found = odds(chances[None], np.array([channels.index(leaving)]), is_catch_all)[0]
        if found <= LEAST_ODDS:
            return ranked, False
        return ranked, bool(found > self._cases().threshold(channels, is_catch_all, budget))

    def _cases(self) -> Cases:
        """Those that training held out or, until it has enough, those measured on the live messages."""
        if len(self.tuning.cases.homes):
            return self.tuning.cases
        channels = self.memory.in_use()[0]
        size = sum(len(self.memory.profile(channel).window.vectors) for channel in channels)
        if size > _GROWTH * self._measured_size or not len(self._measured.homes):
            self._measured, self._measured_size = cross_validate(self.memory, self.tuning), size
        return self._measured

    def _by_distance(
        self, text: str, channels: list[str], leaving: str | None
    ) -> tuple[list[Destination], bool]:
        memory, size = self.memory, self.tuning.size
        reading = Reading.of(text, memory.empty_words)
        if (found := memory.lexicon.bag(reading.words)) is None:
            return [], False
        words, bag = found
        if self._maestro is None or self._maestro.profiles != [memory.profile(c) for c in channels]:
            self._maestro = Maestro(memory, channels, size)
        nearest = self._maestro.nearest(bag, _LISTED)
        prints = [memory.profile(channel).bag(memory.lexicon, size) for channel, _ in nearest]
        pointers = _pointers(words, [move(bag, each) if each else None for each in prints])
        ranked = [self._destination(c, 1 / (1 + d), w) for (c, d), w in zip(nearest, pointers, strict=True)]
        if leaving is None or not nearest or not reading.has_subject:
            return ranked, False
        return ranked, self._maestro.lead(bag, leaving, nearest[0][1]) > self.tuning.generic

    def _destination(self, channel: str, score: float, words: tuple[str, ...]) -> Destination:
        return Destination(channel, self.memory.directory.listings[channel].name, round(score, 4), words)

    def _may_leave(self, channel: str) -> bool:
        is_catch_all = self.memory.directory.listings[channel].is_catch_all
        return not is_catch_all and len(self.memory.profile(channel).window.vectors) >= _FEWEST_TO_LEAVE

    def _may_move(self, channel: str, best: Destination) -> bool:
        """Never into a catch-all, which fits nothing in particular, nor from private into the open."""
        directory = self.memory.directory
        if best.channel == channel or directory.listings[best.channel].is_catch_all:
            return False
        return directory.privacy.is_open(channel) or not directory.privacy.is_open(best.channel)

    def _is_confirmed(self, question: Question, channel: str) -> bool:
        window = self.memory.profile(channel).window
        confirmed = window.vectors[window.confirmed[window.vector_counts > 0]]
        return bool((confirmed @ question.point > _ALIKE).any())


def _pointers(words: list[str], moves: Sequence[Move | None]) -> list[tuple[str, ...]]:
    """For each fingerprint, the words that it costs less to move there than to the others."""
    solved = [each.prices - each.prices.mean() + each.distance for each in moves if each]
    if not solved:
        return [()] * len(moves)
    usual, costs = np.mean(solved, axis=0) if len(solved) > 1 else np.mean(solved), iter(solved)
    savings = [usual - next(costs) if each else np.zeros(0) for each in moves]
    return [
        tuple(words[at] for at in np.argsort(-saved, kind="stable")[:_REASONS] if saved[at] > _SHORTER)
        for saved in savings
    ]


def _reason(ranked: list[Destination]) -> str | None:
    if not ranked:
        return None
    name = f"#{ranked[0].name.lstrip('#')}"
    *others, last = [f"“{word}”" for word in ranked[0].words] or [""]
    if not last:
        return f"It reads most like the messages in {name}."
    listed = f"{', '.join(others)} and {last} are" if others else f"{last} is"
    return f"{listed} close to what {name} talks about."
