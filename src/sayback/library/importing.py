"""Imports exports, and accounts for every record in them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sayback.errors import SaybackError
from sayback.events import Interaction, Record
from sayback.message import Message
from sayback.progress import Progress
from sayback.sources import Owner, OwnerAmong, Skipped, open_export
from sayback.store import Changes, Store


@dataclass
class ExportSummary:
    path: Path
    format: str
    messages: int = 0
    interactions: int = 0
    people: set[str] = field(default_factory=set)
    public_channels: set[str] = field(default_factory=set)
    private_channels: set[str] = field(default_factory=set)
    # By reason: how many records were left out, and where the first of them is.
    skipped: Counter[str] = field(default_factory=Counter)
    first_skipped: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class ImportReport:
    exports: list[ExportSummary]
    changes: Changes


def import_exports(store: Store, paths: Sequence[Path], progress: Progress) -> ImportReport:
    """All of the exports are stored, or none."""
    summaries: list[ExportSummary] = []

    def records() -> Iterator[Record]:
        for path in paths:
            with open_export(path) as export:
                summary = ExportSummary(path, export.format)
                summaries.append(summary)
                for found in export.records(progress):
                    _tally(summary, found)
                    if not isinstance(found, Owner | OwnerAmong | Skipped):
                        yield found
            if not summary.messages and not summary.interactions:
                raise SaybackError(_nothing_found(summary))

    with progress.step("Importing"):
        changes = store.import_records(records(), source=", ".join(path.name for path in paths))
    return ImportReport(summaries, changes)


def _tally(summary: ExportSummary, found: object) -> None:
    match found:
        case Skipped():
            summary.skipped[found.reason] += 1
            summary.first_skipped.setdefault(found.reason, found.where)
        case Interaction():
            summary.interactions += 1
        case Message():
            summary.messages += 1
            summary.people.update([found.author] if found.author else [])
            (summary.public_channels if found.public else summary.private_channels).add(found.channel)


def _nothing_found(summary: ExportSummary) -> str:
    cause = "it holds none"
    if summary.skipped:
        reason, count = summary.skipped.most_common(1)[0]
        cause = f"{count:,} skipped as {reason!r}, first at {summary.first_skipped[reason]}"
    return f"Found no messages in {summary.path} ({cause}). Check that it is the right export."
