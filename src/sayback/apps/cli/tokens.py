"""The tokens that let callers in to a server."""

import typer

from sayback import SaybackError
from sayback.apps.cli.common import HomeOption, open_home

app = typer.Typer(no_args_is_help=True, help="The tokens that let callers in to a server.")


@app.command()
def show(home: HomeOption = None) -> None:
    """Print the admin token alone: the home's own, or SAYBACK_ADMIN_TOKEN if that is set."""
    from sayback.apps.server.options import ADMIN_TOKEN, ASK_TOKEN, ServerOptions

    with open_home(home) as library:
        tokens = ServerOptions().for_home(library.create().home).admin_tokens
    if not tokens:
        raise SaybackError(f"With only {ASK_TOKEN} set, a server has no admin token. Set {ADMIN_TOKEN} too.")
    print(tokens[-1])
