"""Completing what is being typed, and what completion has learned."""

from typing import Annotated

import typer

import sayback
from sayback.apps.cli.common import HomeOption, JsonOption, SeedOption, open_home, user_id, who_and_where
from sayback.apps.cli.evaluating import ShareOption, SplitOption, print_completion, without_examples

app = typer.Typer()
evaluating = typer.Typer()


@app.command()
def complete(
    text: Annotated[str, typer.Argument(help="What has been typed. End with a space to get the next word.")],
    user: Annotated[str | None, typer.Option(help="Who is typing.")] = None,
    to: Annotated[
        list[str] | None, typer.Option(help="Whom they are writing to. Repeat for several.")
    ] = None,
    channel: Annotated[str | None, typer.Option(help="Where they are writing.")] = None,
    after: Annotated[
        list[str] | None, typer.Option(help="A message on screen. Repeat, oldest first.")
    ] = None,
    as_json: JsonOption = False,
    home: HomeOption = None,
) -> None:
    """Complete the word being typed, and perhaps the phrase."""
    from sayback.apps.cli.terminal import print_json, say

    with open_home(home) as library:
        recipients = [user_id(library, name) for name in to or ()]
        user, channel = who_and_where(library, user, channel)
        answer = library.complete(
            text,
            user=user,
            channel=channel,
            to=recipients,
            messages=[sayback.Turn(text=each, author=next(iter(recipients), None)) for each in after or ()],
        )
    if as_json:
        print_json(answer)
        return
    for word in answer.words:
        say(word.text)
    if answer.phrase:
        say(f"Phrase: {text}{answer.phrase}")


@app.command()
def words(
    user: Annotated[str | None, typer.Option(help="Whose words.")] = None,
    remove: Annotated[
        list[str] | None,
        typer.Option(help="Remove this word for good: for --user, or else for everyone.", metavar="WORD"),
    ] = None,
    count: Annotated[int, typer.Option(min=0, help="How many to list; 0 lists all.")] = 100,
    as_json: JsonOption = False,
    home: HomeOption = None,
) -> None:
    """List the words learned from someone, or remove some. For operators: private words are listed too."""
    from sayback.apps.cli.terminal import print_json, print_table, say

    with open_home(home) as library:
        person = user_id(library, user, must_exist=True) if user else None
        if remove:
            library.review.remove_words(*remove, user=person)
            say(f"Removed for {user or 'everyone'}: {', '.join(remove)}")
            return
        if (person := person or library.store.default_user) is None:
            raise sayback.SaybackError("Say whose words to list with --user, or name a word with --remove.")
        learned = library.review.words(person)
    shown = learned[: count or None]
    if as_json:
        print_json(shown)
    else:
        rows = [[each.text, each.uses, each.conversations] for each in shown]
        print_table(
            ["Word", "Uses", "Conversations"], rows, title=f"{len(shown):,} of {len(learned):,} words"
        )


@evaluating.command()
def completion(
    test_share: ShareOption = 0.1,
    split: SplitOption = None,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
    home: HomeOption = None,
) -> None:
    """Score completion alone: next words, keys saved, phrases and perplexity."""
    from sayback.apps.cli.terminal import print_json

    options = sayback.EvalOptions(
        test_share=test_share, split=split, training=sayback.TrainOptions(seed=seed)
    )
    with open_home(home) as library:
        report = library.evaluation.evaluate_completion(options)
    if as_json:
        print_json(without_examples(report))
    else:
        print_completion(report)


@evaluating.command()
def contacts(
    user: Annotated[
        str | None, typer.Option(help="Whose contacts.", show_default="the three with most contacts")
    ] = None,
    exclude: Annotated[int, typer.Option(min=0, help="How many contacts the paper's method leaves out.")] = 3,
    fewest: Annotated[int, typer.Option(min=3, help="The fewest messages that make a contact.")] = 50,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
    home: HomeOption = None,
) -> None:
    """Tables 3 to 5 of Billah et al.: perplexity for each of a person's contacts."""
    from sayback.apps.cli.terminal import print_json, print_table

    with open_home(home) as library:
        person = user_id(library, user, must_exist=True) if user else None
        tables = library.evaluation.evaluate_contacts(user=person, exclude=exclude, fewest=fewest, seed=seed)
    if as_json:
        print_json(tables)
        return
    print(
        "Perplexities: lower is better. GD learns from every contact, and WIM from all but those excluded.\n"
    )
    headers = [
        "#",
        "Contact",
        "Messages",
        "Excluded",
        "WIM",
        "GD",
        "Gain %",
        "Alone",
        "n",
        "WIM at n",
        "Sayback",
        "If all public",
    ]
    for table in tables:
        numbers = {row.contact: str(at) for at, row in enumerate(table.rows, 1)}
        rows = [
            [
                numbers[row.contact],
                row.contact,
                row.messages,
                " ".join(numbers[each] for each in row.excluded),
                f"{row.with_exclusion:.1f}",
                f"{row.general:.1f}",
                f"{100 * (1 - row.with_exclusion / row.general):.1f}",
                f"{row.alone:.1f}",
                row.chosen,
                f"{row.with_chosen:.1f}",
                f"{row.product:.1f}",
                f"{row.product_unbound:.1f}",
            ]
            for row in table.rows
        ]
        print_table(headers, rows, title=f"{table.user} (vocabulary of {table.vocabulary:,})")
