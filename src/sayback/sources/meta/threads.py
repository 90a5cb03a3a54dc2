"""Works out which conversation each of Meta's files is of, and who is in it. People have only names."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from pydantic import ValidationError

from sayback.sources.chat import MAX_LABEL
from sayback.sources.export import Owner, OwnerAmong
from sayback.sources.files import Advance, File
from sayback.sources.json_stream import select
from sayback.sources.meta.notices import Notices
from sayback.sources.meta.shapes import post_in, repair, tidy
from sayback.sources.overlap import digest

ASSISTANT = "Meta AI"

_HEAD = ("participants", "title", "thread_path", "threadName", "is_still_participant")
_SERVICE = re.compile(r"instagram|facebook|messenger")
_CONVERSATION_FOLDER = re.compile(r".*_[0-9a-z]{8,}", re.IGNORECASE)
# The number after the name of an encrypted chat is only its position in that download.
_POSITION = re.compile(r"_\d+\Z")
# "Facebook user", "Utilisateur Instagram" and so on stand for anyone whose account is gone.
_NAMELESS = re.compile(
    r"\A\Z|\b(?:Facebook|Instagram|Messenger)|\AOther participant|\AUnknown\Z", re.IGNORECASE
)


@dataclass(slots=True, kw_only=True)
class Thread:
    """A conversation, as one download has it."""

    service: str
    channel: str
    title: str | None
    participants: tuple[str, ...]
    is_encrypted: bool
    has_left: bool
    parts: list[File]
    first_time: float | None
    # Names that stand for one person here, and for someone else in another conversation.
    namesakes: set[str] = field(default_factory=set)

    @property
    def counterpart(self) -> str | None:
        """A chat between two is titled after the other person."""
        return self.title if len(self.participants) == 2 and self.title in self.participants else None

    def person(self, name: str) -> str:
        is_local = name in self.namesakes or _NAMELESS.search(name)
        return f"{self.channel}/{name[:MAX_LABEL]}" if is_local else f"{self.service}:{name[:MAX_LABEL]}"


def service_of(part: File) -> str:
    """The two services' files look alike, so it is read from the folders above the conversation's own."""
    on_disk = part.label.lower().rpartition("inbox")[0]
    places = (str(part.path.parent.parent).lower(), on_disk, part.root.lower(), part.path.name.lower())
    named = next(filter(None, map(_SERVICE.findall, places)), [])
    return "instagram" if named[-1:] == ["instagram"] else "messenger"


def survey(parts: Sequence[File], advance: Advance) -> tuple[list[Thread], Notices]:
    notices = Notices()
    threads: dict[tuple[PurePosixPath, str, str], Thread] = {}
    for part in parts:
        head: dict[Any, Any] = {}
        for place, value in select(part, [*_HEAD, "messages.*"], advance):
            if place[0] != "messages":
                head[place[0]] = value
            elif isinstance(value, dict) and (
                "first" not in head or value.get("reactions") or "share" in value
            ):
                with suppress(ValidationError):  # It is reported when the messages are read.
                    notices.see(post := post_in(value))
                    head.setdefault("first", post.time.timestamp())
        thread = _thread(part, head)
        key = part.path.parent, thread.channel, str(head.get("threadName"))
        threads.setdefault(key, thread).parts.append(part)
    _tell_namesakes_apart(list(threads.values()))
    return list(threads.values()), notices


def find_owners(threads: Sequence[Thread]) -> Iterator[Owner | OwnerAmong]:
    for service in sorted({thread.service for thread in threads}):
        ours = [thread for thread in threads if thread.service == service and not thread.has_left]
        owners = {
            thread.person(name)
            for thread in ours
            for name in thread.participants
            if thread.counterpart not in (None, name)
        }
        if len(owners) == 1:
            yield Owner(owners.pop(), f"{service.title()} names each chat after the other person")
        elif not owners:
            for thread in (thread for thread in ours if thread.participants):
                yield OwnerAmong(thread.channel, frozenset(map(thread.person, thread.participants)))


def _thread(part: File, head: dict[Any, Any]) -> Thread:
    is_encrypted = "threadName" in head
    mend = str if is_encrypted else repair
    listed = head["participants"] if isinstance(head.get("participants"), list) else []
    names = (each.get("name") if isinstance(each, dict) else each for each in listed)
    participants = tuple(dict.fromkeys(tidy(mend(str(name or ""))) for name in names if name != ASSISTANT))
    title = (
        _POSITION.sub("", str(head["threadName"] or ""))
        if is_encrypted
        else repair(str(head.get("title") or ""))
    )
    title = tidy(title)
    service = "messenger" if is_encrypted else service_of(part)
    folder = PurePosixPath(str(head.get("thread_path") or "")).name[:200].lower()
    if not folder and not is_encrypted and _CONVERSATION_FOLDER.fullmatch(part.path.parent.name):
        folder = part.path.parent.name[:200].lower()
    if _CONVERSATION_FOLDER.fullmatch(folder) and any(map(str.isdigit, key := folder.rpartition("_")[2])):
        # The rest of the path changes when a chat is renamed or archived. Meta's services share these ids.
        channel = f"meta:{key}"
    else:
        channel = f"{service}:{folder or digest(title, *sorted(participants), size=8)}"
    return Thread(
        service=service,
        channel=channel,
        title=title[:MAX_LABEL] or None,
        participants=participants,
        is_encrypted=is_encrypted,
        has_left=head.get("is_still_participant") is False,
        parts=[],
        first_time=head.get("first"),
    )


def _tell_namesakes_apart(threads: Sequence[Thread]) -> None:
    """Two friends with one name must not be offered each other's words."""
    starts: dict[tuple[PurePosixPath, str], set[float | None]] = defaultdict(set)
    for thread in threads:
        starts[thread.parts[0].path.parent, thread.channel].add(thread.first_time)
    for thread in threads:
        if thread.is_encrypted and len(starts[thread.parts[0].path.parent, thread.channel]) > 1:
            thread.channel += f"-{thread.first_time or 0:.0f}"
    pairs = {(each.service, each.is_encrypted, each.counterpart, each.channel) for each in threads}
    chats = Counter(pair[:3] for pair in pairs)
    for thread in threads:
        if thread.counterpart and chats[thread.service, thread.is_encrypted, thread.counterpart] > 1:
            thread.namesakes.add(thread.counterpart)
