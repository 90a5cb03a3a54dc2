"""Whom a message was written to: a person if that can be told, or else its channel."""

from collections import defaultdict
from typing import NamedTuple

from sayback.community.history import History
from sayback.community.names import Names
from sayback.evaluate.quoting import safe_name
from sayback.message import Message


class Recipient(NamedTuple):
    id: str
    name: str


class Recipients:
    def __init__(self, history: History, names: Names) -> None:
        self._names = names
        self._authors: dict[str, set[str]] = defaultdict(set)
        self._titles: dict[str, str] = {}
        for message in history.messages:
            self._authors[message.channel].update(filter(None, [message.author]))
            if message.channel_name:
                self._titles[message.channel] = message.channel_name
        self._titles |= {each.channel: each.name for each in history.channels if each.name}
        self._public = {each.channel for each in history.channels if each.public}

    def of(self, message: Message) -> Recipient:
        channel, authors = message.channel, self._authors[message.channel]
        is_public = message.public or channel in self._public
        people = [*message.to, *(sorted(authors) if len(authors) == 2 else ())]
        person = next((each for each in people if each != message.author), None)
        if person and not is_public:
            return Recipient(f"@{person}", safe_name(self._names.in_use(person, channel), "Unnamed contact"))
        title = safe_name(self._titles.get(channel, channel), "Unnamed conversation")
        return Recipient(f"#{channel}", f"#{title}" if is_public else title)
