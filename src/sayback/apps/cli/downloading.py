"""Getting ready to work offline."""

from typing import Annotated

import typer

import sayback

app = typer.Typer()


@app.command()
def download(
    multilingual: Annotated[
        bool, typer.Option(help="The encoder for histories that are not in English (480 MB).")
    ] = True,
    language_model: Annotated[bool, typer.Option(help="The language model for completion (271 MB).")] = True,
) -> None:
    """Fetch and prepare the pretrained models now. No other command then needs the network."""
    from sayback.apps.cli.terminal import TerminalProgress

    sayback.download_models(
        multilingual=multilingual, language_model=language_model, progress=TerminalProgress()
    )
    print("The models are ready.")
