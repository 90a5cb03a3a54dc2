"""Slack's workspace export: lists of users and conversations, and a folder of day files for each."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from sayback.errors import SaybackError
from sayback.progress import SILENT, Progress
from sayback.sources.export import Found, ReadOptions
from sayback.sources.files import Advance, File
from sayback.sources.slack.messages import read_conversation
from sayback.sources.slack.workspace import LISTS, USER_LISTS, Conversation, Workspace

ORDER = 10
DESCRIPTION = "Slack exports (the zip or its whole folder)"

_DAY_FILE = re.compile(r"\d{4}-\d\d-\d\d\.json")
_SIDE_FILE = re.compile(
    r"(?:integration_logs|canvas\w*|file_conversations|huddle_transcripts|lists|content_flags)\.json"
)


@dataclass(frozen=True, slots=True)
class SlackExport:
    # The files of each workspace or organisation.
    workspaces: Sequence[Sequence[File]]
    format = "Slack export"

    @property
    def files(self) -> Sequence[File]:
        return [file for files in self.workspaces for file in files]

    def records(self, progress: Progress = SILENT) -> Iterator[Found]:
        with progress.step("Reading messages", sum(map(_is_day, self.files))) as advance:
            for files in self.workspaces:
                yield from _read(files, advance)


def recognise(files: Sequence[File], options: ReadOptions) -> SlackExport | None:
    lists = [file for file in files if file.path.name in LISTS]
    # An organisation's export has its users at the top, and its workspaces in folders below.
    organisations = {file.path.parent for file in lists if file.path.name == "org_users.json"}
    tops = {file.path.parent for file in lists if file.path.name in USER_LISTS}
    tops |= {file.path.parent for file in lists if _top(file, tops) is None}
    groups: dict[PurePosixPath, list[File]] = defaultdict(list)
    for file in filter(_belongs, files):
        if top := _top(file, organisations) or _top(file, tops):
            groups[top].append(file)
    is_all_json = all(file.path.suffix == ".json" for file in files)
    workspaces = [
        group for group in groups.values() if any(map(_is_day, group)) or (is_all_json and group[1:])
    ]
    if not workspaces:
        _refuse_part(files)
    return SlackExport(workspaces) if workspaces else None


def _read(files: Sequence[File], advance: Advance) -> Iterator[Found]:
    workspace = Workspace()
    yield from workspace.read_lists([file for file in files if file.path.name in LISTS])
    days: dict[Conversation, list[File]] = defaultdict(list)
    for day in sorted(filter(_is_day, files), key=lambda day: day.path.name):
        days[workspace.conversation_in(day.path.parent)].append(day)
    for conversation, its_days in days.items():
        yield from read_conversation(workspace, conversation, its_days, advance)
    # These come last because messages add to them: the export's date, and people from elsewhere.
    yield from workspace.people()
    yield from workspace.channels()


def _is_day(file: File) -> bool:
    return bool(_DAY_FILE.fullmatch(file.path.name) and file.path.parent.name)


def _belongs(file: File) -> bool:
    name = file.path.name
    return (
        name in LISTS or _is_day(file) or bool(_SIDE_FILE.fullmatch(name)) or "__uploads" in file.path.parts
    )


def _top(file: File, tops: set[PurePosixPath]) -> PurePosixPath | None:
    return next((folder for folder in file.path.parents if folder in tops), None) if tops else None


def _refuse_part(files: Sequence[File]) -> None:
    day = next((file for file in files if _DAY_FILE.fullmatch(file.path.name)), None)
    if day and (head := day.head()).lstrip().startswith(b"[") and b'"ts"' in head:
        raise SaybackError(
            f"{day.label} is only part of a Slack export, and does not say who is who or who may read it. "
            "Import the whole zip, or the folder that holds users.json and channels.json."
        )
