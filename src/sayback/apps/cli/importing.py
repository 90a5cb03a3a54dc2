"""Getting exports in."""

from pathlib import Path
from typing import Annotated

import typer

import sayback
from sayback.apps.cli.common import HomeOption, open_home

app = typer.Typer()


@app.command("import")
def import_(
    paths: Annotated[list[Path], typer.Argument(help="Slack exports (zip or folder) or JSON Lines files.")],
    home: HomeOption = None,
) -> None:
    """Add the messages of some exports. Importing twice adds nothing."""
    with open_home(home) as library:
        print_import(library.import_(*paths))


def print_import(report: "sayback.ImportReport") -> None:
    from sayback.apps.cli.terminal import say

    for export in report.exports:
        public, private = len(export.public_channels), len(export.private_channels - export.public_channels)
        say(
            f"{export.path} ({export.format}): kept {export.messages:,} messages from "
            f"{len(export.people):,} people in {public:,} public and {private:,} private channels"
            + (f", and {export.interactions:,} interactions." if export.interactions else ".")
        )
        for reason, count in export.skipped.most_common():
            say(f"  skipped {count:,}: {reason} (first at {export.first_skipped[reason]})")
    changes = report.changes
    counts = {
        "updated": changes.updated,
        "already stored": changes.unchanged,
        "deleted": changes.deleted,
        "refused as forgotten": changes.erased,
        "new interactions": changes.interactions,
    }
    say(", ".join([f"{changes.added:,} new", *(f"{n:,} {what}" for what, n in counts.items() if n)]) + ".")
