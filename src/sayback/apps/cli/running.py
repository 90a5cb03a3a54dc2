"""Serving a home, and looking after it."""

import typer

from sayback.apps.cli.common import HomeOption, PortOption, open_home

app = typer.Typer()


@app.command()
def serve(port: PortOption = 8000, home: HomeOption = None) -> None:
    """Serve the HTTP API on 127.0.0.1."""
    from sayback.apps import server

    with open_home(home) as library:
        server.serve(library, port)
