"""Reads one chat. It is gone through three times: for its dates, for which chat it is, and to keep it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta

from sayback.events import Channel
from sayback.message import MAX_TEXT, Message
from sayback.sources.dates import DateSurvey, in_zone
from sayback.sources.export import DateOrder, Found, OwnerAmong, ReadOptions, Skipped
from sayback.sources.files import Advance, File
from sayback.sources.overlap import Change, Conversations, Fingerprints
from sayback.sources.skipping import FORWARD, NO_TEXT, TOO_LONG
from sayback.sources.whatsapp.clocks import Clocks
from sayback.sources.whatsapp.lines import MAX_AUTHOR, Entry, Layout, entries, name_of
from sayback.sources.whatsapp.placeholders import (
    Placeholder,
    Placeholders,
    day_of_attachment,
    edit_mark,
    is_encryption_notice,
)
from sayback.sources.whatsapp.titles import name_key, title_of

PASSES = 3
PREFIX = "whatsapp:"

_MENTION = re.compile("@\u2068([^\u2068\u2069]{1,100})\u2069")
# Messages that were slow to arrive are a little out of order.
_LEEWAY = timedelta(days=1)
_ALWAYS = 5


def _conversations(options: ReadOptions) -> Conversations:
    return Conversations(options.stored_keys, prefix=PREFIX, align=Clocks().align)


class Chat:
    def __init__(self, file: File, layout: Layout, options: ReadOptions) -> None:
        self._file = file
        self._layout = layout
        self._options = options
        self._placeholders = Placeholders(layout)
        self._title = title_of(file)
        # Those who sent anything, even if it was only a photo.
        self._people: set[str] = set()
        self._changes: list[Change] = []
        # For a contact saved as "Work: Bo", whose every message seems to start with "Bo: ".
        self._rest_of_name: dict[str, str] = {}

    @property
    def owner(self) -> tuple[str, str] | None:
        """Once the chat has been read: whose export it is, and how that shows."""
        if "You" in self._people:
            return PREFIX + "You", 'the chat calls them "You"'
        other = self._namesake()
        if other and len(self._people) == 2:
            return PREFIX + min(self._people - {other}), f"the chat is named after the other person, {other}"
        return None

    def records(self, advance: Advance) -> Iterator[Found]:
        dates = self._survey(advance)
        order = dates.order()
        conversations = self._options.shared(_conversations)
        channel = self._identify(conversations, order, advance)
        is_pair = len(self._people) < 2 or (
            len(self._people) == 2 and bool(not self._title or self._namesake())
        )
        public = self._options.public and not is_pair
        members = set(self._people)
        if self._title and len(members) == 1 and not self._namesake():
            members.add(self._title)  # They have not answered, but they read it.
        fingerprints, latest = Fingerprints(), None
        for entry, written, text in self._read(order, advance):
            if isinstance(text, Skipped):
                yield text
            elif entry.author and written:
                latest = in_zone(written, self._options.zone)
                mentioned = set(map(name_of, _MENTION.findall(entry.body)))
                yield Message(
                    id=conversations.id_of(channel, fingerprints.add(written, entry.author, text)),
                    channel=channel,
                    channel_name=self._title,
                    public=public,
                    author=PREFIX + entry.author,
                    name=entry.author.removeprefix("~").strip(),
                    text=text,
                    time=latest,
                    to=_ids((members if is_pair else members & mentioned) - {entry.author}),
                )
        for id_ in conversations.replaced(self._changes):
            yield Message(id=id_, channel=channel, text="", deleted=True)
        if latest:
            yield Channel(
                channel=channel,
                name=self._title,
                public=public,
                members=_ids(members),
                direct=is_pair,
                as_of=latest,
            )
            if len(self._people) > 1:
                yield OwnerAmong(channel, frozenset(_ids(self._people)))
            yield from dates.notes()

    def _survey(self, advance: Advance) -> DateSurvey:
        # WhatsApp's desktop app puts the month first in every locale.
        options = replace(self._options, date_order="mdy") if self._layout.is_desktop else self._options
        dates = DateSurvey(self._file.label, options)
        openings: dict[str, Counter[str]] = defaultdict(Counter)
        for entry in entries(self._file, self._layout, self._options, advance):
            self._placeholders.see(entry)
            if entry.author and len(openings[entry.author]) < 2:
                opening, colon, _ = entry.lines[0][:MAX_AUTHOR].partition(": ")
                openings[entry.author][opening if colon else ""] += 1
            # Notices at the top often bear the date of something else.
            is_sent = entry.author is not None and not entry.body.startswith("\u200e")
            dates.see(entry.stamp, in_sequence=is_sent, hint=day_of_attachment(entry))
            if self._layout.is_ios and is_encryption_notice(entry):
                self._title = self._title or entry.author
        for author, counts in openings.items():
            (opening, count), *others = counts.items()
            is_title = name_key(author + opening) == name_key(self._title or "")
            if opening and not others and (count >= _ALWAYS or is_title):
                self._rest_of_name[author] = opening
        return dates

    def _identify(self, conversations: Conversations, order: DateOrder, advance: Advance) -> str:
        fingerprints = Fingerprints()
        for entry, written, text in self._read(order, advance):
            if entry.author and (isinstance(text, str) or text.reason in (NO_TEXT, FORWARD)):
                self._people.add(entry.author)
            said = fingerprints.add(written, entry.author, text).said if isinstance(text, str) else None
            is_deleted = isinstance(text, Skipped) and text.reason == Placeholder.DELETED.value
            if written and entry.author and (is_deleted or (said and edit_mark(entry.body))):
                self._changes.append(Change(written, entry.author, said))
        return conversations.place(fingerprints.prints, title=self._title and name_key(self._title))

    def _read(
        self, order: DateOrder, advance: Advance
    ) -> Iterator[tuple[Entry, datetime | None, str | Skipped]]:
        for entry in _rejoined(entries(self._file, self._layout, self._options, advance), order):
            if rest := self._rest_of_name.get(entry.author or ""):
                entry.author = name_of(f"{entry.author}: {rest}")
                entry.lines[0] = entry.lines[0].removeprefix(f"{rest}: ")
            written = entry.stamp.moment(order)
            text = self._placeholders.typed_in(entry)
            if isinstance(text, Placeholder):
                reason = text.value
            elif written is None:
                reason = "date in another order than the rest"
            elif len(text) > MAX_TEXT or entry.size > 2 * MAX_TEXT:
                reason = TOO_LONG
            else:
                yield entry, written, text
                continue
            yield entry, written, Skipped(reason, f"{self._file.path}, line {entry.number}")

    def _namesake(self) -> str | None:
        key = name_key(self._title or "")
        named = [person for person in self._people if name_key(person) == key]
        return self._title if self._title in self._people else named[0] if len(named) == 1 else None


def _ids(names: set[str]) -> tuple[str, ...]:
    return tuple(PREFIX + name for name in sorted(names))


def _rejoined(found: Iterator[Entry], order: DateOrder) -> Iterator[Entry]:
    """A line such as "21/03/2024, 10:30 - pickup" reads like a notice, but its date is out of place."""
    message: Entry | None = None
    held: list[Entry] = []
    for entry in found:
        if message and entry.author is None and len(held) < 1_000:
            held.append(entry)
            continue
        if message:
            yield from _settle(message, held, entry, order)
        message, held = (entry if entry.author else None), []
        if message is None:
            yield entry
    if message:
        yield from _settle(message, held, None, order)


def _settle(message: Entry, held: list[Entry], following: Entry | None, order: DateOrder) -> Iterator[Entry]:
    start, end = message.stamp.moment(order), following.stamp.moment(order) if following else None
    typed = 0
    for entry in held:
        written = entry.stamp.moment(order)
        if written and (not start or written > start - _LEEWAY) and (not end or written < end + _LEEWAY):
            break
        message.add(entry.heading + "\n".join(entry.lines))
        typed += 1
    yield message
    yield from held[typed:]
