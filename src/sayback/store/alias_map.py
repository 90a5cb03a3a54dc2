"""Aliases and opt-outs, applied on the way out. Stored rows keep their own ids, so both can be taken back."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from sayback.events import Alias, Channel, Edit, Feedback, Interaction, OptOut, Person, Review
from sayback.message import Message, Turn

T = TypeVar("T")


class AliasMap:
    """Ids that aliases link, however indirectly, are one person."""

    def __init__(self, aliases: Sequence[Alias] = (), opt_outs: Sequence[OptOut] = ()) -> None:
        linked: dict[str, set[str]] = {}
        for each in aliases:
            group = linked.get(each.alias, {each.alias}) | linked.get(each.person, {each.person})
            linked |= dict.fromkeys(group, group)
        others = {each.alias for each in aliases if each.alias != each.person}
        # Each person's ids. They go by the first: one that is nobody's alias, whatever the order of arrival.
        self.groups: dict[str, tuple[str, ...]] = {}
        self._person_of: dict[str, str] = {}
        for id_, group in linked.items():
            if len(group) > 1 and id_ not in self._person_of:
                ids = tuple(sorted(group, key=lambda each: (each in others, each)))
                self.groups[ids[0]] = ids
                self._person_of |= dict.fromkeys(ids, ids[0])
        self._other_ids = {id_ for id_, person in self._person_of.items() if id_ != person}
        self.unlearned = {id_ for each in opt_outs for id_ in self.ids_of(each.person)}

    def person(self, id_: str) -> str:
        return self._person_of.get(id_, id_)

    def user(self, id_: str | None) -> str | None:
        return id_ and self._person_of.get(id_, id_)

    def people(self, ids: Iterable[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(self.person, ids)))

    def turns(self, turns: Iterable[Turn]) -> list[Turn]:
        return [self.show(turn) for turn in turns]

    def ids_of(self, id_: str) -> tuple[str, ...]:
        return self.groups.get(self.person(id_), (id_,))

    def show(self, record: T) -> T:
        """Any record or event but a `Person`, which needs its fellows: see `profiles`."""
        if not (self._person_of or self.unlearned):
            return record
        shown: Any = record
        if isinstance(shown, Edit):
            shown = Edit(self.show(shown.message))
        elif self.unlearned and isinstance(shown, Message):
            shown = shown if self.unlearned.isdisjoint(contributors_to(shown)) else self._withheld(shown)
        elif isinstance(shown, Feedback) and shown.user in self.unlearned:
            shown = replace(shown, user=None)  # It counts in the tap rates, but is nobody's habit.
        if self._other_ids and not self._other_ids.isdisjoint(people_in(shown)):
            shown = replace(shown, **self._renamed(shown))
        result: T = shown
        return result

    def profiles(self, found: Iterable[Person]) -> list[Person]:
        """One for each person. They are a guest if any of their ids is."""
        by_person: dict[str, list[Person]] = {}
        for each in found:
            by_person.setdefault(self.person(each.person), []).append(each)
        return [
            self._merged(person, profiles) if person in self.groups else profiles[0]
            for person, profiles in by_person.items()
        ]

    def _withheld(self, message: Message) -> Message:
        def others(ids: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(id_ for id_ in ids if id_ not in self.unlearned)

        return replace(
            message,
            learn=message.learn and message.author not in self.unlearned,
            likes=others(message.likes),
            reactions={
                emoji: others(ids) for emoji, ids in message.reactions.items() if others(ids) or not ids
            },
        )

    def _merged(self, person: str, profiles: list[Person]) -> Person:
        profiles = sorted(profiles, key=lambda each: self.groups[person].index(each.person))
        name = next((each.name for each in profiles if each.name), None)
        names = dict.fromkeys(other for each in profiles for other in (each.name, *each.other_names))
        return Person(
            person=person,
            name=name,
            other_names=tuple(other for other in names if other and other != name),
            location=next((each.location for each in profiles if each.location), ()),
            guest=any(each.guest for each in profiles),
        )

    def _renamed(self, record: Any) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        for name in "author", "user", "target":
            if id_ := getattr(record, name, None):
                fields[name] = self.person(id_)
        for name in "to", "likes", "audience", "members":
            if ids := getattr(record, name, None):
                fields[name] = self.people(ids)
        if isinstance(record, Message):
            fields["reactions"] = {emoji: self.people(ids) for emoji, ids in record.reactions.items()}
        return fields


def contributors_to(message: Message) -> list[str]:
    """Its author, and those who liked it or reacted to it."""
    reactors = (id_ for ids in message.reactions.values() for id_ in ids)
    return [*filter(None, [message.author]), *message.likes, *reactors]


def people_in(record: object) -> list[str]:
    """Every id that a record names, leaving aside whom a `Person` describes."""
    found: Iterable[str | None] = ()
    match record:
        case Message():
            found = *contributors_to(record), *record.to, *(record.audience or ())
        case Turn():
            found = (record.author,)
        case Channel():
            found = record.members or ()
        case Interaction():
            found = record.user, record.target
        case Feedback():
            found = record.user, *record.to
        case Review():
            found = (record.user,)
    return [id_ for id_ in found if id_]
