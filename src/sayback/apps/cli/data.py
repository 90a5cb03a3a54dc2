"""Getting messages out, and erasing them."""

from typing import Annotated

import typer

import sayback
from sayback.apps.cli.common import HomeOption, channel_id, open_home, user_id

app = typer.Typer()


@app.command()
def export(home: HomeOption = None) -> None:
    """Print the stored messages as JSON Lines, oldest first."""
    with open_home(home) as library:
        for line in library.export():
            print(line)


@app.command()
def forget(
    user: Annotated[str | None, typer.Option(help="Erase this person.")] = None,
    channel: Annotated[str | None, typer.Option(help="Erase this channel, or name a message's.")] = None,
    message: Annotated[str | None, typer.Option(help="Erase the message with this id.")] = None,
    home: HomeOption = None,
) -> None:
    """Erase a person, a channel or a message for good, and rebuild the models."""
    with open_home(home) as library:
        channel = channel and channel_id(library, channel, must_exist=True)
        if message and not channel:
            channel = _channel_holding(library, message)
        count = library.forget(
            user=user and user_id(library, user, must_exist=True), channel=channel, message=message
        )
    print(f"Erased {count:,} message{'s' * (count != 1)}. Importing them again will not bring them back.")


def _channel_holding(library: "sayback.Sayback", message: str) -> str:
    found = sorted({m.channel for m in library.messages() if m.id == message})
    if not found:
        raise sayback.SaybackError(
            f"There is no message with the id {message!r}. `sayback export` shows the ids."
        )
    if len(found) > 1:
        raise sayback.SaybackError(f"{message!r} is an id in {', '.join(found)}. Choose one with --channel.")
    return found[0]
