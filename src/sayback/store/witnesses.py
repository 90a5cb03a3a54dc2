"""Who could have taken words from a message. The same words from anybody else are that person's own."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import timedelta
from enum import IntEnum

from sayback.events import Channel
from sayback.message import Message
from sayback.store.alias_map import AliasMap
from sayback.store.spellings import Spellings

_LATELY = timedelta(days=7)


class Tie(IntEnum):
    """How closely a later message is tied to an original."""

    NONE = 0
    COULD_READ = 1
    # The original is private, and the later author was one of its readers.
    TOOK_PART = 2
    # It names the original's author, or follows the original in its conversation.
    ANSWERS = 3


class Witnesses:
    def __init__(self, channels: Iterable[Channel] = (), alias_map: AliasMap | None = None) -> None:
        self._person = (alias_map or AliasMap()).person
        self._present: dict[str, set[str]] = defaultdict(set)
        self._declared_public: dict[str, bool] = {}
        for each in channels:
            self._present[each.channel].update(map(self._person, each.members or ()))
            if each.public is not None:
                self._declared_public[each.channel] = each.public

    def see(self, message: Message) -> None:
        people = *filter(None, [message.author]), *message.to, *(message.audience or ())
        self._present[message.channel].update(map(self._person, people))

    def tie(self, message: Message, original: Message) -> Tie:
        is_same_channel = message.channel == original.channel
        if (is_same_channel and _follows(message, original)) or self._names_author(message, original):
            return Tie.ANSWERS
        if original.audience is not None:
            readers = set(map(self._person, (*original.audience, original.author or "")))
        elif self._declared_public.get(original.channel, original.public):
            return Tie.COULD_READ
        else:
            readers = self._present[original.channel]
        if is_same_channel or (message.author and self._person(message.author) in readers):
            return Tie.TOOK_PART
        return Tie.NONE

    def _names_author(self, message: Message, original: Message) -> bool:
        if original.author is None:
            return False
        if self._person(original.author) in map(self._person, message.to):
            return True
        names = Spellings.of(filter(None, [original.name, original.author]))
        return bool(names.pattern.search(message.text))


def _follows(message: Message, original: Message) -> bool:
    if {message.reply_to, message.thread} & {original.id, original.thread} - {None}:
        return True
    return not (message.time and original.time) or message.time - original.time <= _LATELY
