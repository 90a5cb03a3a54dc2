"""Who may be offered what. Nothing else decides.

Text from the history may be offered only if

- the user, and everyone they are writing to, are readers of a message that holds it; or
- the user wrote it in two conversations that share no other participant; or
- it was written in three conversations, no two of which share a participant.

Built-in text and an operator's saved replies need no such evidence. Secrets never get this far.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any, NamedTuple, Self

from sayback.events import Channel, Erasure, Person
from sayback.message import Message

# The search for unrelated conversations is cubic, so it looks only at the smallest few.
# That can withhold a text, and can never release one.
_MOST_CONVERSATIONS = 24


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

    def is_guest(self, person: str) -> bool:
        return person in self._guests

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
            return all(guest in room.members for guest in occasion.people & self._guests)
        readers = room.members if witness.audience is None else witness.audience
        outsiders = occasion.people.difference(readers)
        if witness.channel == occasion.channel and witness.audience is None and room.listed is None:
            outsiders -= room.former  # Or one deletion would silence a room's own words in that room.
        return not occasion.everyone and not outsiders

    def _conversations(self, witnesses: Iterable[Witness]) -> list[frozenset[str]]:
        """Everyone who ever took part in each one. Public channels share everybody, so are left out."""
        rooms = (self._rooms.get(channel) for channel in sorted({w.channel for w in witnesses}))
        groups = [
            frozenset(room.seen).union(room.copied, room.former, room.listed or ())
            for room in rooms
            if room and not room.is_open
        ]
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
