"""Getting messages out, erasing them, and putting right where they came from and whose they are."""

from pathlib import Path
from typing import Annotated

import typer

import sayback
from sayback.apps.cli.common import HomeOption, channel_id, open_home, use_home, user_id

app = typer.Typer()
sources = typer.Typer(invoke_without_command=True)
aliases = typer.Typer(invoke_without_command=True)
app.add_typer(sources, name="sources")
app.add_typer(aliases, name="aliases")

RebuildOption = Annotated[
    bool, typer.Option(help="Rebuild the models and clear the files now, or leave that to the next training.")
]
_LATER = "The text is no longer offered. It leaves the files with the next `sayback train`."


@app.command()
def export(
    user: Annotated[str | None, typer.Option(help="Only what this person wrote.")] = None,
    output: Annotated[Path | None, typer.Option(help="Write them to this new file instead.")] = None,
    home: HomeOption = None,
) -> None:
    """Print the stored messages as JSON Lines, oldest first."""
    from sayback.files import creating

    with open_home(home) as library:
        lines = library.store.export(None if user is None else user_id(library, user, must_exist=True))
        if output is None:
            for line in lines:
                print(line)
            return
        # Unlike `>`, this keeps the file private, and PowerShell cannot change its encoding.
        with (
            creating(output, library.home) as staged,
            staged.open("w", encoding="utf-8", newline="\n") as file,
        ):
            file.writelines(f"{line}\n" for line in lines)


@app.command()
def forget(
    user: Annotated[str | None, typer.Option(help="Erase this person.")] = None,
    channel: Annotated[str | None, typer.Option(help="Erase this channel, or name a message's.")] = None,
    message: Annotated[str | None, typer.Option(help="Erase the message with this id.")] = None,
    rebuild: RebuildOption = True,
    home: HomeOption = None,
) -> None:
    """Erase a person, a channel or a message for good. The models are rebuilt without it."""
    with open_home(home) as library:
        channel = channel and channel_id(library, channel, must_exist=True)
        if message and not channel:
            channel = _channel_holding(library, message)
        count = library.forget(
            user=user and user_id(library, user, must_exist=True),
            channel=channel,
            message=message,
            rebuild=rebuild,
        )
    print(f"Erased {_messages(count)}. Importing them again will not bring them back.")
    if not rebuild:
        print(_LATER)


@app.command()
def migrate(home: HomeOption = None) -> None:
    """Create or upgrade the store's tables. Any other command does that too."""
    with open_home(home) as library:
        print(f"The store {library.create().store.describe()} is up to date.")


@sources.callback()
def list_sources(context: typer.Context, home: HomeOption = None) -> None:
    """List the imports, or undo one."""
    from sayback.apps.cli.terminal import say

    use_home(home)
    if context.invoked_subcommand:
        return
    with open_home(home) as library:
        found = library.store.sources()
    if not found:
        print("Nothing has been imported. Try `sayback import`.")
        return
    print(f"{'number':>6}  {'imported':16}  {'messages':>9}  {'only here':>9}  from")
    for each in found:
        when = f"{each.time.astimezone():%Y-%m-%d %H:%M}"
        say(f"{each.number:>6}  {when}  {each.messages:>9,}  {each.only:>9,}  {each.name}")


@sources.command()
def undo(
    number: Annotated[int, typer.Argument(help="As `sayback sources` lists it.")],
    rebuild: RebuildOption = True,
    home: HomeOption = None,
) -> None:
    """Remove what only this import brought. It can be imported again."""
    from sayback.apps.cli.terminal import say

    with open_home(home) as library:
        source = library.admin.undo_import(number, rebuild=rebuild)
    say(f"Undid the import of {source.name}, and removed {_messages(source.only)}.")
    if kept := source.messages - source.only:
        print(f"Kept {_messages(kept)} that another import or a live write also supplied.")
    if not rebuild:
        print(_LATER)


@aliases.callback()
def list_aliases(context: typer.Context, home: HomeOption = None) -> None:
    """List the people who have several ids, or join or split ids."""
    from sayback.apps.cli.terminal import say

    use_home(home)
    if context.invoked_subcommand:
        return
    with open_home(home) as library:
        found = library.store.aliases()
    for person, others in sorted(found.items()):
        say(f"{person} = {', '.join(others)}")
    if not found:
        print("No ids are joined. Try `sayback aliases join PERSON OTHER`.")


@aliases.command()
def join(
    person: Annotated[str, typer.Argument(help="The id or name to go by.")],
    others: Annotated[list[str], typer.Argument(help="Their other ids or names.")],
    home: HomeOption = None,
) -> None:
    """Count several ids as one person, who may then be offered all that any of them could read."""
    from sayback.apps.cli.terminal import say

    with open_home(home) as library:
        first, *rest = (user_id(library, name) for name in (person, *others))
        library.store.join_aliases(first, *rest)
        first = library.store.find_user(first) or first
        ids = library.store.aliases().get(first)
    say(f"{first} = {', '.join(ids)}" if ids else "That is one id, so nothing has changed.")


@aliases.command()
def split(
    id: Annotated[str, typer.Argument(help="As `sayback aliases` lists it.")], home: HomeOption = None
) -> None:
    """Make an id a person of its own again, with all that was stored under it."""
    from sayback.apps.cli.terminal import say

    with open_home(home) as library:
        library.store.split_alias(id)
    say(f"{id} is a separate person again.")


def _messages(count: int) -> str:
    return f"{count:,} message{'s' * (count != 1)}"


def _channel_holding(library: "sayback.Sayback", message: str) -> str:
    found = library.store.channels_holding(message)
    if not found:
        raise sayback.SaybackError(
            f"There is no message with the id {message!r}. `sayback export` shows the ids."
        )
    if len(found) > 1:
        raise sayback.SaybackError(f"{message!r} is an id in {', '.join(found)}. Choose one with --channel.")
    return found[0]
