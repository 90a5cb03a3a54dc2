"""Getting exports in."""

from pathlib import Path
from typing import Annotated

import typer

import sayback
from sayback.apps.cli.common import HomeOption, open_home

app = typer.Typer()


@app.command("import")
def import_(
    paths: Annotated[list[Path], typer.Argument(help="Chat or mail exports: files, folders or zips.")],
    public: Annotated[
        bool, typer.Option("--public", help="Everyone may read it, as with a mailing list's archive.")
    ] = False,
    me: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Your name, address or id. Repeat it for several."),
    ] = None,
    date_order: Annotated[
        str | None,
        typer.Option(metavar="dmy|mdy|ymd", help="For dates such as 03/04/25, if nothing settles it."),
    ] = None,
    timezone: Annotated[
        str | None, typer.Option(metavar="ZONE", help="For times that name no zone, such as Europe/Paris.")
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=NAME", help="A table's name for a column, such as text=Body. Repeatable."),
    ] = None,
    encoding: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="For a table or chat that is not Unicode, such as windows-1252."),
    ] = None,
    home: HomeOption = None,
) -> None:
    """Add the messages of some exports. Importing twice adds nothing."""
    from sayback.apps.cli.terminal import say

    columns = dict(map(_column, column or ()))
    with open_home(home) as library:
        report = library.import_(
            *paths,
            public=public,
            me=me or (),
            date_order=date_order,
            zone=timezone,
            columns=columns,
            encoding=encoding,
        )
    for line in report.lines():
        say(line)
    if report.changes.added:
        typer.echo("Next: sayback train", err=True)


def _column(pair: str) -> tuple[str, str]:
    key, equals, name = pair.partition("=")
    if not equals:
        raise sayback.SaybackError(f"--column {pair} does not say what the column holds. Write text={pair}.")
    return key, name
