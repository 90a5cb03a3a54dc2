"""Which channel a message belongs in."""

from pathlib import Path
from typing import Annotated, Literal

import typer

import sayback
from sayback.apps.cli.common import HomeOption, JsonOption, channel_id, open_home, user_id
from sayback.apps.cli.evaluating import ShareOption, SplitOption, print_section, without_examples

app = typer.Typer()
evaluating = typer.Typer()

_WORDS_SHOWN = 12


@app.command()
def route(
    text: Annotated[str, typer.Argument(help="The message.")],
    user: Annotated[
        str | None, typer.Option(help="Who is writing. Their private channels count too.")
    ] = None,
    channel: Annotated[str | None, typer.Option(help="Where it is posted, to ask if it should move.")] = None,
    among: Annotated[list[str] | None, typer.Option(help="Only this channel. Repeat for more.")] = None,
    method: Annotated[
        Literal["blend", "wmd"], typer.Option(help="wmd is Slack Maestro as published.")
    ] = "blend",
    as_json: JsonOption = False,
    home: HomeOption = None,
) -> None:
    """Tell which channel a message belongs in."""
    from sayback.apps.cli.terminal import print_json, print_table, say

    with open_home(home) as library:
        answer = library.route(
            text,
            user=user_id(library, user) if user else library.store.default_user,
            channel=channel and channel_id(library, channel),
            among=[channel_id(library, name, must_exist=True) for name in among] if among else None,
            method=method,
        )
    if as_json:
        print_json(answer)
        return
    if answer.notice:
        typer.echo(answer.notice, err=True)
    if not answer.channels:
        typer.echo("No channel can be proposed. Direct chats and mail threads never are.", err=True)
        return
    rows = [[each.name, f"{each.score:.2f}", ", ".join(each.words)] for each in answer.channels]
    print_table(["Channel", "Score", "Because of"], rows)
    if channel:
        say(f"Move it. {answer.reason}" if answer.move_to else "Leave it where it is.")


@app.command()
def channels(
    user: Annotated[str | None, typer.Option(help="Only those that this person can read.")] = None,
    pairs: Annotated[int, typer.Option(min=0, max=100, help="How many overlapping pairs to list.")] = 10,
    as_json: JsonOption = False,
    home: HomeOption = None,
) -> None:
    """Show each channel's fingerprint, and the closest pairs. For operators: private ones too."""
    from sayback.apps.cli.terminal import print_json, print_table

    with open_home(home) as library:
        person = user_id(library, user, must_exist=True) if user else None
        found, overlaps = library.review.channels(person), library.review.overlaps(person, count=pairs)
    if as_json:
        print_json({"channels": found, "overlaps": overlaps})
        return
    if not found:
        typer.echo("There are no channels here. Direct chats and mail threads do not count.", err=True)
        return
    rows = [[c.name, c.messages, " ".join(word for word, _ in c.words[:_WORDS_SHOWN])] for c in found]
    print_table(["Channel", "Messages", "Fingerprint"], rows)
    if overlaps:
        rows = [[*each.names, f"{each.distance:.2f}", " ".join(each.words)] for each in overlaps]
        print_table(["Channel", "And", "Distance", "Both say"], rows, title="Closest pairs")


@evaluating.command("routing")
def evaluate_routing(
    test_share: ShareOption = 0.1,
    split: SplitOption = None,
    word_vectors: Annotated[Path | None, typer.Option(help="A word2vec or GloVe file.")] = None,
    as_json: JsonOption = False,
    home: HomeOption = None,
) -> None:
    """Score routing alone: TF-IDF cosine, Word Mover's Distance and the default, with the post's curves."""
    from sayback.apps.cli.terminal import print_json

    training = sayback.TrainOptions(word_vectors=str(word_vectors) if word_vectors else None)
    with open_home(home) as library:
        report = library.evaluation.evaluate_routing(
            sayback.EvalOptions(test_share=test_share, split=split, training=training)
        )
    if as_json:
        print_json(without_examples(report))
    else:
        _print(report)


def _print(report: "sayback.RoutingReport") -> None:
    from sayback.apps.cli.terminal import print_table

    print_section(f"Routing among {len(report.channels)} channels", report.scores)
    numbers = [str(number) for number in range(1, len(report.channels) + 1)]
    for method, matrix in report.confusion.items():
        rows = [[f"{n} {name}", *row] for n, name, row in zip(numbers, report.channels, matrix, strict=True)]
        print_table(["Posted in, routed to", *numbers], rows, title=f"Confusion: {method}")
    rows = [[size, f"{100 * accuracy:.1f}"] for size, accuracy in report.accuracy_by_size.items()]
    print_table(
        ["Words", "Balanced accuracy %"], rows, title=f"Fingerprint size (the past chose {report.size})"
    )
    rows = [[f"{at:.3f}", f"{100 * a:.1f}", f"{100 * b:.1f}"] for at, a, b in report.generic_curves[::10]]
    headers = ["Threshold", "Right, called generic %", "Wrong, not called so %"]
    print_table(headers, rows, title=f"Generic messages (the past chose {report.generic})")
