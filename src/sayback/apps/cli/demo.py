"""A first look, on an invented community."""

from importlib.resources import as_file, files
from typing import Annotated

import typer

import sayback
from sayback.apps.cli.common import PortOption, open_home
from sayback.apps.cli.importing import print_import

app = typer.Typer()

_DEMO_PEOPLE = ("maria", "omar", "lin")
_DEMO_MESSAGES = ("can you review my PR today?", "thanks for the help!", "we just shipped the new release")


@app.command()
def demo(
    port: PortOption = 8000,
    serving: Annotated[bool, typer.Option("--serve/--no-serve", help="Then serve the API on it.")] = True,
) -> None:
    """Try Sayback on an invented community, in a temporary home."""
    from pathlib import Path
    from tempfile import TemporaryDirectory

    from sayback.apps import server
    from sayback.apps.cli.terminal import print_table

    sample = files("sayback.apps") / "sample" / "community.jsonl"
    with TemporaryDirectory(prefix="sayback-demo-") as folder, open_home(Path(folder)) as library:
        with as_file(sample) as path:
            print_import(library.import_(path))
        library.train()
        for text in _DEMO_MESSAGES:
            turns = [sayback.Turn(author="priya", text=text)]
            answers = {person: library.suggest(turns, user=person, always=True) for person in _DEMO_PEOPLE}
            rows = [
                [person, *(each.text for each in answer.suggestions)] for person, answer in answers.items()
            ]
            print_table(["Who", "1", "2", "3"], rows, title=f"priya: {text}")
        if serving:
            server.serve(library, server.ServerOptions(port=port))
