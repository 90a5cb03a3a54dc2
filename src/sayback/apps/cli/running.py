"""Serving a home, and looking after it."""

from typing import Annotated, Literal

import typer

import sayback
from sayback.apps.cli.common import HomeOption, PortOption, open_home

app = typer.Typer()


@app.command()
def serve(
    host: Annotated[str, typer.Option(help="Any but a loopback address needs a token.")] = "127.0.0.1",
    port: PortOption = 8000,
    workers: Annotated[
        int, typer.Option(min=1, envvar="SAYBACK_WORKERS", help="Processes, each with its own models.")
    ] = 1,
    allowed_hosts: Annotated[
        str, typer.Option(envvar="SAYBACK_ALLOWED_HOSTS", help="The server's names, between commas.")
    ] = "",
    allowed_origins: Annotated[
        str, typer.Option(envvar="SAYBACK_ALLOWED_ORIGINS", help="Sites whose pages may call the server.")
    ] = "",
    max_requests: Annotated[
        int, typer.Option(min=1, envvar="SAYBACK_MAX_REQUESTS", help="In progress at once, for each worker.")
    ] = 128,
    retrain: Annotated[
        bool, typer.Option(envvar="SAYBACK_RETRAIN", help="Train after erasures and long backlogs.")
    ] = True,
    log_format: Annotated[Literal["text", "json"], typer.Option(envvar="SAYBACK_LOG_FORMAT")] = "text",
    log_requests: Annotated[
        bool, typer.Option(envvar="SAYBACK_LOG_REQUESTS", help="Log each request's route, status and time.")
    ] = False,
    home: HomeOption = None,
) -> None:
    """Serve the HTTP API and the page. Tokens are read from SAYBACK_ASK_TOKEN and SAYBACK_ADMIN_TOKEN."""
    from sayback.apps import server
    from sayback.apps.server.options import listed

    options = server.ServerOptions(
        host=host,
        port=port,
        workers=workers,
        allowed_hosts=listed(allowed_hosts),
        allowed_origins=listed(allowed_origins),
        max_requests=max_requests,
        retrain=retrain,
        log_format=log_format,
        log_requests=log_requests,
    )
    with open_home(home) if log_format == "text" else sayback.Sayback(home) as library:
        server.serve(library, options)
