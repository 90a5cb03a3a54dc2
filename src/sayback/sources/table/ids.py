"""Finds the rows whose id belongs to another message.

A column of ids may start again at 1 in each table, hold a ticket's number, or have been rounded by a
spreadsheet. The store would take such a row for a copy, and keep only the first.
"""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from sayback.sources.export import ReadOptions
from sayback.sources.overlap import is_zone_shift


class Content(NamedTuple):
    """As much of a message as it takes to know it again."""

    text: int
    author: int
    # Seconds since 1970.
    time: float | None
    is_revised: bool


class Holders:
    """What each channel and id stands for, in the store or earlier in this import."""

    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self._channels: set[str] = set()
        self._held: dict[int, Content] = {}

    def load(self, channels: Collection[str]) -> None:
        for message in self._options.stored_messages(set(channels) - self._channels):
            content = self.content(
                message.text, message.author, message.time, is_revised=bool(message.edited)
            )
            self._held[hash(message.key)] = content
        self._channels.update(channels)

    def content(self, text: str, author: str | None, time: datetime | None, *, is_revised: bool) -> Content:
        person = author and self._options.person_of(author)
        return Content(
            hash(tuple(text.split())), hash(person), time.timestamp() if time else None, is_revised
        )

    def claim(self, key: tuple[str, str], ours: Content, *, has_clock: bool) -> bool:
        """Whether the key is free, or stands for this message in some version."""
        theirs = self._held.setdefault(hash(key), ours)
        gap = None if ours.time is None or theirs.time is None else ours.time - theirs.time
        is_same_author = ours.author == theirs.author
        if ours.is_revised or theirs.is_revised:
            return is_same_author or not gap
        if ours.text == theirs.text:
            # A spreadsheet drops the seconds, and the table may have been read in another zone before.
            return is_same_author and (gap is None or is_zone_shift(gap // 60) or is_zone_shift(-gap // 60))
        return is_same_author and gap == 0 and has_clock
