"""Who may be offered what. Nothing else decides.

Text from the history may be offered only if

- the user, and everyone they are writing to, are readers of a message that holds it; or
- the user wrote it in two conversations that share no other participant; or
- it was written in three conversations, no two of which share a participant.

Built-in text and an operator's saved replies need no such evidence. Secrets never get this far.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from itertools import combinations, islice
from typing import Any, NamedTuple, Self

import numpy as np

from sayback.arrays import Bools, Ints
from sayback.events import Channel, Erasure, Person
from sayback.message import Message

# Stands in `to` for readers who cannot be named. Like a guest who has joined nothing, they have read nothing.
OUTSIDER = "{outsider}"
# The search for unrelated conversations is cubic, so it looks only at the smallest few.
# That can withhold a text, and can never release one.
_MOST_CONVERSATIONS = 24
_EVERYONE = np.uint64(2**64 - 1)


class Witness(NamedTuple):
    """What the rule needs to know of a message that holds some text."""

    channel: str
    author: str | None
    audience: tuple[str, ...] | None
    public: bool | None

    @classmethod
    def of(cls, message: Message) -> "Witness":
        return cls(message.channel, message.author, message.audience, message.public)


@dataclass(frozen=True, slots=True)
class Occasion:
    """Who would see a suggestion: these `people` and, if `everyone`, each full member too."""

    user: str | None
    people: frozenset[str]
    everyone: bool
    channel: str | None


@dataclass(slots=True)
class _Room:
    declared_public: bool | None = None
    listed: frozenset[str] | None = None
    has_public_message: bool = False
    # Those who wrote in it, or were written to in private.
    seen: set[str] = field(default_factory=set)
    # These may be listening but cannot be counted on as readers: people named only in an audience or in
    # a public mention, and people known only from messages that are gone.
    copied: set[str] = field(default_factory=set)
    former: set[str] = field(default_factory=set)

    @property
    def members(self) -> Collection[str]:
        return self.seen if self.listed is None else self.listed

    @property
    def participants(self) -> frozenset[str]:
        return frozenset(self.seen).union(self.copied, self.former, self.listed or ())

    @property
    def is_open(self) -> bool:
        return self.has_public_message if self.declared_public is None else self.declared_public


class Privacy:
    """Follows who can read each channel, and applies the rule."""

    def __init__(self) -> None:
        self._rooms: dict[str, _Room] = {}
        self._guests: set[str] = set()

    def see(self, record: Message | Channel | Person) -> None:
        if isinstance(record, Person):
            (self._guests.add if record.guest else self._guests.discard)(record.person)
            return
        room = self._rooms.setdefault(record.channel, _Room())
        if isinstance(record, Channel):
            room.declared_public = room.declared_public if record.public is None else record.public
            room.listed = room.listed if record.members is None else frozenset(record.members)
            return
        room.has_public_message |= bool(record.public)
        room.seen.update([record.author] if record.author else [])
        (room.copied if record.public or room.is_open else room.seen).update(record.to)
        room.copied.update(record.audience or ())

    def see_erased(self, channel: str, people: Iterable[str]) -> None:
        self._rooms.setdefault(channel, _Room()).former.update(people)

    def forget(self, erasure: Erasure) -> None:
        """An erased person stays a participant: without them a room could look more private than it is."""
        if erasure.channel and not erasure.message:
            self._rooms.pop(erasure.channel, None)

    def occasion(
        self, user: str | None, channel: str | None, to: Iterable[str] = (), present: Iterable[str] = ()
    ) -> Occasion:
        """Those `present` on screen will see the reply, but don't show that nobody else will."""
        people = set(to)
        room = self._rooms.get(channel) if channel else None
        if room is None:
            everyone = not people - {user}
            people |= self._guests if everyone else set()
        elif room.is_open:
            everyone = True
            people |= {g for g in self._guests if g in room.members or g in room.former}
        else:
            people.update(room.members, () if room.listed is not None else room.copied | room.former)
            everyone = not people - {user}  # We cannot tell who is listening.
        people.update(present, [user] if user else [])
        # Someone who does not say who they are could be anyone.
        return Occasion(user, frozenset(people), everyone or user is None, channel)

    def may_offer(self, witnesses: Collection[Witness], occasion: Occasion) -> bool:
        if any(self._is_read_on(witness, occasion) for witness in witnesses):
            return True
        user = occasion.user
        own = self._conversations(w for w in witnesses if user is not None and w.author == user)
        others = [people - {user} for people in own if people - {user}]
        if any(one.isdisjoint(other) for one, other in combinations(others, 2)):
            return True
        return any(
            a.isdisjoint(b) and a.isdisjoint(c) and b.isdisjoint(c)
            for a, b, c in combinations(self._conversations(witnesses), 3)
        )

    def is_public(self, witness: Witness) -> bool:
        room = self._rooms.get(witness.channel)
        if room is None or witness.audience is not None or False in (witness.public, room.declared_public):
            return False
        return bool(witness.public or room.declared_public)

    def is_open(self, channel: str) -> bool:
        return channel in self._rooms and self._rooms[channel].is_open

    def may_read(self, user: str | None, channel: str) -> bool:
        """Whether a channel may be named to someone. With no `user`, only a public one may."""
        room = self._rooms.get(channel)
        if room is None:
            return False
        return user in room.members or (room.is_open and not (user and self.is_guest(user)))

    def size_of(self, channel: str) -> int:
        return len(self._rooms[channel].members) if channel in self._rooms else 0

    def joined(self, user: str | None, channel: str | None) -> str | None:
        """The channel, if the user is one of its members. Only then may its names for people be used."""
        room = self._rooms.get(channel or "")
        return channel if room and user in room.members else None

    def is_guest(self, person: str) -> bool:
        return person in self._guests or person == OUTSIDER

    def known_to(self, user: str) -> set[str]:
        """Everyone whom `user` can come across, in the channels that they can read."""
        return {
            person
            for room in self._rooms.values()
            if user in room.members or (room.is_open and user not in self._guests)
            for person in (*room.seen, *room.members)
        }

    def _is_read_on(self, witness: Witness, occasion: Occasion) -> bool:
        room = self._rooms.get(witness.channel)
        if room is None:
            return False
        if self.is_public(witness):
            return all(guest in room.members for guest in self._guests_among(occasion.people))
        readers = room.members if witness.audience is None else witness.audience
        outsiders = occasion.people.difference(readers)
        if witness.channel == occasion.channel and witness.audience is None and room.listed is None:
            outsiders -= room.former  # Or one deletion would silence a room's own words in that room.
        return not occasion.everyone and not outsiders

    def _guests_among(self, people: frozenset[str]) -> frozenset[str]:
        return (people & self._guests) | (people & {OUTSIDER})

    def _conversations(self, witnesses: Iterable[Witness]) -> list[frozenset[str]]:
        """Everyone who ever took part in each one. Public channels share everybody, so are left out."""
        rooms = (self._rooms.get(channel) for channel in sorted({w.channel for w in witnesses}))
        groups = [room.participants for room in rooms if room and not room.is_open]
        return sorted(dict.fromkeys(filter(None, groups)), key=len)[:_MOST_CONVERSATIONS]

    def to_json(self) -> dict[str, Any]:
        rooms = {
            channel: [
                room.declared_public,
                None if room.listed is None else sorted(room.listed),
                room.has_public_message,
                sorted(room.seen),
                sorted(room.copied),
                sorted(room.former),
            ]
            for channel, room in self._rooms.items()
        }
        return {"rooms": rooms, "guests": sorted(self._guests)}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        privacy = cls()
        privacy._guests = set(saved["guests"])
        for channel, (declared, listed, has_public, *people) in saved["rooms"].items():
            members = None if listed is None else frozenset(listed)
            privacy._rooms[channel] = _Room(declared, members, has_public, *map(set, people))
        return privacy


