"""Reads the messages of a Messenger or Instagram conversation, keeping only what people wrote."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from itertools import groupby
from typing import Any

from sayback.events import Channel
from sayback.message import Message
from sayback.sources import chat
from sayback.sources.chat import MAX_LABEL, People
from sayback.sources.export import Found, ReadOptions, Skipped
from sayback.sources.files import Advance, File
from sayback.sources.json_stream import Place, select
from sayback.sources.meta.notices import Notices, without_notices
from sayback.sources.meta.shapes import post_in
from sayback.sources.meta.threads import ASSISTANT, Thread
from sayback.sources.skipping import BOT, NO_TEXT, NOTICE, Skip, or_skipped, within_limit

_EDITED = " (edited)"


def read_thread(
    thread: Thread, notices: Notices, people: People, options: ReadOptions, advance: Advance
) -> Iterator[Found]:
    reader = _ThreadReader(thread, notices, people, options)
    has_messages = False
    for part in thread.parts:
        for found in reader.read_part(part, advance):
            has_messages = has_messages or isinstance(found, Message)
            yield found
    if has_messages:
        yield reader.channel()


def _moment(found: tuple[Place, Any]) -> object:
    _, record = found
    return (record.get("timestamp_ms") if isinstance(record, dict) else None) or object()


class _Ids:
    """Meta gives no ids. These are made of the time alone, since names and texts change between downloads."""

    def __init__(self) -> None:
        self._counts: Counter[int] = Counter()
        # The texts of the latest moment, and of the one on which the previous part ended.
        self._latest: dict[int, list[str | None]] = {}
        self._carried: dict[int, list[str | None]] = {}

    def start_part(self) -> None:
        self._counts, self._carried, self._latest = Counter(), self._latest, {}

    def next(self, time: datetime, text: str | None) -> str:
        moment = round(time.timestamp() * 1000)
        if moment not in self._latest:
            self._latest = {moment: []}
        self._latest[moment].append(text)
        carried = self._carried.get(moment, [])
        if text in carried:
            number = carried.index(text)
        else:
            number = len(carried) + self._counts[moment]
            self._counts[moment] += 1
        return f"{moment}-{number + 1}" if number else str(moment)


class _ThreadReader:
    def __init__(self, thread: Thread, notices: Notices, people: People, options: ReadOptions) -> None:
        self._thread, self._notices, self._people = thread, notices, people
        self._is_pair = len(thread.participants) <= 2
        self._public = options.public and not self._is_pair
        self._ids = _Ids()
        self._as_of = chat.LONG_AGO

    def read_part(self, part: File, advance: Advance) -> Iterator[Message | Skipped]:
        self._ids.start_part()
        for _, together in groupby(select(part, ["messages.*"], advance), key=_moment):
            found = [
                or_skipped(self._read, record, f"{part.path}, message {int(position) + 1}")
                for (_, position), record in together
            ]
            # The main download runs from newest to oldest, and the store keeps a tie in the order given.
            yield from reversed(found)

    def channel(self) -> Channel:
        thread = self._thread
        members = tuple(self._person(name, self._as_of) for name in thread.participants)
        return Channel(
            channel=thread.channel,
            name=thread.title,
            public=self._public,
            direct=not self._public,
            # The list is incomplete once the owner has left, or the other person has gone.
            members=members if len(members) > 1 and not thread.has_left else None,
            as_of=self._as_of,
        )

    def _read(self, record: Any) -> Message:
        post, thread = post_in(record), self._thread
        time = chat.in_utc(post.time)
        self._as_of = chat.newest(self._as_of, time)
        id_ = self._ids.next(time, post.text)
        if post.is_unsent:
            return Message(id=id_, channel=thread.channel, text="", time=time, deleted=True)
        if post.sender == ASSISTANT:
            raise Skip(BOT)
        if self._notices.is_notice(post, record, thread.participants):
            raise Skip(NOTICE)
        written = without_notices(within_limit(post.text or "").strip())
        if not (text := written.removesuffix(_EDITED).strip()):
            raise Skip(NO_TEXT)
        sender = post.sender or ""
        others = [name for name in thread.participants if name != sender] if self._is_pair else []
        return Message(
            id=id_,
            channel=thread.channel,
            channel_name=thread.title,
            public=self._public or None,
            author=self._person(sender, time),
            name=sender[:MAX_LABEL] or None,
            text=text,
            time=time,
            # The time of an edit is not given, but any time lets it replace the first version.
            edited=time if written.endswith(_EDITED) else None,
            to=tuple(map(thread.person, others)) if len(others) == 1 else (),
            reactions=chat.by_emoji(
                (each.reaction, self._person(each.actor, time)) for each in post.reactions
            ),
        )

    def _person(self, name: str, time: datetime) -> str:
        person = self._thread.person(name)
        self._people.see(person, time, name[:MAX_LABEL])
        return person
