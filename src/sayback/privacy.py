"""Who may be offered what. Nothing else decides.

Text from the history may be offered only if

- the user, and everyone they are writing to, are readers of a message that holds it; or
- it is a stock phrase: the user, or their team, wrote it to three audiences that have nobody else in
  common. Two are enough if it holds only common words.

Built-in text and an operator's saved replies need no such evidence. Secrets never get this far.
"""

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from itertools import combinations, islice
from typing import Any, NamedTuple, Self

import numpy as np

from sayback.arrays import Bools, Ints
from sayback.events import Channel, Erasure, History, Person
from sayback.message import Message

# Stands in `to` for readers who cannot be named. Like a guest who has joined nothing, they have read nothing.
OUTSIDER = "{outsider}"
# The search for unrelated audiences is cubic, so it looks only at the smallest few.
# That can withhold a text, and can never release one.
_MOST_AUDIENCES = 24
_EVERYONE = np.uint64(2**64 - 1)


class Witness(NamedTuple):
    """What the rule needs to know of a message that holds some text."""

    channel: str
    author: str | None
    audience: tuple[str, ...] | None
    public: bool | None
    # Those who had been written to in the channel by then, without having written in it.
    invited: tuple[str, ...] = ()

    @classmethod
    def from_json(cls, saved: list[Any]) -> "Witness":
        return cls(*(tuple(each) if isinstance(each, list) else each for each in saved))  # type: ignore[arg-type]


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
    authors: set[str] = field(default_factory=set)
    # Those who were only written to in private, each with the time from which they read.
    invited: dict[str, float] = field(default_factory=dict)
    # These may be listening but cannot be counted on as readers: people named only in an audience or in
    # a public mention, and people known only from messages that are gone.
    copied: set[str] = field(default_factory=set)
    former: set[str] = field(default_factory=set)

    @property
    def readers(self) -> Collection[str]:
        """Those who read its whole history."""
        return self.authors if self.listed is None else self.listed

    @property
    def participants(self) -> frozenset[str]:
        return frozenset(self.authors).union(self.invited, self.copied, self.former, self.listed or ())

    @property
    def is_open(self) -> bool:
        return self.has_public_message if self.declared_public is None else self.declared_public

    def has_member(self, person: str | None) -> bool:
        return person in self.readers or (self.listed is None and person in self.invited)

    def readers_of(self, witness: Witness) -> Collection[str]:
        if witness.audience is not None:
            return witness.audience
        return (
            self.authors.union(witness.invited) if witness.invited and self.listed is None else self.readers
        )