class Sieve:
    """The same rule for thousands of texts at once, each found in some numbered circles of readers.

    A conversation's participants become 64 bits. Two people may share a bit, and the search for unrelated
    conversations is greedy. Either can withhold a text, and neither can release one.
    """

    def __init__(self, privacy: Privacy, circles: dict[Witness, int]) -> None:
        self._privacy = privacy
        self._circles: list[Witness] = []
        self._in_channel: dict[str, list[int]] = {}
        self._states: dict[str, object] = {}
        self._bits: dict[str, int] = {}
        self.public: Bools = np.zeros(0, bool)
        # For each circle: its participants' bits, and the bits that more than one of them have.
        self._marks: Ints = np.zeros((2, 0), np.uint64)
        self.take_up(circles)

    def take_up(self, circles: dict[Witness, int]) -> None:
        """Add the circles beyond those already known."""
        if (known := len(self._circles)) == len(circles):
            return
        self._circles += reversed([*islice(reversed(circles), len(circles) - known)])
        if (more := len(circles) - len(self.public)) > 0:
            more += known // 4
            self.public = np.pad(self.public, (0, more))
            self._marks = np.pad(self._marks, ((0, 0), (0, more)))
        for at in range(known, len(circles)):
            self._in_channel.setdefault(self._circles[at].channel, []).append(at)
        for channel in dict.fromkeys(circle.channel for circle in self._circles[known:]):
            self._states.pop(channel, None)
            self.revise(channel)

    def revise(self, channel: str) -> bool:
        """Call this after anything is seen of a channel. Returns whether a verdict on it may have changed."""
        room, circles = self._privacy._rooms.get(channel, _Room()), self._in_channel.get(channel)
        sizes = len(room.seen), len(room.copied), len(room.former)
        state = (room.declared_public, room.is_open or (room.listed, sizes))
        if not circles or self._states.get(channel) == state:
            return False
        self._states[channel] = state
        bits = shared = 0
        for person in () if room.is_open else sorted(room.participants):
            bit = self._bits.setdefault(person, 1 << len(self._bits) % 64)
            bits, shared = bits | bit, shared | bits & bit
        self._marks[:, circles] = np.array([[bits], [shared]], np.uint64) if bits else _EVERYONE
        self.public[circles] = [self._privacy.is_public(self._circles[at]) for at in circles]
        return True

    def sight(self, occasion: Occasion) -> "Sight":
        size = len(self._circles)
        public, (bits, shared) = self.public[:size], self._marks[:, :size]
        reads_public = not self._privacy._guests_among(occasion.people)
        needed = np.uint64(sum({self._bits.get(person, 0) for person in occasion.people}))
        doubtful = np.where(public, not reads_public, (bits & needed == needed) & (not occasion.everyone))
        readable = public & reads_public
        for at in np.flatnonzero(doubtful).tolist():
            readable[at] = self._privacy._is_read_on(self._circles[at], occasion)
        others = bits & (shared | ~np.uint64(self._bits.get(occasion.user or "", 0)))
        others[others == 0] = _EVERYONE
        privileged = readable & ~(public & reads_public)
        return Sight(self, readable, bool(readable.all()), reads_public, privileged, others)

    def widespread(self, texts: Ints, circles: Ints, size: int) -> Bools:
        """For each of `size` texts, whether it was written in three unrelated conversations."""
        return _in_unrelated(3, texts, self._marks[0][circles], size)


