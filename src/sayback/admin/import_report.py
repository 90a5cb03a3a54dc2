"""What an import did, as data and as sentences."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from sayback.store import Changes

_LISTED = 8


@dataclass
class ExportSummary:
    """What one path held in one format."""

    path: Path
    format: str
    messages: int = 0
    interactions: int = 0
    people: set[str] = field(default_factory=set)
    public_channels: set[str] = field(default_factory=set)
    private_channels: set[str] = field(default_factory=set)
    # Of the public channels that have one.
    channel_names: dict[str, str] = field(default_factory=dict)
    # By reason: how many records were left out, and where the first of them is.
    skipped: Counter[str] = field(default_factory=Counter)
    first_skipped: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def lines(self) -> Iterator[str]:
        public, private = self.public_channels, self.private_channels - self.public_channels
        yield (
            f"{self.path} ({self.format}): kept {_count(self.messages, 'message')} from "
            f"{_count(len(self.people), 'person', 'people')} in {len(public):,} public and "
            f"{_count(len(private), 'private channel')}"
            + (f", and {_count(self.interactions, 'interaction')}." if self.interactions else ".")
        )
        if public:
            names = sorted(self.channel_names.get(channel, channel)[:60] for channel in public)
            yield f"  taken as public: {_listing(names)}"
        for reason, count in self.skipped.most_common():
            yield f"  skipped {count:,}: {reason} (first at {self.first_skipped[reason]})"
        yield from (f"  {note}" for note in self.notes)


@dataclass(frozen=True, slots=True)
class ImportReport:
    exports: list[ExportSummary]
    changes: Changes
    # Files beside the exports that are in no known format, and why other parts could not be read.
    unread: list[str] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    # The name of whoever this import took as its owner, and the end of "Taken as you because ...".
    me: str | None = None
    me_evidence: str | None = None
    # Where that was left open, the names or ids to choose from for `me`.
    me_candidates: list[str] = field(default_factory=list)
    me_candidate_ids: list[str] = field(default_factory=list)
    # Those who were taken as the owner until `me` named someone in their place.
    no_longer_me: list[str] = field(default_factory=list)

    def lines(self) -> list[str]:
        """The summary. Those that start with spaces belong to the line above."""
        lines = [line for export in self.exports for line in export.lines()]
        lines += [f"Not read: {refusal}" for refusal in self.refusals]
        if self.unread:
            lines.append(f"Not read, being in no known format: {_listing(self.unread, 3)}.")
        if self.me:
            lines.append(f"Took {self.me} as you, because {self.me_evidence}.")
        if self.no_longer_me:
            lines.append(f"No longer taken as you: {_listing(self.no_longer_me)}.")
        if self.me_candidates:
            also = "also " if self.me else ""
            lines.append(
                f"Could not tell whether you are {also}{_listing(self.me_candidates, joint='or')}. "
                "To say so, import again with --me NAME."
            )
        counts = {
            "updated": self.changes.updated,
            "already stored": self.changes.unchanged,
            "deleted": self.changes.deleted,
            "refused as forgotten": self.changes.erased,
            "new interactions": self.changes.interactions,
        }
        others = (f"{count:,} {what}" for what, count in counts.items() if count)
        return [*lines, ", ".join([f"{self.changes.added:,} new", *others]) + "."]


def _count(count: int, one: str, many: str | None = None) -> str:
    return f"1 {one}" if count == 1 else f"{count:,} {many or one + 's'}"


def _listing(names: Iterable[str], most: int = _LISTED, *, joint: str = "and") -> str:
    shown = list(names)
    if len(shown) > most + 1:
        shown[most:] = [f"{len(shown) - most:,} more"]
    return f" {joint} ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))
