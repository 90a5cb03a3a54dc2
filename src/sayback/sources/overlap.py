"""Ids for messages and conversations that have none, such that overlapping exports merge.

A message's id is made from what it says. A conversation is the one already known whose messages it shares:
file names change, repeat and go missing, so they cannot be relied on alone.
"""

import re
import sys
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from datetime import datetime
from hashlib import blake2b
from itertools import count
from typing import NamedTuple

from sayback.sources.export import StoredKeys

# Two conversations are one, whatever they and their people are called, if the messages that they share,
# times those of them that are not by the busiest author, reach this.
_CONVINCING = 10
_MINUTE_DIGITS = 12
_MINUTES_A_DAY = 24 * 60
_NO_TIME = "0" * _MINUTE_DIGITS
_NO_TITLE = "0" * 8
_COPY_NUMBER = re.compile(r"(?: ?\(\d{1,3}\)| - Copy| copy(?: \d{1,3})?)$")


class Fingerprint(NamedTuple):
    # The minute, the text, and which time that is that the text was said in that minute.
    said: str
    author: str

    @property
    def id(self) -> str:
        return f"{self.said}-{self.author}"


# The author's part of each fingerprint, by its other part.
Prints = dict[str, str]
# Given our prints and theirs: what they call those of our messages that they know by another minute.
Align = Callable[[Prints, Prints], dict[str, str]]


def digest(*parts: object, size: int = 4) -> str:
    text = unicodedata.normalize("NFC", "\0".join(map(str, parts)))
    return blake2b(text.encode("utf-8", "replace"), digest_size=size).hexdigest()


def is_zone_shift(minutes: float) -> bool:
    """Whether two clocks that are this far apart can both be right."""
    return minutes % 15 == 0 and abs(minutes) < _MINUTES_A_DAY


def without_copy_number(name: str) -> str:
    """A name as it was before a browser or file manager told it from an earlier download."""
    while (shorter := _COPY_NUMBER.sub("", name)) != name:
        name = shorter
    return name


def _minute(written: datetime | None) -> str:
    return f"{written:%Y%m%d%H%M}".zfill(_MINUTE_DIGITS) if written else _NO_TIME


class Change(NamedTuple):
    """A message that an export marks as deleted, or as edited to what `said` stands for."""

    written: datetime
    author: str
    said: str | None = None


class Fingerprints:
    """Fingerprints a conversation's messages in order. The same text twice in a minute stays twice."""

    def __init__(self) -> None:
        self.prints: Prints = {}
        self._repeats: Counter[str] = Counter()

    def add(self, written: datetime | None, author: str | None, text: str) -> Fingerprint:
        """`written` is the time on the clock, so that ids do not depend on the zone that it is read in."""
        said = f"{_minute(written)}-{digest(' '.join(text.split()), size=6)}"
        if said in self.prints:
            self._repeats[said] += 1
            said = f"{said}.{self._repeats[said]}"
        self.prints[said] = sys.intern(digest(author or ""))
        return Fingerprint(said, self.prints[said])


class Conversations:
    """The conversations of one format, both stored and met in this import."""

    def __init__(
        self, stored_keys: StoredKeys, *, prefix: str, align: Align = lambda ours, theirs: {}
    ) -> None:
        self._align = align
        # For the messages that were last placed.
        self._aligned: dict[str, str] = {}
        self._earlier: Prints = {}
        self._placed: Prints = {}
        self._prefix = prefix
        self._known: dict[str, Prints] = defaultdict(dict)
        ours = re.compile(rf"{re.escape(prefix)}(?:[0-9a-f]{{8}}-){{2}}[0-9a-f]{{16}}")
        for channel, id_ in stored_keys(prefix=prefix):
            if ours.fullmatch(channel):
                said, _, author = id_.rpartition("-")
                self._known[channel][said] = sys.intern(author)

    def place(self, prints: Prints, *, title: str | None) -> str:
        """The id of the conversation that these messages belong to."""
        title = digest(title) if title else _NO_TITLE
        for channel, known in self._known.items():
            self._aligned = self._align(prints, known)
            ours = (
                {self._aligned.get(said, said): by for said, by in prints.items()}
                if self._aligned
                else prints
            )
            if _is_same(ours, known, (title, channel.removeprefix(self._prefix)[: len(title)])):
                break
        else:
            self._aligned, ours = {}, prints
            start = f"{self._prefix}{title}-{digest(*sorted(set(prints.values())))}"
            ids = (f"{start}-{digest(min(prints, default=''), str(n), size=8)}" for n in count())
            channel = next(id_ for id_ in ids if id_ not in self._known)
        self._earlier, self._placed = self._known[channel], ours
        self._known[channel] = ours | self._earlier
        return channel

    def replaced(self, changes: Iterable[Change]) -> list[str]:
        """The ids of the known messages that those just placed have deleted or edited.

        An export may lack a message for other reasons, so all that someone said in a minute and that is now
        missing must be accounted for.
        """
        changed = Counter(
            (_minute(each.written), digest(each.author)) for each in changes if each.said not in self._earlier
        )
        reach = max([*self._placed, *(minute for minute, _ in changed)], default="")
        is_older = reach[:_MINUTE_DIGITS] < max(self._earlier, default="")[:_MINUTE_DIGITS]
        if is_older or self._aligned:
            return []
        missing: dict[tuple[str, str], list[str]] = defaultdict(list)
        for said in sorted(self._earlier.keys() - self._placed.keys()):
            author = self._earlier[said]
            missing[said[:_MINUTE_DIGITS], author].append(Fingerprint(said, author).id)
        return [id_ for key, ids in missing.items() if len(ids) <= changed[key] for id_ in ids]

    def id_of(self, channel: str, fingerprint: Fingerprint) -> str:
        """Of a message just placed. It keeps its id when its author has been renamed since."""
        said = self._aligned.get(fingerprint.said, fingerprint.said)
        return Fingerprint(said, self._known[channel][said]).id


def _is_same(ours: Prints, theirs: Prints, titles: tuple[str, str]) -> bool:
    shared = ours.keys() & theirs.keys()
    are_titled = _NO_TITLE not in titles
    is_namesake = are_titled and titles[0] == titles[1]
    if not ours or not theirs or not (shared or is_namesake) or _disagree(ours, theirs, len(shared)):
        return False
    busiest = max(Counter(ours[said] for said in shared).values(), default=0)
    if len(shared) * (len(shared) - busiest) >= _CONVINCING:
        return True
    # One person often sends the same words to several chats at once, so that alone proves little.
    voices = [ours[said] for said in shared if ours[said] == theirs[said]]
    have_same_people = set(ours.values()) == set(theirs.values())
    if are_titled:
        return is_namesake and (bool(voices) or have_same_people)
    is_contained = len(voices) == min(len(ours), len(theirs))
    return bool(voices) and (have_same_people or is_contained or len(set(voices)) > 1)


def _disagree(ours: Prints, theirs: Prints, shared: int) -> bool:
    """Whether they tell different stories of the time that both cover."""
    start = max(min(ours), min(theirs))[:_MINUTE_DIGITS]
    end = min(max(ours), max(theirs))[:_MINUTE_DIGITS]
    if start == end and shared:
        return start == _NO_TIME and 2 * shared <= min(len(ours), len(theirs))
    sizes = [_count_between(prints, start, end) for prints in (ours, theirs)]
    return any(sizes) and 2 * shared <= max(sizes)


def _count_between(prints: Iterable[str], start: str, end: str) -> int:
    return sum(start <= said[:_MINUTE_DIGITS] <= end for said in prints)