@dataclass(frozen=True, slots=True)
class Sight:
    """What one occasion may see of each circle. The `privileged` are readable, but not as being public."""

    sieve: Sieve
    readable: Bools
    reads_all: bool
    reads_public: bool
    privileged: Bools
    _others: Ints

    def allowed(
        self, texts: Ints, circles: Ints, is_own: Bools, size: int, widespread: Bools | None
    ) -> Bools:
        """Which uses may count. A text that one reader's copy releases gains nothing from hidden copies."""
        if widespread is None:
            widespread = self.sieve.widespread(texts, circles, size)
        habitual = _in_unrelated(2, texts[is_own], self._others[circles[is_own]], size)
        allowed: Bools = self.readable[circles] | widespread[texts] | (is_own & habitual[texts])
        return allowed


def _in_unrelated(count: int, texts: Ints, bits: Ints, size: int) -> Bools:
    taken = np.zeros(size, np.uint64)
    for _ in range(count - 1):
        # The lowest number is never a conversation that holds another one.
        chosen = np.full(size, _EVERYONE)
        np.minimum.at(chosen, texts, bits)
        taken |= chosen
        is_apart = (bits & taken[texts] == 0).nonzero()[0]
        texts, bits = texts[is_apart], bits[is_apart]
    found = np.zeros(size, bool)
    found[texts] = True
    return found
