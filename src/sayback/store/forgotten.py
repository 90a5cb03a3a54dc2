"""What an erasure covers, both in the store and in whatever arrives afterwards."""

from collections.abc import Iterable
from dataclasses import replace

from sayback.events import Channel, Erasure, Feedback, Interaction, OptOut, Person, Placement, Record, Review
from sayback.message import Message
from sayback.store.rows import TYPES, MessageRow, decode, encode, message_row, quoted


class Forgotten:
    """A forgotten person's bare id stays in `audience` and `members`, and a guest stays a guest.

    They can still read what is written there. Without them, a room would seem more private than it
    is, and its members would be offered text that this person must not see. Their aliases stay linked,
    or what was said to them alone would seem to have been said to two people.
    """

    def __init__(self, erasures: Iterable[Erasure]) -> None:
        self.erasures = list(erasures)
        self.people = {each.user for each in self.erasures if each.user}
        self._channels = {each.channel for each in self.erasures if each.channel and not each.message}
        self._messages = {(each.channel, each.message) for each in self.erasures if each.message}
        self._spellings = [quoted(person) for person in self.people]

    def screen_message(self, row: MessageRow) -> MessageRow | None:
        """What may be kept of a message."""
        if row.author in self.people or row.channel in self._channels or row[:2] in self._messages:
            return None
        if row.body is None or not any(person in row.body for person in self._spellings):
            return row
        message = decode(Message, row.body)
        reactions = {
            emoji: left
            for emoji, authors in message.reactions.items()
            if (left := self._others(authors)) or not authors
        }
        to, likes = self._others(message.to), self._others(message.likes)
        message = replace(message, to=to, likes=likes, reactions=reactions)
        return message_row(message, at=row.at, stamps=row.stamps)

    def screen_record(self, kind: str, body: str) -> str | None:
        """What may be kept of the body of any other record."""
        if not self.erasures:
            return body
        record = decode(TYPES[kind], body)
        kept = self._kept(record)
        return None if kept is None else body if kept is record else encode(kept)

    def _kept(self, record: Record | OptOut) -> Record | OptOut | None:
        match record:
            case Channel() | Interaction() | Feedback() | Placement() if record.channel in self._channels:
                return None
            case Placement() if (record.channel, record.message) in self._messages:
                return None
            case OptOut() if record.person in self.people:
                return None
            case Person() if record.person in self.people:
                return Person(person=record.person, guest=True) if record.guest else None
            case Interaction() if record.user in self.people or record.target in self.people:
                return None
            case Feedback() | Review() if record.user in self.people:
                return None
            case Feedback() if self.people.intersection(record.to):
                return replace(record, to=self._others(record.to))
        return record

    def _others(self, people: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(person for person in people if person not in self.people)
