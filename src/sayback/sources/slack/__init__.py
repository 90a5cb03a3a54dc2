"""Slack's workspace export: lists of users and conversations, and a folder of day files for each."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sayback.progress import SILENT, Progress
from sayback.sources.export import Found, ReadOptions
from sayback.sources.files import File
from sayback.sources.slack.messages import read_conversation
from sayback.sources.slack.workspace import LISTS, Conversation, Workspace

ORDER = 10
DESCRIPTION = "Slack exports (the zip or its whole folder)"

_DAY_FILE = re.compile(r"\d{4}-\d\d-\d\d\.json")


@dataclass(frozen=True, slots=True)
class SlackExport:
    lists: Sequence[File]
    days: Sequence[File]
    format = "Slack export"

    @property
    def files(self) -> Sequence[File]:
        return [*self.lists, *self.days]

    def records(self, progress: Progress = SILENT) -> Iterator[Found]:
        workspace = Workspace()
        yield from workspace.read_lists(self.lists)
        days: dict[Conversation, list[File]] = defaultdict(list)
        for day in sorted(self.days, key=lambda day: day.path.name):
            days[workspace.conversation_in(day.path.parent)].append(day)
        with progress.step("Reading messages", len(self.days)) as advance:
            for conversation, its_days in days.items():
                yield from read_conversation(workspace, conversation, its_days, advance)
        # These come last because messages add to them: the export's date, and people from elsewhere.
        yield from workspace.people()
        yield from workspace.channels()


def recognise(files: Sequence[File], options: ReadOptions) -> SlackExport | None:
    lists = [file for file in files if file.path.name in LISTS]
    days = [file for file in files if _DAY_FILE.fullmatch(file.path.name) and file.path.parent.name]
    is_export_without_messages = len(lists) > 1 and all(file.path.suffix == ".json" for file in files)
    return SlackExport(lists, days) if lists and (days or is_export_without_messages) else None