class Privacy:
    """Follows who can read each channel, and applies the rule. The `team` reads every conversation."""

    def __init__(self, team: Iterable[str] = ()) -> None:
        self.team = frozenset(team)
        self._rooms: dict[str, _Room] = {}
        self._guests: set[str] = set()

    @classmethod
    def before_messages(cls, history: History) -> Self:
        """What a history says of its people and channels, apart from its messages."""
        privacy = cls(history.team)
        records: list[Person | Channel] = [*history.people, *history.channels]
        for record in records:
            privacy.see(record)
        for channel, people in history.erased_participants.items():
            privacy.see_erased(channel, people)
        return privacy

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
        room.copied.update(record.audience or ())
        if record.author:
            room.authors.add(record.author)
            room.invited.pop(record.author, None)
        if record.public or room.is_open:
            room.copied.update(record.to)
            return
        # Without a time, nothing shows which other messages came later.
        since = record.time.timestamp() if record.time else math.inf
        for person in set(record.to) - room.authors:
            room.invited[person] = min(since, room.invited.get(person, since))

    def see_erased(self, channel: str, people: Iterable[str]) -> None:
        self._rooms.setdefault(channel, _Room()).former.update(people)

    def forget(self, erasure: Erasure) -> None:
        """An erased person stays a participant: without them a room could look more private than it is."""
        if erasure.channel and not erasure.message:
            self._rooms.pop(erasure.channel, None)

    def witness(self, message: Message) -> Witness:
        """Call this once the message has been seen."""
        room, invited = self._rooms.get(message.channel), list[str]()
        if room and room.invited and room.listed is None and message.audience is None:
            time = message.time.timestamp() if message.time else -math.inf
            invited = sorted(
                each for each, since in room.invited.items() if since < time or each in message.to
            )
        return Witness(message.channel, message.author, message.audience, message.public, tuple(invited))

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
            people |= {g for g in self._guests if room.has_member(g) or g in room.former}
        else:
            people |= room.participants if room.listed is None else room.listed
            everyone = not people - {user}  # We cannot tell who is listening.
        people.update(present, [user] if user else [])
        # Someone who does not say who they are could be anyone.
        return Occasion(user, frozenset(people), everyone or user is None, channel)

    def may_offer(self, witnesses: Collection[Witness], occasion: Occasion, *, is_common: bool) -> bool:
        """`is_common` says that the text holds only common words."""
        if any(self._is_read_on(witness, occasion) for witness in witnesses):
            return True
        writers = self.writers(occasion.user)
        audiences = self._audiences(
            [each for each in witnesses if each.author in writers], writers | self.team
        )
        return any(
            all(one.isdisjoint(other) for one, other in combinations(some, 2))
            for some in combinations(audiences, 2 if is_common else 3)
        )

    def writers(self, user: str | None) -> frozenset[str]:
        """Those whose stock phrases a user may be offered."""
        return self.team if user in self.team else frozenset([user] if user else [])

    def is_public(self, witness: Witness) -> bool:
        room = self._rooms.get(witness.channel)
        if room is None or witness.audience is not None or False in (witness.public, room.declared_public):
            return False
        return bool(witness.public or room.declared_public)

    def is_open(self, channel: str) -> bool:
        return channel in self._rooms and self._rooms[channel].is_open

    def may_read(self, user: str | None, channel: str) -> bool:
        """Whether someone reads a channel's whole history. With no `user`, only a public one is read."""
        room = self._rooms.get(channel)
        if room is None:
            return False
        is_reader = user in room.readers or user in self.team
        return is_reader or (room.is_open and not (user and self.is_guest(user)))

    def size_of(self, channel: str) -> int:
        room = self._rooms.get(channel, _Room())
        return len(room.authors) + len(room.invited) if room.listed is None else len(room.listed)

    def joined(self, user: str | None, channel: str | None) -> str | None:
        """The channel, if the user is one of its members. Only then may its names for people be used."""
        room = self._rooms.get(channel or "")
        return channel if room and (room.has_member(user) or user in self.team) else None

    def is_guest(self, person: str) -> bool:
        return (person in self._guests and person not in self.team) or person == OUTSIDER

    def known_to(self, user: str) -> set[str]:
        """Everyone whom `user` can come across, in the channels that they can read."""
        return {
            person
            for channel, room in self._rooms.items()
            if self.may_read(user, channel)
            for person in (*room.authors, *room.invited, *room.readers)
        }

    def _is_read_on(self, witness: Witness, occasion: Occasion) -> bool:
        room = self._rooms.get(witness.channel)
        if room is None:
            return False
        if self.is_public(witness):
            return all(guest in room.readers for guest in self._guests_among(occasion.people))
        outsiders = occasion.people.difference(room.readers_of(witness), self.team)
        if witness.channel == occasion.channel and witness.audience is None and room.listed is None:
            # Or one deletion would silence a room's own words in that room.
            outsiders -= room.former.difference(room.invited, [occasion.user])
        return not occasion.everyone and not outsiders

    def _guests_among(self, people: frozenset[str]) -> frozenset[str]:
        return ((people & self._guests) - self.team) | (people & {OUTSIDER})

    def _audiences(self, witnesses: Iterable[Witness], insiders: frozenset[str]) -> list[frozenset[str]]:
        """Everyone else who ever took part in each conversation.

        A public channel shares everybody, and a note that only insiders read was written to nobody.
        """
        rooms = {
            each.channel: room
            for each in witnesses
            if (room := self._rooms.get(each.channel))
            and not room.is_open
            and not insiders.issuperset(room.readers_of(each))
        }
        groups = [rooms[channel].participants - insiders for channel in sorted(rooms)]
        return sorted(dict.fromkeys(filter(None, groups)), key=len)[:_MOST_AUDIENCES]

    def to_json(self) -> dict[str, Any]:
        """The team is a setting, so it is not saved."""
        rooms = {
            channel: [
                room.declared_public,
                None if room.listed is None else sorted(room.listed),
                room.has_public_message,
                sorted(room.authors),
                {
                    person: since if since < math.inf else None
                    for person, since in sorted(room.invited.items())
                },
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
        for channel, (declared, listed, has_public, authors, invited, *others) in saved["rooms"].items():
            members = None if listed is None else frozenset(listed)
            times = {person: math.inf if since is None else since for person, since in invited.items()}
            privacy._rooms[channel] = _Room(
                declared, members, has_public, set(authors), times, *map(set, others)
            )
        return privacy


class Sieve:
    """The same rule for thousands of texts at once, each found in some numbered circles of readers.

    The people of a conversation, but for the team, become 64 bits. Two people may share a bit, and the search
    for unrelated audiences is greedy. Either can withhold a text, and neither can release one.
    """

    def __init__(self, privacy: Privacy, circles: dict[Witness, int]) -> None:
        self._privacy, self.team = privacy, privacy.team
        self._circles: list[Witness] = []
        self._in_channel: dict[str, list[int]] = {}
        self._states: dict[str, object] = {}
        self._bits: dict[str, int] = {}
        self.public: Bools = np.zeros(0, bool)
        # For each circle: its participants' bits, those that several of them have, and its readers' bits.
        self._marks: Ints = np.zeros((3, 0), np.uint64)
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
        sizes = len(room.authors), len(room.invited), len(room.copied), len(room.former)
        state = (room.declared_public, room.is_open or (room.listed, sizes))
        if not circles or self._states.get(channel) == state:
            return False
        self._states[channel] = state
        if room.is_open:
            self._marks[:, circles] = _EVERYONE
        else:
            bits, shared = self._signature(room.participants)
            for at in circles:
                readers, _ = self._signature(room.readers_of(self._circles[at]))
                self._marks[:, at] = bits | readers, shared, readers
        self.public[circles] = [self._privacy.is_public(self._circles[at]) for at in circles]
        return True

    def sight(self, occasion: Occasion) -> "Sight":
        size = len(self._circles)
        public, (bits, shared, readers) = self.public[:size], self._marks[:, :size]
        reads_public = not self._privacy._guests_among(occasion.people)
        needed = np.uint64(sum({self._bits.get(person, 0) for person in occasion.people}))
        doubtful = np.where(public, not reads_public, (bits & needed == needed) & (not occasion.everyone))
        readable = public & reads_public
        for at in np.flatnonzero(doubtful).tolist():
            readable[at] = self._privacy._is_read_on(self._circles[at], occasion)
        not_user = ~np.uint64(self._bits.get(occasion.user or "", 0))
        audiences = np.where(readers & not_user, bits & (shared | not_user), _EVERYONE)
        privileged = readable & ~(public & reads_public)
        return Sight(readable, bool(readable.all()), reads_public, privileged, audiences)

    def team_stock(self, texts: Ints, circles: Ints, size: int) -> Bools:
        """For each of `size` texts, whether these uses by the team went to three unrelated audiences."""
        bits, _, readers = self._marks[:, circles]
        return _in_unrelated(3, texts, np.where(readers, bits, _EVERYONE), size)

    def _signature(self, people: Iterable[str]) -> tuple[int, int]:
        bits = shared = 0
        for person in sorted(set(people) - self.team):
            bit = self._bits.setdefault(person, 1 << len(self._bits) % 64)
            bits, shared = bits | bit, shared | bits & bit
        return bits, shared


@dataclass(frozen=True, slots=True)
class Sight:
    """What one occasion may see of each circle. The `privileged` are readable, but not as being public."""

    readable: Bools
    reads_all: bool
    reads_public: bool
    privileged: Bools
    _audiences: Ints

    def is_stock(self, texts: Ints, circles: Ints, is_common: Bools, size: int) -> Bools:
        """Which of the writers' uses are of a stock phrase. `is_common` says which hold only common words."""
        audiences = self._audiences[circles]
        thrice = _in_unrelated(3, texts, audiences, size)
        twice = _in_unrelated(2, texts[is_common], audiences[is_common], size)
        is_stock: Bools = thrice[texts] | (twice[texts] & is_common)
        return is_stock


def _in_unrelated(count: int, texts: Ints, bits: Ints, size: int) -> Bools:
    taken = np.zeros(size, np.uint64)
    for _ in range(count - 1):
        # The lowest number is never an audience that holds another one.
        chosen = np.full(size, _EVERYONE)
        np.minimum.at(chosen, texts, bits)
        taken |= chosen
        is_apart = (bits & taken[texts] == 0).nonzero()[0]
        texts, bits = texts[is_apart], bits[is_apart]
    found = np.zeros(size, bool)
    found[texts] = True
    return found
