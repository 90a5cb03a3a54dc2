"""Meta's JSON downloads: Facebook Messenger, its end-to-end encrypted chats, and Instagram."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from sayback.errors import SaybackError
from sayback.progress import SILENT, Progress
from sayback.sources.chat import People, is_converted
from sayback.sources.export import Found, ReadOptions
from sayback.sources.files import File
from sayback.sources.json_stream import glance
from sayback.sources.meta.messages import read_thread
from sayback.sources.meta.threads import find_owners, service_of, survey

ORDER = 30
DESCRIPTION = "Messenger's and Instagram's JSON"

_PART = re.compile(r"message(?:_(\d{1,6}))?\.json")
_TELLING_KEYS = (
    {"messages.item.sender_name", "messages.item.timestamp_ms"},
    {"participants", "messages.item.sender_name"},
    {"messages.item.senderName", "messages.item.timestamp"},
    {"participants", "threadName"},
    {"participants", "thread_path"},
    {"participants", "messages.item.timestamp_ms"},
)
_OPENING_KEYS = {
    "",
    "participants",
    "participants.item",
    "participants.item.name",
    "messages",
    "messages.item",
}
_SIDE_FOLDERS = ("audio", "files", "gifs", "media", "photos", "videos")
_DOWNLOADS = {"your_facebook_activity", "your_instagram_activity", "your_activity_across_facebook"}
_HTML_MESSAGE = re.compile(r'class="[^"]{0,80}\b(?:uiBoxWhite|_a6-g)\b|\.uiBoxWhite|\._a6-g')
_HTML_PART = re.compile(r"message_\d+\.html")
_GET_JSON = "In Accounts Center, export your messages again with the format set to JSON."


@dataclass(frozen=True, slots=True)
class MetaExport:
    parts: Sequence[File]
    files: Sequence[File]
    options: ReadOptions

    @property
    def format(self) -> str:
        return " and ".join(sorted({service_of(part).title() for part in self.parts})) + " export"

    def records(self, progress: Progress = SILENT) -> Iterator[Found]:
        people = People()
        with progress.step("Reading messages", 2 * sum(part.size for part in self.parts)) as advance:
            threads, notices = survey(self.parts, advance)
            for thread in threads:
                yield from read_thread(thread, notices, people, self.options, advance)
        yield from people.records()
        yield from find_owners(threads)


def recognise(files: Sequence[File], options: ReadOptions) -> MetaExport | None:
    found = {id(file) for file in files if _is_thread(glance(file))}
    if not found:
        _refuse_other_kinds(files)
        return None
    folders = {file.path.parent for file in files if id(file) in found}
    boxes = {folder.parent for folder in folders}
    sides = {folder / name for folder in folders for name in _SIDE_FOLDERS}
    parts = [
        file
        for file in files
        # A part too damaged to be recognised is taken by its name, so that it is reported.
        if (id(file) in found or (_PART.fullmatch(file.path.name) and file.path.parent.parent in boxes))
        and sides.isdisjoint(file.path.parents)
    ]
    beside = [
        file
        for file in files
        if not sides.isdisjoint(file.path.parents) or not _DOWNLOADS.isdisjoint(file.path.parts)
    ]
    every = {id(file): file for file in (*parts, *beside)}
    return MetaExport(sorted(parts, key=_in_order), list(every.values()), options)


def _is_thread(seen: dict[str, Any]) -> bool:
    if any(keys <= seen.keys() for keys in _TELLING_KEYS):
        return not is_converted(seen)
    # Cut short before its first message, or a group so large that the messages are out of sight.
    return "participants.item.name" in seen and seen.keys() <= _OPENING_KEYS


def _in_order(part: File) -> tuple[PurePosixPath, int]:
    numbered = _PART.fullmatch(part.path.name)
    return part.path.parent, int(numbered[1] or 0) if numbered else 0


def _refuse_other_kinds(files: Sequence[File]) -> None:
    for file in files:
        if file.head_text(256).lstrip().startswith("<") and (
            _HTML_PART.fullmatch(file.path.name) or _HTML_MESSAGE.search(file.head_text(2**16))
        ):
            raise SaybackError(f"{file.label} is from Facebook's or Instagram's HTML export. {_GET_JSON}")
        if file.path.name == "messages.json" and {"item.participants", "item.conversation"} <= set(
            glance(file)
        ):
            raise SaybackError(f"{file.label} is in the form that Instagram used until 2020. {_GET_JSON}")
    if inside := next((file for file in files if not _DOWNLOADS.isdisjoint(file.path.parts)), None):
        raise SaybackError(
            f"{inside.root} is a download from Facebook or Instagram with no messages in it. If it came in "
            "several zips, put them in one folder and import that. Otherwise export again, with Messages "
            "ticked and the format set to JSON."
        )
