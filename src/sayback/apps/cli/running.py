"""Training, serving and settings."""

from importlib.resources import as_file, files
from typing import Annotated, Literal

import typer

import sayback
from sayback.apps.cli.common import HomeOption, ParserOption, SeedOption, StepsOption, open_home
from sayback.apps.cli.data import print_import

app = typer.Typer()

PortOption = Annotated[int, typer.Option(min=1, max=65_535)]
_DEMO_PEOPLE = ("maria", "omar", "lin")
_DEMO_MESSAGES = ("can you review my PR today?", "thanks for the help!", "we just shipped the new release")


@app.command()
def train(
    seed: SeedOption = 0,
    encoder: Annotated[
        Literal["english", "multilingual"] | None, typer.Option(show_default="chosen from the data")
    ] = None,
    parser: ParserOption = None,
    soc2seq: Annotated[bool, typer.Option(help="Train the LSTM, if the history is large enough.")] = True,
    preset: Annotated[Literal["default", "paper"], typer.Option(help="Soc2Seq's size.")] = "default",
    variant: Annotated[str | None, typer.Option(help="A row of the Soc2Seq paper's Table 1.")] = None,
    steps: StepsOption = None,
    optimizer: Annotated[Literal["adam", "sgd", "adagrad"] | None, typer.Option(help="For Soc2Seq.")] = None,
    projection: Annotated[int | None, typer.Option(min=0, help="The size of a recurrent projection.")] = None,
    joint_loss: Annotated[float | None, typer.Option(min=0, help="The weight of node2vec's loss.")] = None,
    p: Annotated[float, typer.Option("--p", min=0.01, max=100, help="node2vec's return parameter.")] = 1.0,
    q: Annotated[float, typer.Option("--q", min=0.01, max=100, help="node2vec's in-out parameter.")] = 1.0,
    home: HomeOption = None,
) -> None:
    """Build every model from the stored messages, then switch to them."""
    options = sayback.TrainOptions(
        seed=seed,
        encoder=encoder,
        parser=parser,
        soc2seq=soc2seq,
        preset=preset,
        variant=variant,
        steps=steps,
        optimizer=optimizer,
        projection=projection,
        joint_loss=joint_loss,
        p=p,
        q=q,
    )
    with open_home(home) as library:
        library.train(options)


@app.command()
def serve(port: PortOption = 8000, home: HomeOption = None) -> None:
    """Serve the HTTP API on 127.0.0.1."""
    from sayback.apps import server

    with open_home(home) as library:
        server.serve(library, port)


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
            server.serve(library, port)


@app.command()
def settings(
    changes: Annotated[
        list[str] | None, typer.Argument(help="Such as caution=0.7 or profanity=true.")
    ] = None,
    home: HomeOption = None,
) -> None:
    """Show or change the settings. A running server follows at once."""
    with open_home(home) as library:
        pairs = dict(change.partition("=")[::2] for change in changes or ())
        current = library.configure(**pairs) if pairs else library.settings
    for name, value in current.model_dump().items():
        print(f"{name}={str(value).lower()}")
